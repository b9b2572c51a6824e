"""Replacing text in a file's bytes, while leaving its BOM, line endings and invalid UTF-8 as they are."""

import re

from shortlog_core.errors import ToolError
from shortlog_core.text import clip, common_start

BOM = b"\xef\xbb\xbf"
REPLACEMENT_CHAR = "\ufffd"  # U+FFFD, which the model reads in place of invalid UTF-8
_INVALID_BYTE = "[\udc80-\udcff]"  # matches a byte of invalid UTF-8 that was decoded with `surrogateescape`
# The model reads a normalised text (see `as_text`). For each character here, a regex for what the file may really hold.
_PATTERN_FOR_CHAR = {
    "\n": r"(?<!\r)\r*\n",  # LF, with all the CRs before it
    REPLACEMENT_CHAR: f"(?:{REPLACEMENT_CHAR}|{_INVALID_BYTE}{{1,3}}?)",  # a real U+FFFD, or 1 to 3 invalid bytes
}
_HUNK_START = re.compile(r"@@ -\d+ \+(?P<line>\d+)")
_SNIFFED_BYTES = 8_000  # git also checks the first 8,000 bytes to tell whether a file is binary
_MOST_SHOWN_LINES = 40


def is_binary(data: bytes) -> bool:
    return b"\0" in data[:_SNIFFED_BYTES]


def as_text(data: bytes) -> str:
    """A file as the model reads it: no BOM, LF line endings, and U+FFFD in place of invalid UTF-8."""
    return _crlf_to_lf(data.decode("utf-8-sig", "replace"))


def _crlf_to_lf(text: str) -> str:
    if "\r" not in text:
        return text
    return re.sub(r"(?<!\r)\r+\n", "\n", text)  # the lookbehind starts a match only at the first CR of a run


def apply_edit(data: bytes, old: str, new: str, replace_all: bool, name: str) -> bytes:
    """The file's bytes with `old` replaced by `new`. `name` is for errors.

    The model wrote both texts from what `as_text` showed it, so an LF in `old` also matches CRLF in the file.
    """
    if is_binary(data):
        raise ToolError(f"{name} is binary or UTF-16, so it cannot be edited as text.")
    old = _crlf_to_lf(old)
    new = _crlf_to_lf(new)
    if not old:
        raise ToolError(f"old_string is empty, and {name} is not. Give the text to replace, or use write_file.")
    if old == new:
        raise ToolError("old_string and new_string are the same, so there is nothing to change.")
    text = data.decode(errors="surrogateescape")
    # Only the part that differs is rewritten, so the context keeps its own line endings and invalid bytes.
    prefix, suffix = _common_ends(old, new)
    removed = old.removeprefix(prefix).removesuffix(suffix)
    added = new.removeprefix(prefix).removesuffix(suffix)
    pattern = re.compile(f"{_pattern(prefix)}(?P<removed>{_pattern(removed)}){_pattern(suffix)}")
    matches = list(pattern.finditer(text))
    if not matches:
        from shortlog_core.tools.near_misses import hint

        raise ToolError(f"old_string is not in {name}. {hint(as_text(data), old)}")
    if not replace_all:
        _check_is_unique(matches, name)
    pieces = []
    copied_up_to = 0
    for match in matches:
        pieces += [text[copied_up_to : match.start("removed")], _replacement(added, match, name)]
        copied_up_to = match.end("removed")
    pieces.append(text[copied_up_to:])
    return _encoded("".join(pieces), errors="surrogateescape")


def _common_ends(old: str, new: str) -> tuple[str, str]:
    """The longest common prefix of the two texts, and the longest common suffix of what follows that prefix."""
    prefix_length = common_start(old, new)
    old_rest = old[prefix_length:]
    new_rest = new[prefix_length:]
    suffix_length = common_start(old_rest[::-1], new_rest[::-1])
    return old[:prefix_length], old[len(old) - suffix_length :]


def _pattern(text: str) -> str:
    """A regular expression that matches any file content that `as_text` would show as `text`."""
    pieces = re.split(f"([\n{REPLACEMENT_CHAR}])", text)
    return "".join(_PATTERN_FOR_CHAR.get(piece) or re.escape(piece) for piece in pieces)


def _check_is_unique(matches: list[re.Match[str]], name: str) -> None:
    """Raises ToolError if old_string occurs more than once."""
    first = matches[0]
    text = first.string
    if len(matches) == 1:
        # `finditer` skips overlapping matches, such as the second "aa" in "aaa".
        overlapping = first.re.search(text, first.start() + 1)
        if overlapping is None:
            return
        if overlapping.span("removed") == first.span("removed"):  # both matches would make the same edit
            return
        matches = [first, overlapping]
    lines = ", ".join(str(text.count("\n", 0, match.start()) + 1) for match in matches[:10])
    raise ToolError(
        f"old_string occurs {len(matches)} times in {name} (lines {lines}). "
        "Add a nearby line so that it matches once, or set replace_all."
    )


def _replacement(added: str, match: re.Match[str], name: str) -> str:
    """`added`, made ready to be written at `match`.

    Each U+FFFD is turned back into the invalid byte that the removed text had, and LF becomes CRLF if the matched line
    ends in CRLF.
    """
    invalid_bytes = re.findall(_INVALID_BYTE, match["removed"])
    if invalid_bytes and REPLACEMENT_CHAR in added:
        if added.count(REPLACEMENT_CHAR) != len(invalid_bytes):
            raise ToolError(
                f"{name} is not UTF-8, and this edit would damage it. Edit around the {REPLACEMENT_CHAR} characters."
            )
        added = re.sub(REPLACEMENT_CHAR, lambda _: invalid_bytes.pop(0), added)
    text = match.string
    line_end = text.find("\n", match.start("removed"))
    if line_end < 0:  # the file's last line has no ending, so use the previous line's
        line_end = text.rfind("\n")
    if line_end > 0 and text[line_end - 1] == "\r":
        return added.replace("\n", "\r\n")
    return added


def encoded_like(sample: bytes | None, content: str) -> bytes:
    """`content` as UTF-8 in the style of `sample`: with a BOM if it has one, and with CRLF if most of its lines do."""
    sample = sample or b""
    mostly_crlf = 2 * sample.count(b"\r\n") > sample.count(b"\n")
    if mostly_crlf:
        content = re.sub(r"\r?\n", "\r\n", content)
    encoded = _encoded(content, errors="strict")
    if sample.startswith(BOM):
        return BOM + encoded.removeprefix(BOM)
    return encoded


def _encoded(text: str, errors: str) -> bytes:
    try:
        return text.encode(errors=errors)
    except UnicodeEncodeError as error:
        raise ToolError("The new text holds half of a surrogate pair. Send the whole character.") from error


def in_place(hunks: str) -> str:
    """The edited lines as they now appear in the file: a unified diff's context and added lines, numbered."""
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
