"""`read_file`, and which piece of a file it gives."""

from shortlog_core import limits
from shortlog_core.tools import wording
from shortlog_core.tools.file_edits import as_text
from shortlog_core.tools.spec import FileSpec, Quote, Use, parameters

IMAGE_FOLLOWS = "The image follows."
_IMAGE_NAMES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_IMAGE_STARTS = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}


class ReadFile(FileSpec):
    name = "read_file"
    title = "ReadFile"
    description = "Read a text file or an image."
    parameters = parameters(1, file_path="string", offset="integer: Lines to skip", limit="integer: Lines to read")
    aliases = ("Read", "ReadFile")
    kind = "read"
    rule = "Read"
    verb = wording.READ
    parallel = merges = header_is_label = True

    def evidence(self, use: Use, quote: Quote, worked: bool) -> str:
        return f"Read {quote.path(use.text('file_path'))}"


def image_kind(path: str, start: bytes) -> str:
    """ "png" and the like, or "" for a file that is no image."""
    kinds = (kind for magic, kind in _IMAGE_STARTS.items() if start.startswith(magic))
    return next(kinds, "") if path.lower().endswith(_IMAGE_NAMES) else ""


def piece(data: bytes, offset: int, most_lines: int) -> str:
    """`data` starts after `offset` lines, and is a byte longer than the limit if the file goes on."""
    *lines, rest = data[: limits.READ_CHARS].split(b"\n", most_lines)
    if len(data) <= limits.READ_CHARS and (not rest or len(lines) < most_lines):
        return as_text(data)
    cut = "" if lines else f"Only the first {limits.READ_CHARS:,} bytes of this line are shown. "
    end = offset + max(1, len(lines))
    text = as_text(b"\n".join(lines or [rest]) + b"\n")
    return f"{text}[{cut}Lines {offset + 1}-{end} of more; go on with offset={end}.]"
