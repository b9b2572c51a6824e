"""Making untrusted text safe and short enough to show, and other small text helpers."""

import itertools
import operator
import re
from collections.abc import Iterable, Sequence

_ESCAPE = re.compile(
    r"\x1b(?:"
    r"\[[0-?]*[ -/]*[@-~]"  # CSI: a control sequence, such as a colour
    r"|[\]P^_X][^\x07\x1b\n]*(?:\x07|\x1b\\)"  # OSC, DCS, PM, APC or SOS, such as a window title or a link
    r"|[ -/]*[0-~]"  # any other escape
    r")"
)
# C0 and C1 controls except tab and newline, bidirectional marks and overrides, line separators, lone surrogates.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# `one_line` reads only `limit * _SCANNED_PER_SHOWN` characters. It needs more than `limit`, because it drops
# escapes and extra white space.
_SCANNED_PER_SHOWN = 8
_EXCERPT_MARGIN = 40  # characters on each side of a match
_HOUR = 60 * 60
_DAY = 24 * _HOUR


def printable(text: str) -> str:
    """`text` without ANSI escape sequences and control characters."""
    if text.isprintable():  # far quicker than the patterns, and true of most text
        return text
    return _UNSAFE.sub("", _ESCAPE.sub("", text))


def revealed(text: str) -> str:
    """`text` with control characters written as Python escapes, for when the user must see exactly what it holds."""
    return _UNSAFE.sub(lambda unsafe: ascii(unsafe.group()).strip("'"), text)  # `ascii` adds quotes, as `repr` does


def well_formed(text: str) -> str:
    """Joins UTF-16 surrogate pairs that streaming split, and replaces lone surrogates with U+FFFD.

    Providers reject text that has lone surrogates.
    """
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def one_line(text: str, limit: int = 200) -> str:
    """`text` as one printable line of at most `limit` characters."""
    start = text[: limit * _SCANNED_PER_SHOWN]
    words = printable(start).split()
    return clip(" ".join(words), limit)


def clip(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    return text[: limit - 1].rstrip() + "…"


def excerpt(text: str, wanted: str) -> str:
    """The first occurrence of `wanted`, in any case, with the words around it on its line. "" if there is none."""
    folded = text.casefold()
    start = folded.find(wanted.casefold())
    if start < 0:
        return ""
    if len(folded) != len(text):  # folding made some letter longer, as it does ß, so `start` does not fit `text`
        start = _unfolded_index(text, start)
    end = start + len(wanted)
    before = text[:start].rpartition("\n")[2].lstrip()
    after = text[end:].partition("\n")[0]
    if len(before) > _EXCERPT_MARGIN:
        before = "…" + before[-_EXCERPT_MARGIN:]
    return one_line(before + text[start:end] + clip(after, _EXCERPT_MARGIN)) or "…"


def _unfolded_index(text: str, folded_index: int) -> int:
    folded_ends = itertools.accumulate(len(character.casefold()) for character in text)
    return next(index for index, end in enumerate(folded_ends) if end > folded_index)


def common_start(first: Sequence[object], second: Sequence[object]) -> int:
    """The length of the two sequences' common prefix."""
    # With itertools the loop runs in C, which matters when whole files are compared.
    differs = map(operator.ne, first, second)
    differing_indexes = itertools.compress(itertools.count(), differs)
    return next(differing_indexes, min(len(first), len(second)))


def closest(word: str, names: Iterable[str], cutoff: float) -> str:
    """The name most similar to `word`, ignoring case; "" if no similarity (from 0 to 1) reaches `cutoff`."""
    from difflib import get_close_matches

    by_lower = {name.lower(): name for name in names}
    matches = get_close_matches(word.lower(), by_lower, n=1, cutoff=cutoff)
    if not matches:
        return ""
    return by_lower[matches[0]]


def count(number: int, noun: str, plural: str = "") -> str:
    """A number with its noun: "1 file", "2,000 files". Pass `plural` if it is not `noun` plus "s"."""
    if number != 1:
        noun = plural or f"{noun}s"
    return f"{number:,} {noun}"


def first_few(names: Sequence[str], most: int) -> str:
    """The names on one line: "a, b, and 3 more"."""
    shown = [one_line(name) for name in names[:most]]
    if len(names) > most:
        shown.append(f"and {len(names) - most} more")
    return ", ".join(shown)


def short_path(path: str, root: str) -> str:
    """`path` relative to the project, if it is inside."""
    if root:
        if path.rstrip("/") == root:
            return "."
        path = path.removeprefix(f"{root}/")
    return path.removeprefix("./") or "."


def duration(seconds: float) -> str:
    """A length of time, less precise as it gets longer: "42s", "3m 5s", "25m", "2h", "3d"."""
    whole_seconds = int(seconds)
    if whole_seconds >= _DAY:
        return f"{whole_seconds // _DAY}d"
    if whole_seconds >= _HOUR:
        return f"{whole_seconds // _HOUR}h"
    minutes, rest = divmod(whole_seconds, 60)
    if minutes == 0:
        return f"{rest}s"
    if 0 < minutes < 10:
        return f"{minutes}m {rest}s"
    return f"{minutes}m"
