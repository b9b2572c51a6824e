"""A command's output, kept within bounds however much there is."""

from shortlog_core import limits
from shortlog_core.text import printable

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

    def text(self) -> str:
        note = f"\n[… middle left out; {self._total:,} bytes in all …]\n"
        if self._total > len(self._head) + len(self._tail):
            head, tail = as_seen(self._head), as_seen(self._tail)
            return head_and_tail(head[: limits.OUTPUT_CHARS // 3] + note + tail, note)
        return head_and_tail(as_seen(self._head + self._tail), note)


def head_and_tail(text: str, note: str = "\n[… middle left out …]\n") -> str:
    """`text` within the limit on a tool's output. The tail gets the larger share: verdicts come last."""
    room = limits.OUTPUT_CHARS - 200  # leaves space for a line about how the call ended
    if len(text) <= room:
        return text
    head = room // 3
    return text[:head] + note + text[-(room - head - len(note)) :]


def as_seen(data: bytes) -> str:
    """What would be left on a terminal: no colours, and of a progress bar only its last state."""
    lines = data.decode(errors="replace").split("\n")
    return printable("\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines))
