"""Changing a file's bytes, and only those that the change is about."""

import re
from collections import Counter
from difflib import SequenceMatcher, get_close_matches
from typing import NamedTuple

from shortlog_core.errors import ToolError
from shortlog_core.text import clip, common_start

_BOM = b"\xef\xbb\xbf"
CONTEXT = 3
_MOST_SHOWN = 40
MOST_COMPARED = 30_000  # lines; difflib can take quadratic time, so a larger changed stretch counts as replaced


class Diff(NamedTuple):
    text: str
    added: int
    removed: int


def is_binary(data: bytes) -> bool:
    return b"\0" in data[:8000]


def as_text(data: bytes) -> str:
    """A file as the model reads it."""
    return _with_newlines(data.decode("utf-8-sig", "replace"))


def _with_newlines(text: str) -> str:
    return re.sub(r"(?<!\r)\r+\n", "\n", text) if "\r" in text else text


def apply_edit(data: bytes, old: str, new: str, replace_all: bool, name: str) -> bytes:
    """`old` and `new` are in the terms of `as_text`: a newline stands for CRLF too, and U+FFFD for stray bytes."""
    if is_binary(data):
        raise ToolError(f"{name} is binary or UTF-16, so it cannot be edited as text.")
    old, new = _with_newlines(old), _with_newlines(new)
    if not old:
        raise ToolError(f"old_string is empty, and {name} is not. Give the text to replace, or use write_file.")
    if old == new:
        raise ToolError("old_string and new_string are the same, so there is nothing to change.")
    text = data.decode(errors="surrogateescape")
    # Only the part that differs is rewritten, so the context keeps its own line endings and stray bytes.
    head = common_start(old, new)
    tail = common_start(old[head:][::-1], new[head:][::-1])
    removed, added = old[head : len(old) - tail], new[head : len(new) - tail]
    pattern = f"{_pattern(old[:head])}({_pattern(removed)}){_pattern(old[len(old) - tail :])}"
    matches = list(re.finditer(pattern, text))
    if not matches:
        raise ToolError(f"old_string is not in {name}. {hint(as_text(data), old)}")
    second = matches[1] if matches[1:] else re.compile(pattern).search(text, matches[0].start() + 1)
    if second and second.span(1) != matches[0].span(1) and not replace_all:
        found = matches if matches[1:] else [matches[0], second]
        lines = ", ".join(str(text.count("\n", 0, match.start()) + 1) for match in found[:10])
        raise ToolError(
            f"old_string occurs {len(found)} times in {name} (lines {lines}). "
            "Add a nearby line so that it matches once, or set replace_all."
        )
    pieces, position = [], 0
    for match in matches:
        pieces += [text[position : match.start(1)], _replacement(added, match, name)]
        position = match.end(1)
    return _encoded("".join([*pieces, text[position:]]), "surrogateescape")


def _pattern(text: str) -> str:
    special = {"\n": r"(?<!\r)\r*\n", "\ufffd": "(?:\ufffd|[\udc80-\udcff]{1,3}?)"}
    return "".join(special.get(piece) or re.escape(piece) for piece in re.split("([\n\ufffd])", text))


def _replacement(added: str, match: re.Match[str], name: str) -> str:
    strays = re.findall("[\udc80-\udcff]", match[1])
    if strays and "\ufffd" in added:
        if added.count("\ufffd") != len(strays):
            raise ToolError(f"{name} is not UTF-8, and this edit would damage it. Edit around the \ufffd characters.")
        added = re.sub("\ufffd", lambda _: strays.pop(0), added)
    text = match.string
    line_end = text.find("\n", match.start(1))
    line_end = text.rfind("\n") if line_end < 0 else line_end
    return added.replace("\n", "\r\n") if line_end > 0 and text[line_end - 1] == "\r" else added


def hint(text: str, old: str) -> str:
    """Why `old` is not in `text`."""
    filled = [line for line in old.split("\n") if line]
    if filled and all(re.match(r" *\d+(?:[\t→]|$)", line) for line in filled[1:] or filled):
        return "It has the line numbers that read_file shows. They are not in the file: leave them out, with their tab."
    if " ".join(old.split()) in " ".join(text.split()):
        return "It matches but for white space; copy the indentation exactly."
    lines, wanted = ([line.strip() for line in each.split("\n")] for each in (text, old.strip()))
    places = {line: at for at, line in enumerate(wanted) if line}
    starts = Counter(at - places[line] for at, line in enumerate(lines) if line in places and at >= places[line])
    for start, _ in starts.most_common(1):
        for at, (have, want) in enumerate(zip(lines[start:], wanted, strict=False)):
            if have != want and not (at == 0 and have.endswith(want)):
                return (
                    f"Its line {at + 1} is `{want[:200]}`, where line {start + at + 1} of the file is `{have[:200]}`."
                )
    close = get_close_matches(wanted[0][:200], [line[:200] for line in lines[:5000]], 1, 0.7)
    near = f" The closest to its first line is `{close[0]}`." if close else ""
    return "Read the file again and copy the text exactly." + near


def overwritten(data: bytes | None, content: str) -> bytes:
    """`content` as bytes, keeping the byte-order mark and the CRLF line endings of the file that it replaces."""
    if data and 2 * data.count(b"\r\n") > data.count(b"\n"):
        content = re.sub(r"\r?\n", "\r\n", content)
    encoded = _encoded(content, "strict")
    return _BOM + encoded.removeprefix(_BOM) if data and data.startswith(_BOM) else encoded


def _encoded(text: str, errors: str) -> bytes:
    try:
        return text.encode(errors=errors)
    except UnicodeEncodeError as error:
        raise ToolError("The new text holds half of a surrogate pair. Send the whole character.") from error


def diff(before: bytes, after: bytes) -> Diff:
    """Unified hunks, without the lines that name the file."""
    if is_binary(before) or is_binary(after):
        return Diff("(binary file)", 0, 0)
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    start = max(0, common_start(old, new) - CONTEXT)
    end = max(0, common_start(old[start:][::-1], new[start:][::-1]) - 2 * CONTEXT)
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    if min(len(old), len(new)) > MOST_COMPARED:
        groups = [[("replace", 0, len(old), 0, len(new))]]
    else:
        groups = [list(group) for group in SequenceMatcher(None, old, new).get_grouped_opcodes(CONTEXT)]
    lines: list[bytes] = []
    for group in groups:
        lines.append(b"@@ -%d +%d @@" % (start + group[0][1] + 1, start + group[0][3] + 1))
        for tag, old_from, old_to, new_from, new_to in group:
            lines += [(b" " if tag == "equal" else b"-") + line for line in old[old_from:old_to]]
            lines += [b"+" + line for line in new[new_from:new_to] if tag != "equal"]
    text = b"\n".join(line.removesuffix(b"\n").removesuffix(b"\r") for line in lines).decode(errors="replace")
    return Diff(text.replace("\ufeff", ""), *(sum(line[:1] == sign for line in lines) for sign in (b"+", b"-")))


def in_place(hunks: str) -> str:
    """The changed lines and their neighbours, numbered as they now stand."""
    rows, number = list[str](), 0
    for line in hunks.split("\n"):
        if start := re.match(r"@@ -\d+ \+(\d+)", line):
            rows, number = [*rows, "…"] if rows else [], int(start[1])
        elif line[:1] in (" ", "+"):
            rows.append(f"{number}\t{clip(line[1:], 300)}")
            number += 1
    more = [f"[And {len(rows) - _MOST_SHOWN} more lines.]"] if rows[_MOST_SHOWN:] else []
    return "\n".join([*rows[:_MOST_SHOWN], *more])
