"""`read_file`, and which piece of a file it gives."""

import re
from collections.abc import Iterable

from shortlog_core import limits
from shortlog_core.text import count
from shortlog_core.tools import wording
from shortlog_core.tools.file_edits import as_text
from shortlog_core.tools.spec import FileSpec, Quote, Use, parameters

IMAGE_FOLLOWS = "The image follows."
_IMAGE_NAMES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_IMAGE_STARTS = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}


class ReadFile(FileSpec):
    name = "read_file"
    title = "ReadFile"
    description = "Read an image, or a text file. Each line gets its number and a tab, which are not in the file."
    parameters = parameters(
        file_path="string",
        optional={"offset": "integer: Lines to skip", "limit": "integer: Lines to read"},
    )
    aliases = ("Read", "ReadFile")
    kind = "read"
    rule = "Read"
    verb = wording.READ
    parallel = merges = header_is_label = cuts_own_output = True

    def evidence(self, use: Use, quote: Quote, worked: bool) -> str:
        return f"Read {quote.path(use.text('file_path'))}"


def image_kind(path: str, start: bytes) -> str:
    """ "png" and the like, or "" for a file that is no image."""
    kinds = (kind for magic, kind in _IMAGE_STARTS.items() if start.startswith(magic))
    return next(kinds, "") if path.lower().endswith(_IMAGE_NAMES) else ""


def goes_on(text: str) -> bool:
    """Whether a piece stops before the file's end."""
    return bool(re.search(r"go on with offset=\d+\.\]\Z", text[-50:]))


def numbered(lines: Iterable[str], first: int) -> str:
    return "\n".join(f"{number}\t{line}" for number, line in enumerate(lines, first))


def piece(data: bytes, offset: int, most_lines: int, total: int | None, with_numbers: bool) -> str:
    """`data` starts after `offset` lines, and is a byte longer than the limit if the file goes on."""
    *lines, rest = data[: limits.READ_CHARS].split(b"\n", most_lines)
    to_the_end = len(data) <= limits.READ_CHARS and (not rest or len(lines) < most_lines)
    if to_the_end and not with_numbers:
        return as_text(data)
    shown = as_text(data if to_the_end else b"\n".join(lines or [rest]) + b"\n").removesuffix("\n").split("\n")
    end = offset + len(shown)
    if to_the_end:
        note = f"Lines {offset + 1}-{end} of {end}." if offset else f"{count(end, 'line')} in all."
    else:
        cut = "" if lines else f"Only the first {limits.READ_CHARS:,} bytes of this line are shown. "
        note = f"{cut}Lines {offset + 1}-{end} of {total or 'more'}; go on with offset={end}."
    return "\n".join([*([numbered(shown, offset + 1)] if with_numbers else shown), f"[{note}]"])
