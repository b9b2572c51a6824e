"""Rows of styled text, simple enough to print without Rich. The log, receipts and blame are made of them."""

from typing import NamedTuple

from shortlog_core.events import Status

Span = tuple[str, str]  # (text, style); a style is any of bold, dim, red, green, yellow and cyan, joined by spaces
CHOSEN = "bold cyan"  # the style of the marked row of a question or a list
MARKS: dict[Status | None, Span] = {
    None: ("○", "dim"),  # still running
    "ok": ("✓", "green"),
    "failed": ("✗", "red"),
    "refused": ("⊘", "yellow"),
    "interrupted": ("■", "yellow"),
}


class Row(NamedTuple):
    """A line of styled text: a prefix (`lead`) and then the `spans`.

    If the line wraps, its continuation is indented by the width of the prefix.
    """

    lead: tuple[Span, ...]
    spans: tuple[Span, ...]
    gap: bool = False  # a blank line goes above it

    @property
    def text(self) -> str:
        return "".join([text for text, _ in self.lead + self.spans])


def coloured_counts(counts: str) -> list[Span]:
    """Line counts such as `+3 -1`, in green and red."""
    spans = []
    for figure in counts.split():
        colour = "green" if figure.startswith("+") else "red"
        spans.append((f" {figure}", colour))
    return spans
