"""The two ways the REPL asks the user something: a question, and a list to choose from."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from shortlog_core.permissions.questions import Answer, Question

if TYPE_CHECKING:
    from shortlog.screen.render import Painter


@dataclass
class Asking:
    question: Question
    answer: asyncio.Future[Answer] = field(default_factory=asyncio.Future)
    shown_at: float | None = None
    printed: bool = False  # its preview was too tall for the live part, and went to the scrollback

    def rows(self, painter: Painter, width: int) -> list[str]:
        question = self.question
        answers = [("y", "yes")]
        answers += [("a", f"allow {question.for_session} for this session")] if question.for_session else []
        answers += [("always", f"save the rule {', '.join(question.rules)}")] if question.rules else []
        answers += [("n", "no · or say what to do instead · then Enter" if question.takes_words else "no · then Enter")]
        reason = f" ({question.reason})" if question.reason else ""
        said = (
            painter.wrapped(width, (f'The model says: "{question.purpose}"', "dim italic")) if question.purpose else []
        )
        lines: list[list[tuple[str, str]]] = [[]]
        for key, what in answers:  # an answer is never split where it need not be
            if lines[-1] and sum(len(text) for text, _ in lines[-1]) + len(key + what) + 4 > width:
                lines.append([])
            lines[-1] += [(" · " if lines[-1] else "", "dim"), (key, "bold"), (f" {what}", "dim")]
        return [
            *said,
            *painter.wrapped(width, (f"Allow {question.text}?", "bold yellow"), (reason, "")),
            *(row for line in lines for row in painter.wrapped(width, *line)),
        ]


@dataclass
class Choosing:
    """The answer is the text that was typed, the number of the selected row if none was, or None for Esc."""

    title: str
    options: Sequence[str]
    answer: asyncio.Future[int | str | None] = field(default_factory=asyncio.Future)
    selected: int = 0
    shown_at: float | None = None

    def dismiss(self) -> None:
        if not self.answer.done():
            self.answer.set_result(None)

    def submit(self, text: str) -> None:
        if self.answer.done():
            return
        if text.isdecimal() and 1 <= int(text) <= len(self.options):
            self.answer.set_result(int(text) - 1)
        elif text or self.options:
            self.answer.set_result(text or self.selected)

    def rows(self, painter: Painter, width: int, room: int, by_model: bool) -> list[str]:
        rows = ["", *painter.wrapped(width, (self.title, "bold yellow" if by_model else ""))]
        most = max(1, min(10, room - len(rows)))
        first = max(0, self.selected - most + 1)
        for at, option in list(enumerate(self.options))[first : first + most]:
            chosen = at == self.selected
            row = (f"{'❯' if chosen else ' '} {at + 1}. {option}", "cyan" if chosen else "")
            rows += painter.wrapped(width, row)[:3] if chosen and by_model else [painter.line(width, row)]
        return (
            [*rows, painter.line(width, ("Choose by number or ↑ ↓, or type your own answer · then Enter", "dim"))]
            if by_model
            else rows
        )
