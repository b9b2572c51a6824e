"""A command's output, kept within bounds however much there is."""

import re
from collections.abc import Callable

from shortlog_core import limits
from shortlog_core.text import printable

_ROOM = limits.OUTPUT_CHARS - 400  # leaves space for a line about how the call ended
_HEAD_ROOM = _ROOM // 3  # the tail gets the larger share, since summaries and errors come last
# Kept of each end of the raw output. It is more than can be shown, since colour codes and progress bars are removed.
_KEPT_BYTES = 4 * limits.OUTPUT_CHARS
_RECENT_BYTES = 2000  # how far back `last_lines` looks
# The partial line on each side of a cut. It is dropped, since it would look like a whole line.
_PARTIAL_LAST_LINE = r"\n[^\n]{0,200}\Z"
_PARTIAL_FIRST_LINE = r"\A[^\n]{0,200}\n"


class StreamEnds:
    """The first and the last `size` bytes of a stream. The two do not overlap."""

    def __init__(self, size: int) -> None:
        self._size = size
        self.head = b""
        self.tail = b""

    def feed(self, data: bytes) -> None:
        room = self._size - len(self.head)
        self.head += data[:room]
        self.tail = (self.tail + data[room:])[-self._size :]


class OutputWindow:
    """The head and the tail of a command's output, as text."""

    def __init__(self) -> None:
        self._ends = StreamEnds(_KEPT_BYTES)
        self._total = 0

    def feed(self, data: bytes) -> None:
        self._total += len(data)
        self._ends.feed(data)

    def last_lines(self, number: int) -> tuple[str, ...]:
        # While the output is short, the latest bytes are still in `head`.
        recent = self._ends.head[-_RECENT_BYTES:] + self._ends.tail[-_RECENT_BYTES:]
        lines = as_seen(recent[-_RECENT_BYTES:]).rstrip().split("\n")
        return tuple(lines[-number:])

    def text(self, where: Callable[[], str]) -> str:
        """The output, cut in the middle if it is too long.

        `where` is called only if something is cut. It must save the full output, and return a phrase that says where.
        """
        head = self._ends.head
        tail = self._ends.tail
        if self._total > len(head) + len(tail):  # bytes between the two were dropped
            return _joined(as_seen(head), as_seen(tail), where())
        text = as_seen(head + tail)
        if fits(text):
            return text
        return head_and_tail(text, where())


def fits(text: str) -> bool:
    return len(text) <= _ROOM


def where_kept(path: str, size: int) -> str:
    """The phrase that tells the model where a full output of `size` bytes was saved."""
    amount = f"all {size:,} bytes"
    if size > limits.KEPT_OUTPUT_BYTES:
        amount = f"the first {limits.size(limits.KEPT_OUTPUT_BYTES)} of {amount}"
    return f"read or search {amount} in {path}"


def head_and_tail(text: str, where: str = "") -> str:
    """The text, cut in the middle to the limit on a tool's output. `where` tells the model how to get the rest."""
    if fits(text):
        return text
    return _joined(text, text, where)


def _joined(start: str, end: str, where: str) -> str:
    """The first lines of `start`, a note that the middle is left out, and the last lines of `end`, all within _ROOM."""
    left_out = "middle left out"
    if where:
        left_out += f"; {where}"
    note = f"\n[… {left_out} …]\n"
    tail_room = _ROOM - _HEAD_ROOM - len(note)
    head = re.sub(_PARTIAL_LAST_LINE, "", start[:_HEAD_ROOM])
    tail = re.sub(_PARTIAL_FIRST_LINE, "", end[-tail_room:])
    return head + note + tail


def as_seen(data: bytes) -> str:
    """The output as a terminal would finally show it: no colour codes, and only the last state of a progress bar."""
    lines = data.decode(errors="replace").split("\n")
    return printable("\n".join(map(_after_last_carriage_return, lines)))


def _after_last_carriage_return(line: str) -> str:
    _, _, after_last_return = line.rstrip("\r").rpartition("\r")
    return after_last_return
