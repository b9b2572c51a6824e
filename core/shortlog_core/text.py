"""Making other people's text safe and short enough to show."""

import re
from collections.abc import Iterable, Sequence

_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P^_X][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])")
# C0 and C1 controls but for tab and newline, direction marks and overrides, line separators, lone surrogates.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """`text` without anything that a terminal would obey."""
    return _UNSAFE.sub("", _ESCAPE.sub("", text))


def revealed(text: str) -> str:
    """`text` with its control characters spelled out, for when the user must see exactly what it holds."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def well_formed(text: str) -> str:
    """Joins surrogate pairs that were streamed apart and replaces lone ones, which providers reject."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def one_line(text: str, limit: int = 200) -> str:
    return clip(" ".join(printable(text[: limit * 8]).split()), limit)


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def common_start(first: Sequence[object], second: Sequence[object]) -> int:
    """How many items the two begin with in common."""
    differing = (at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differing, min(len(first), len(second)))


def closest(word: str, names: Iterable[str], cutoff: float) -> str:
    """The name most like `word`, whatever their case; "" if none is as alike as `cutoff`, from 0 to 1."""
    from difflib import get_close_matches

    by_lower = {name.lower(): name for name in names}
    return "".join(by_lower[name] for name in get_close_matches(word.lower(), by_lower, 1, cutoff))


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def short_path(path: str, root: str) -> str:
    """`path` relative to the project, if it is inside."""
    if root and path.rstrip("/") == root:
        return "."
    return (path.removeprefix(root + "/") if root else path).removeprefix("./") or "."


def duration(seconds: float) -> str:
    for unit, size in (("d", 86400), ("h", 3600)):
        if seconds >= size:
            return f"{int(seconds // size)}{unit}"
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes}m {rest}s" if 0 < minutes < 10 else f"{minutes}m" if minutes else f"{rest}s"
