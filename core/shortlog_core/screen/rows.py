"""Rows of styled text that need no layout: the log, receipts and blame."""

from typing import NamedTuple

from shortlog_core.events import Status

Span = tuple[str, str]  # text, and a style of these words: bold, dim, red, green, yellow, cyan
MARKS: dict[Status | None, Span] = {
    None: ("○", "dim"),
    "ok": ("✓", "green"),
    "failed": ("✗", "red"),
    "refused": ("⊘", "yellow"),
    "interrupted": ("■", "yellow"),
}


class Row(NamedTuple):
    """A line of styled text. If it must wrap, its `spans` are indented by the width of its `lead`."""

    lead: tuple[Span, ...]
    spans: tuple[Span, ...]
    gap: bool = False  # a blank line goes above it

    @property
    def text(self) -> str:
        return "".join(text for text, _ in (*self.lead, *self.spans))


def counted(counts: str) -> list[Span]:
    """Line counts such as `+3 -1`, in green and red."""
    spans = []
    for figure in counts.split():
        colour = "green" if figure.startswith("+") else "red"
        spans.append((f" {figure}", colour))
    return spans
