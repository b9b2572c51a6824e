"""Working out the file that an edit of Claude Code's found. The user may have changed it while asked about the edit."""

from shortlog_core.tools.file_edits import BOM
from shortlog_core.values import Json


def found_by_edit(response: Json, kept: bytes, edited: bytes) -> bytes:
    """`kept` is the file before the question. It stands unless the response has other text that explains `edited`."""
    try:
        original = _plain(response["originalFile"])
        count = -1 if response.get("replaceAll") else 1
        expected = original.replace(_plain(response["oldString"]), _plain(response["newString"]), count)
        if original == _plain(kept.decode()) or expected != _plain(edited.decode()):
            return kept
    except (KeyError, AttributeError, UnicodeDecodeError):  # another tool's response, or a file that is not UTF-8
        return kept
    if b"\r\n" in edited:
        original = original.replace("\n", "\r\n")
    bom = BOM if edited.startswith(BOM) else b""
    return bom + original.encode()


def _plain(text: str) -> str:
    """Claude Code's texts need not have a file's BOM and carriage returns."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n")
