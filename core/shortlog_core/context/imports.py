"""Which files an instruction file imports with `@path`, and which of those may go into the prompt."""

import re
from collections.abc import Iterator

from shortlog_core import limits
from shortlog_core.permissions.rules import inside
from shortlog_core.secrets import is_secret_file

_FENCE = r"[ \t>]*(?:(?:[-*+]|\d+[.)]) +)?(?P<marks>`{3,}(?=[^`]*$)|~{3,})(?P<language>.*)"
_LIST_ITEM = r"\s*(?:[-*+]|\d+[.)])\s"
_CODE_SPAN = r"(?<!`)(?P<ticks>`+)(?!`)(?:(?!\n\n).)+?(?<!`)(?P=ticks)(?!`)"  # within one paragraph
_COMMENT = r"<!--.*?(?:-->|\Z)"
_IMPORT = r"(?<![^\s*])@(?P<name>(?:\\ |[^\s#])+)"  # `\ ` is a space in the name, and `#` begins a section's
_CLOSING_PUNCTUATION = ".,;:!?)*"


def imported_names(text: str) -> Iterator[list[str]]:
    """The possible spellings of each `@path` outside code and comments: "@a.md," gives ["a.md,", "a.md"]."""
    prose = "\n".join(_outside_code_blocks(text))
    prose = re.sub(f"(?s){_CODE_SPAN}|{_COMMENT}", " ", prose)
    for found in re.finditer(_IMPORT, prose):
        name = found["name"].replace("\\ ", " ")
        yield list(dict.fromkeys([name, name.rstrip(_CLOSING_PUNCTUATION)]))


def _outside_code_blocks(text: str) -> Iterator[str]:
    """The lines that are in no code block, whether fenced or indented."""
    open_fence = ""
    in_list = False  # there, an indented line belongs to an item
    in_paragraph = False  # and there, it continues the paragraph
    for line in text.split("\n"):
        fence = re.match(_FENCE, line)
        is_indented = line.startswith(("    ", "\t"))
        if open_fence:
            if fence and fence["marks"].startswith(open_fence) and not fence["language"].strip():
                open_fence = ""
        elif fence:
            open_fence = fence["marks"]
            in_paragraph = False
        elif not line.strip():
            in_paragraph = False
            yield ""
        elif in_list or in_paragraph or not is_indented:
            in_list = bool(re.match(_LIST_ITEM, line)) or (in_list and line[0].isspace())
            in_paragraph = not line.startswith("#")
            yield line


def objection_to(path: str, real: str, top: str, depth: int, *, is_restricted: bool) -> str:
    """Why the file may not be imported, as the end of a sentence, or "". `real` is `path` with links resolved."""
    if not inside(real, top):
        return "leads outside the project"
    is_gits = ".git" in real.removeprefix(top).lower().split("/")  # a remote's URL may hold a token
    if is_gits or is_secret_file(path) or is_secret_file(real):
        return "may hold secrets"
    if is_restricted:
        return "is covered by a deny or ask rule"
    if depth > limits.IMPORT_DEPTH:
        return f"is more than {limits.IMPORT_DEPTH} imports deep"
    return ""
