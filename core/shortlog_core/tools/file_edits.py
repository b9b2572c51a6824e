"""Changing a file's bytes, and only those that the change is about."""

import re
from collections import Counter

from shortlog_core.errors import ToolError
from shortlog_core.text import clip, common_start

BOM = b"\xef\xbb\xbf"
STAND_IN = "\ufffd"  # what the model reads in place of bytes that are not UTF-8
_STRAY_BYTE = "[\udc80-\udcff]"  # such a byte, as `surrogateescape` decodes it
_PATTERNS = {"\n": r"(?<!\r)\r*\n", STAND_IN: f"(?:{STAND_IN}|{_STRAY_BYTE}{{1,3}}?)"}
_LINE_NUMBER = re.compile(r" *\d+(?:[\t→]|$)")
_HUNK_START = re.compile(r"@@ -\d+ \+(?P<line>\d+)")
_SNIFFED_BYTES = 8_000  # as git does
_MOST_SHOWN_LINES = 40
_QUOTED_CHARS = 200


def is_binary(data: bytes) -> bool:
    return b"\0" in data[:_SNIFFED_BYTES]


def as_text(data: bytes) -> str:
    """A file as the model reads it."""
    return _with_newlines(data.decode("utf-8-sig", "replace"))


def _with_newlines(text: str) -> str:
    return re.sub(r"(?<!\r)\r+\n", "\n", text) if "\r" in text else text


def apply_edit(data: bytes, old: str, new: str, replace_all: bool, name: str) -> bytes:
    """The file with `old` replaced. Both texts are as `as_text` gives them: a newline stands for CRLF too."""
    if is_binary(data):
        raise ToolError(f"{name} is binary or UTF-16, so it cannot be edited as text.")
    old = _with_newlines(old)
    new = _with_newlines(new)
    if not old:
        raise ToolError(f"old_string is empty, and {name} is not. Give the text to replace, or use write_file.")
    if old == new:
        raise ToolError("old_string and new_string are the same, so there is nothing to change.")
    text = data.decode(errors="surrogateescape")
    # Only the part that differs is rewritten, so the context keeps its own line endings and stray bytes.
    head = common_start(old, new)
    tail = common_start(old[head:][::-1], new[head:][::-1])
    removed = old[head : len(old) - tail]
    added = new[head : len(new) - tail]
    pattern = re.compile(f"{_pattern(old[:head])}(?P<removed>{_pattern(removed)}){_pattern(old[len(old) - tail :])}")
    matches = list(pattern.finditer(text))
    if not matches:
        raise ToolError(f"old_string is not in {name}. {hint(as_text(data), old)}")
    if not replace_all:
        _check_is_unique(matches, name)
    pieces = []
    done = 0
    for match in matches:
        pieces += [text[done : match.start("removed")], _replacement(added, match, name)]
        done = match.end("removed")
    pieces.append(text[done:])
    return _encoded("".join(pieces), errors="surrogateescape")


def _pattern(text: str) -> str:
    """A regular expression for whatever the model may have read as this text."""
    pieces = re.split(f"([\n{STAND_IN}])", text)
    return "".join(_PATTERNS.get(piece) or re.escape(piece) for piece in pieces)


def _check_is_unique(matches: list[re.Match[str]], name: str) -> None:
    first = matches[0]
    if len(matches) == 1:
        overlapping = first.re.search(first.string, first.start() + 1)
        if overlapping is None or overlapping.span("removed") == first.span("removed"):
            return
        matches = [first, overlapping]
    lines = ", ".join(str(first.string.count("\n", 0, match.start()) + 1) for match in matches[:10])
    raise ToolError(
        f"old_string occurs {len(matches)} times in {name} (lines {lines}). "
        "Add a nearby line so that it matches once, or set replace_all."
    )


def _replacement(added: str, match: re.Match[str], name: str) -> str:
    """The added text, with the stray bytes that it stands in for, and the line ending of its place."""
    strays = re.findall(_STRAY_BYTE, match["removed"])
    if strays and STAND_IN in added:
        if added.count(STAND_IN) != len(strays):
            raise ToolError(
                f"{name} is not UTF-8, and this edit would damage it. Edit around the {STAND_IN} characters."
            )
        added = re.sub(STAND_IN, lambda _: strays.pop(0), added)
    text = match.string
    line_end = text.find("\n", match.start("removed"))
    if line_end < 0:  # the last line has no ending, so the one before it decides
        line_end = text.rfind("\n")
    if line_end > 0 and text[line_end - 1] == "\r":
        return added.replace("\n", "\r\n")
    return added


def hint(text: str, old: str) -> str:
    """Why `old` is not in `text`."""
    if _has_line_numbers(old):
        return "It has the line numbers that read_file shows. They are not in the file: leave them out, with their tab."
    if " ".join(old.split()) in " ".join(text.split()):
        return "It matches but for white space; copy the indentation exactly."
    lines = [line.strip() for line in text.split("\n")]
    wanted = [line.strip() for line in old.strip().split("\n")]
    return _first_difference(lines, wanted) or _closest_line(lines, wanted[0])


def _has_line_numbers(text: str) -> bool:
    lines = [line for line in text.split("\n") if line]
    if len(lines) > 1:
        del lines[0]  # it may have been copied from behind its number
    return bool(lines) and all(_LINE_NUMBER.match(line) for line in lines)


def _first_difference(lines: list[str], wanted: list[str]) -> str:
    """Lays the wanted lines where most of them fit, and names the first that does not."""
    offsets = {line: offset for offset, line in enumerate(wanted) if line}
    starts = Counter(
        place - offsets[line] for place, line in enumerate(lines) if place >= offsets.get(line, len(lines))
    )
    if not starts:
        return ""
    [(start, _)] = starts.most_common(1)
    for offset, (have, want) in enumerate(zip(lines[start:], wanted, strict=False)):
        starts_mid_line = offset == 0 and have.endswith(want)
        if have != want and not starts_mid_line:
            return (
                f"Its line {offset + 1} is `{want[:_QUOTED_CHARS]}`, "
                f"where line {start + offset + 1} of the file is `{have[:_QUOTED_CHARS]}`."
            )
    return ""


def _closest_line(lines: list[str], first_wanted: str) -> str:
    from difflib import get_close_matches

    advice = "Read the file again and copy the text exactly."
    candidates = [line[:_QUOTED_CHARS] for line in lines[:5_000]]
    close = get_close_matches(first_wanted[:_QUOTED_CHARS], candidates, n=1, cutoff=0.7)
    return f"{advice} The closest to its first line is `{close[0]}`." if close else advice


def overwritten(data: bytes | None, content: str) -> bytes:
    """`content` as bytes, keeping the byte-order mark and the CRLF line endings of the file that it replaces."""
    data = data or b""
    mostly_crlf = 2 * data.count(b"\r\n") > data.count(b"\n")
    if mostly_crlf:
        content = re.sub(r"\r?\n", "\r\n", content)
    encoded = _encoded(content, errors="strict")
    if data.startswith(BOM):
        return BOM + encoded.removeprefix(BOM)
    return encoded


def _encoded(text: str, errors: str) -> bytes:
    try:
        return text.encode(errors=errors)
    except UnicodeEncodeError as error:
        raise ToolError("The new text holds half of a surrogate pair. Send the whole character.") from error


def in_place(hunks: str) -> str:
    """The changed lines and their neighbours, numbered as they now stand."""
    rows: list[str] = []
    number = 0
    for line in hunks.split("\n"):
        if start := _HUNK_START.match(line):
            if rows:
                rows.append("…")
            number = int(start["line"])
        elif line.startswith((" ", "+")):
            rows.append(f"{number}\t{clip(line[1:], 300)}")
            number += 1
    if len(rows) > _MOST_SHOWN_LINES:
        rows[_MOST_SHOWN_LINES:] = [f"[And {len(rows) - _MOST_SHOWN_LINES} more lines.]"]
    return "\n".join(rows)
