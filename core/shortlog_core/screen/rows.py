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
    lead: tuple[Span, ...]  # what it hangs from, if it must wrap
    spans: tuple[Span, ...]
    gap: bool = False

    @property
    def text(self) -> str:
        return "".join(text for text, _ in (*self.lead, *self.spans))


def counted(counts: str) -> list[Span]:
    return [(f" {each}", "green" if each[0] == "+" else "red") for each in counts.split()]
