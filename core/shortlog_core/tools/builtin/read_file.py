"""`read_file`, and the choice of how much of a file one call returns."""

import re
from collections.abc import Iterable

from shortlog_core import limits
from shortlog_core.text import count
from shortlog_core.tools import wording
from shortlog_core.tools.file_edits import as_text
from shortlog_core.tools.spec import FileSpec, Quote, Use, parameters

IMAGE_FOLLOWS = "The image follows."
_IMAGE_EXTENSIONS = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_MAGIC_BYTES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}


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
    parallel = True
    merges = True  # consecutive batches of reads may share one line on screen
    header_is_label = True
    cuts_own_output = True

    def evidence(self, use: Use, quote: Quote) -> str:
        """A short account of the call, for the model that writes the label."""
        return f"Read {quote.path(use.text('file_path'))}"


def image_kind(path: str, start: bytes) -> str:
    """The image format, such as "png", judged by the extension and the first bytes; "" for any other file."""
    if path.lower().endswith(_IMAGE_EXTENSIONS):
        for magic, kind in _MAGIC_BYTES.items():
            if start.startswith(magic):
                return kind
    return ""


def has_more_lines(text: str) -> bool:
    """Whether `text`, which `piece` returned, ends with the note that says how to read the rest of the file."""
    return bool(re.search(r"go on with offset=\d+\.\]\Z", text[-50:]))


def numbered(lines: Iterable[str], first: int) -> str:
    return "\n".join(f"{number}\t{line}" for number, line in enumerate(lines, first))


def piece(data: bytes, offset: int, most_lines: int, total: int | None, with_numbers: bool) -> str:
    """A piece of a file as the model gets it, with a note on where in the file it lies.

    `data` is the file's content after the first `offset` lines. The caller reads up to READ_BYTES + 1 bytes, so an
    extra byte shows that the file continues. `total` is the file's number of lines, or None if it is too large to
    count.
    """
    # `rest` is an incomplete last line, or everything after the first `most_lines` lines.
    *whole_lines, rest = data[: limits.READ_BYTES].split(b"\n", maxsplit=most_lines)
    has_too_many_lines = len(whole_lines) == most_lines and rest != b""
    has_too_many_bytes = len(data) > limits.READ_BYTES
    reaches_the_end = not has_too_many_lines and not has_too_many_bytes
    if reaches_the_end and not with_numbers:  # a file attached to a user's message needs no note if it is whole
        return as_text(data)
    if reaches_the_end:
        lines = _text_lines(data)
        note = _note_at_the_end(offset, len(lines))
    elif whole_lines:
        lines = _text_lines(b"\n".join(whole_lines) + b"\n")
        note = _note_to_go_on(offset, len(lines), total)
    else:  # the first line alone is over the limit
        lines = _text_lines(rest + b"\n")
        note = f"Only the first {limits.READ_BYTES:,} bytes of this line are shown. "
        note += _note_to_go_on(offset, len(lines), total)
    if with_numbers:
        return f"{numbered(lines, first=offset + 1)}\n[{note}]"
    return "\n".join([*lines, f"[{note}]"])


def _text_lines(data: bytes) -> list[str]:
    return as_text(data).removesuffix("\n").split("\n")


def _note_at_the_end(offset: int, lines_shown: int) -> str:
    end = offset + lines_shown
    if offset:
        return f"Lines {offset + 1}-{end} of {end}."
    return f"{count(end, 'line')} in all."


def _note_to_go_on(offset: int, lines_shown: int, total: int | None) -> str:
    end = offset + lines_shown
    return f"Lines {offset + 1}-{end} of {total or 'more'}; go on with offset={end}."
