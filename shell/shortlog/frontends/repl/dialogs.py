"""The two ways the REPL asks the user something: a question, and a list to choose from."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from shortlog_core.permissions.questions import Answer, Question

if TYPE_CHECKING:
    from shortlog.screen.render import Painter
    from shortlog_core.screen.rows import Span

_SEPARATOR = " · "
_MOST_OPTIONS_SHOWN = 10
_SELECTED_OPTION_ROWS = 3
_HOW_TO_CHOOSE = "Choose by number or ↑ ↓, or type your own answer · then Enter"


@dataclass
class Asking:
    """An open permission question, such as whether to allow a command."""

    question: Question
    answer: asyncio.Future[Answer] = field(default_factory=asyncio.Future)
    shown_at: float | None = None  # when it was first drawn
    preview_printed: bool = False  # the question's preview was too tall to redraw, so it went to the scrollback

    def rows(self, painter: Painter, width: int) -> list[str]:
        question = self.question
        rows = []
        if question.purpose:
            rows += painter.wrapped(width, (f'The model says: "{question.purpose}"', "dim italic"))
        spans = [(f"Allow {question.text}?", "bold yellow")]
        if question.reason:
            spans.append((f" ({question.reason})", ""))
        rows += painter.wrapped(width, *spans)
        for line in _packed(self._offers(), width):
            rows += painter.wrapped(width, *line)
        return rows

    def _offers(self) -> dict[str, str]:
        """The answers that the user may type, each with its description."""
        question = self.question
        offers = {"y": "yes"}
        if question.for_session:  # what the answer `a` would allow; "" if that answer is not offered
            offers["a"] = f"allow {question.for_session} for this session"
        if question.rules:
            offers["always"] = f"save the rule {', '.join(question.rules)}"
        if question.editable:
            offers["Ctrl+G"] = f"edit {question.editable_name}"
        if question.takes_words:  # the user may refuse with a message for the model
            offers["n"] = "no · or say what to do instead · then Enter"
        else:
            offers["n"] = "no · then Enter"
        return offers


def _packed(offers: dict[str, str], width: int) -> list[list[Span]]:
    """The offered answers, packed into lines of at most `width`. Lines break only between answers."""
    lines: list[list[Span]] = []
    for key, meaning in offers.items():
        offer = [(key, "bold"), (f" {meaning}", "dim")]
        appended = [(_SEPARATOR, "dim"), *offer]
        if lines and _length(lines[-1] + appended) <= width:
            lines[-1] += appended
        else:
            lines.append(offer)
    return lines


def _length(spans: list[Span]) -> int:
    return sum(len(text) for text, _ in spans)


@dataclass
class Choosing:
    """A list to choose from. The answer is an option's index, other text that was typed, or None if it is dismissed."""

    title: str
    options: Sequence[str]
    answer: asyncio.Future[int | str | None] = field(default_factory=asyncio.Future)
    selected: int = 0
    shown_at: float | None = None  # when it was first drawn

    def move(self, by: int) -> None:
        if self.options:
            self.selected = (self.selected + by) % len(self.options)

    def dismiss(self) -> None:
        if not self.answer.done():
            self.answer.set_result(None)

    def submit(self, text: str) -> None:
        """Answers with the line that the user entered: an option's number, free text, or "" for the selected option."""
        if self.answer.done():
            return
        if text.isdecimal() and 1 <= int(text) <= len(self.options):
            self.answer.set_result(int(text) - 1)
        elif text:
            self.answer.set_result(text)
        elif self.options:
            self.answer.set_result(self.selected)

    def rows(self, painter: Painter, width: int, room: int, by_model: bool) -> list[str]:
        """The list's rows, scrolled to fit in `room` rows.

        `by_model` is true if the model opened the list, and false if a slash command such as /resume did.
        """
        title_style = "bold yellow" if by_model else ""
        rows = ["", *painter.wrapped(width, (self.title, title_style))]
        for index in self._visible_indexes(room - len(rows)):
            option = f"{index + 1}. {self.options[index]}"
            if index != self.selected:
                rows.append(painter.line(width, (f"  {option}", "")))
            elif by_model:  # the model's options may be long, so the selected one is wrapped
                rows += painter.wrapped(width, (f"❯ {option}", "cyan"))[:_SELECTED_OPTION_ROWS]
            else:
                rows.append(painter.line(width, (f"❯ {option}", "cyan")))
        if by_model:
            rows.append(painter.line(width, (_HOW_TO_CHOOSE, "dim")))
        return rows

    def _visible_indexes(self, room: int) -> range:
        """The indexes of the options to show, scrolled so that the selected one is among them."""
        most = max(1, min(_MOST_OPTIONS_SHOWN, room))
        first = max(0, self.selected - most + 1)
        return range(first, min(first + most, len(self.options)))
