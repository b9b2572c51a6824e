"""A command's output, kept within bounds however much there is."""

import re
from collections.abc import Callable

from shortlog_core import limits
from shortlog_core.text import printable

_ROOM = limits.OUTPUT_CHARS - 400  # leaves space for a line about how the call ended
_KEPT_BYTES = 4 * limits.OUTPUT_CHARS  # at each end; colour codes and progress bars shrink when cleaned


class OutputWindow:
    """Keeps the head and the tail of a stream of bytes."""

    def __init__(self) -> None:
        self._head = b""
        self._tail = b""
        self._total = 0

    def feed(self, data: bytes) -> None:
        self._total += len(data)
        room = _KEPT_BYTES - len(self._head)
        self._head += data[:room]
        self._tail = (self._tail + data[room:])[-_KEPT_BYTES:]

    def last_lines(self, number: int) -> tuple[str, ...]:
        recent = (self._head[-2000:] + self._tail[-2000:])[-2000:]
        return tuple(as_seen(recent).rstrip().split("\n")[-number:])

    def text(self, where: Callable[[], str]) -> str:
        """`where` keeps the whole, and says where; it is called only if something is left out."""
        if self._total > len(self._head) + len(self._tail):
            return _joined(as_seen(self._head), as_seen(self._tail), where())
        text = as_seen(self._head + self._tail)
        return text if fits(text) else head_and_tail(text, where())


def fits(text: str) -> bool:
    return len(text) <= _ROOM


def where_kept(path: str, size: int) -> str:
    first = f"the first {limits.size(limits.KEPT_OUTPUT_BYTES)} of " if size > limits.KEPT_OUTPUT_BYTES else ""
    return f"read or search {first}all {size:,} bytes in {path}"


def head_and_tail(text: str, where: str = "") -> str:
    """`text` within the limit on a tool's output."""
    return text if fits(text) else _joined(text, text, where)


def _joined(start: str, end: str, where: str) -> str:
    """The tail gets the larger share: verdicts come last."""
    note = f"\n[… middle left out{where and '; '}{where} …]\n"
    head, tail = start[: _ROOM // 3], end[-(_ROOM - _ROOM // 3 - len(note)) :]
    # Half a line would pass for a whole one.
    return re.sub(r"\n[^\n]{0,200}\Z", "", head) + note + re.sub(r"\A[^\n]{0,200}\n", "", tail)


def as_seen(data: bytes) -> str:
    """What would be left on a terminal: no colours, and of a progress bar only its last state."""
    lines = data.decode(errors="replace").split("\n")
    return printable("\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines))
