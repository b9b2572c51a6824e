"""An open question, such as whether to allow a command: a list with one answer to a row, and one row marked."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

from shortlog_core.permissions.questions import Answer, Question, is_reply, read_answer
from shortlog_core.screen.offers import asked_back, first_marked, offered_answers
from shortlog_core.screen.routing import EnteredLine
from shortlog_core.screen.rows import CHOSEN, Row
from shortlog_core.text import one_line

if TYPE_CHECKING:
    from shortlog.screen.render import Painter


class Asking:
    def __init__(self, question: Question) -> None:
        self.question = question
        self.answer: asyncio.Future[Answer] = asyncio.Future()
        self.shown_at: float | None = None  # when it was first drawn
        self.preview_printed = False  # the preview was too tall to redraw, so it went to the scrollback
        self.remark = ""  # why the last line did not settle the question
        self.unclear_line: EnteredLine | None = None  # a yes with more words, which the user is being asked about
        self._marked = first_marked(question)
        self._draft = EnteredLine(typed="", text="")

    def follow(self, draft: EnteredLine) -> None:
        self._draft = draft

    def move(self, by: int) -> None:
        """Stops at the ends, so that one ↓ too many cannot turn a no into a yes."""
        last = len(offered_answers(self.question)) - 1
        self._marked = max(0, min(last, self._marked + by))

    @property
    def marked_answer(self) -> Answer:
        return offered_answers(self.question)[self._marked].answer

    def ask_back(self, line: EnteredLine) -> None:
        self.unclear_line = line
        self.remark = f'You said "{one_line(line.typed, limit=60)}". Which do you mean?'
        self.question = asked_back(self.question)
        self._marked = first_marked(self.question)

    def decline(self, line: EnteredLine) -> None:
        self.remark = f'"{one_line(line.typed, limit=40)}" is not on offer for this question.'

    def settle(self, answer: Answer) -> None:
        if self.unclear_line and answer == Answer("no"):
            answer = Answer("no", words=self.unclear_line.text)
        self.answer.set_result(answer)

    # Drawing

    def rows(self, painter: Painter, width: int, room: int) -> list[str]:
        question = self.question
        title = [(f"{question.text}?", "bold yellow")]
        if question.reason:
            title.append((f" ({question.reason})", ""))
        rows = painter.wrapped(width, *title)
        if self.remark:
            rows += painter.wrapped(width, (self.remark, "yellow"))
        rows += painter.paint(self._answer_rows(), width)
        hints = painter.paint(self._hint_rows(), width)
        if len(rows) + len(hints) > room:  # what does not fit is cut from the top, where the question itself is
            return rows
        return rows + hints

    def _answer_rows(self) -> list[Row]:
        offers = offered_answers(self.question)
        column = max(len(offer.word) for offer in offers)
        on_enter = self._answer_on_enter()
        rows = []
        for offer in offers:
            word = f"{offer.word:<{column}}  "
            if offer.answer == on_enter:
                rows.append(Row(lead=((f"› {word}", CHOSEN),), spans=((offer.meaning, CHOSEN),)))
            else:
                rows.append(Row(lead=((f"  {word}", "bold"),), spans=((offer.meaning, ""),)))
        return rows

    def _hint_rows(self) -> list[Row]:
        on_enter = self._answer_on_enter()
        if on_enter and on_enter.words:
            return [Row(lead=(("› ", CHOSEN),), spans=(("no, and tell the model what you have typed", CHOSEN),))]
        if self._draft_came_first():
            return [_hint("your draft is a message; send or clear it to answer")]
        other_ways = []
        if self.question.takes_words:
            other_ways.append("type what to do instead")
        if self.question.editable:
            other_ways.append(f"Ctrl+G to edit {self.question.editable_name}")
        if not other_ways:
            return []
        return [_hint("or " + ", or ".join(other_ways))]

    def _answer_on_enter(self) -> Answer | None:
        """What Enter would answer now. The mark shows it."""
        if self._draft.began_at is None:
            return self.marked_answer
        if self._draft_came_first() or self._draft.text.startswith("/"):
            return None
        return read_answer(self._draft.text, self.question)

    def _draft_came_first(self) -> bool:
        began_at = self._draft.began_at
        return began_at is not None and not is_reply(began_at, self.shown_at)


def _hint(text: str) -> Row:
    return Row(lead=(("  ", ""),), spans=((text, "dim"),))
