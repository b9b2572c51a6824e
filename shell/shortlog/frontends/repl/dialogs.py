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
        answers = [("y", " yes · ")]
        if question.for_session:
            answers.append(("a", f" allow {question.for_session} for this session · "))
        answers.append(
            ("n", " no · or say what to do instead · then Enter" if question.takes_words else " no · then Enter")
        )
        reason = f" ({question.reason})" if question.reason else ""
        return [
            *painter.wrapped(width, (f"Allow {question.text}?", "bold yellow"), (reason, "")),
            *painter.wrapped(width, *(part for key, what in answers for part in ((key, "bold"), (what, "dim")))),
        ]


@dataclass
class Choosing:
    """The answer is the text that was typed, the number of the selected row if none was, or None for Esc."""

    title: str
    options: Sequence[str]
    answer: asyncio.Future[int | str | None] = field(default_factory=asyncio.Future)
    selected: int = 0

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

    def rows(self, painter: Painter, width: int, room: int) -> list[str]:
        rows = ["", *painter.wrapped(width, (self.title, ""))]
        most = max(1, min(10, room - len(rows)))
        first = max(0, self.selected - most + 1)
        for at, option in list(enumerate(self.options))[first : first + most]:
            chosen = at == self.selected
            rows.append(painter.line(width, (f"{'❯' if chosen else ' '} {at + 1}. {option}", "cyan" if chosen else "")))
        return rows
