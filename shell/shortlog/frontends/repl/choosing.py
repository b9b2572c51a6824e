"""An open list of options, such as the sessions that /resume offers."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING

from shortlog_core.screen.filtering import Filtered, filtered, unfiltered
from shortlog_core.screen.routing import EnteredLine, is_typed_for_list
from shortlog_core.screen.rows import CHOSEN, Row
from shortlog_core.text import one_line

if TYPE_CHECKING:
    from shortlog.screen.render import Painter

_MOST_OPTIONS_SHOWN = 10
_MARKED_OPTION_ROWS = 3


class Choosing:
    """A list to choose from. The answer is an option's index, other text that was typed, or None if it is dismissed."""

    def __init__(
        self, title: str, options: Sequence[str], *, asked_at: float | None, secret: bool, takes_text: bool
    ) -> None:
        """`asked_at` is when the command began that opens the list, such as /resume, or None if the model opens it."""
        self.asked_at = asked_at
        self.by_model = asked_at is None
        self.draft_is_a_message = False  # it was begun before the list could be answered
        self.answer: asyncio.Future[int | str | None] = asyncio.Future()
        self.shown_at: float | None = None  # when it was first drawn
        self._title = title
        self._options = options
        self._secret = secret
        self._takes_text = takes_text
        self._typed = ""
        self._shown = unfiltered(options, typed="")

    def follow(self, draft: EnteredLine) -> None:
        """Narrows the list to what is being typed. A secret, or an answer to the model, is no search."""
        self.draft_is_a_message = self._came_first(draft)
        self._typed = "" if self.draft_is_a_message else draft.text
        if self.by_model or self._secret:
            self._show(unfiltered(self._options, self._typed))
        else:
            self._show(filtered(self._options, self._typed))

    def _came_first(self, draft: EnteredLine) -> bool:
        if draft.began_at is None:
            return False
        return not is_typed_for_list(draft.began_at, self.asked_at, self.shown_at)

    def _show(self, shown: Filtered) -> None:
        self._shown = shown if self._takes_text else shown.options_only()

    def move(self, by: int) -> None:
        self._shown = self._shown.moved(by)

    def dismiss(self) -> None:
        if not self.answer.done():
            self.answer.set_result(None)

    def submit(self, text: str) -> bool:
        """Answers with the marked row. Returns False if the text is no answer."""
        shown = self._shown
        if text != self._typed:  # a dumb terminal gives whole lines, so the user has seen no matches to choose among
            shown = unfiltered(self._options, text)
        if not shown.rows:
            return False
        row = shown.rows[shown.marked]
        if isinstance(row, str) and not self._takes_text:
            return False
        if not self.answer.done():
            self.answer.set_result(row)
        return True

    def rows(self, painter: Painter, width: int, room: int) -> list[str]:
        """The list's rows, scrolled to fit in `room` rows."""
        title_style = "bold yellow" if self.by_model else "bold"
        rows = ["", *painter.wrapped(width, (self._title, title_style))]
        if not self._options:
            return rows
        if not self._shown.rows:
            return [*rows, painter.line(width, ("  Nothing matches · Esc cancels", "dim"))]
        marked_rows = self._marked_rows(painter, width)
        room_for_others = room - len(rows) - len(marked_rows) - 1  # the hint takes a row
        places = self._visible_places(most=min(_MOST_OPTIONS_SHOWN, 1 + max(0, room_for_others)))
        for place in places:
            if place == self._shown.marked:
                rows += marked_rows
            else:
                number, text = self._columns(place)
                rows.append(painter.line(width, (f"  {number}", "dim"), (text, "")))
        rows.append(painter.line(width, (f"  {self._hint(len(places))}", "dim")))
        return rows

    def plain_rows(self, painter: Painter, width: int) -> list[str]:
        """The whole list, for a dumb terminal, which can neither scroll nor filter it."""
        rows = ["", *painter.wrapped(width, (self._title, ""))]
        for index, option in enumerate(self._options):
            mark = "›" if index == 0 else " "
            rows += painter.wrapped(width, (f"{mark} {index + 1}. {option}", ""))
        return rows

    def _marked_rows(self, painter: Painter, width: int) -> list[str]:
        """The marked row is wrapped, so that a long option can be read before it is taken."""
        number, text = self._columns(self._shown.marked)
        if self.draft_is_a_message:  # Enter would not take the row
            return [painter.line(width, (f"  {number}", "dim"), (text, ""))]
        row = Row(lead=((f"› {number}", CHOSEN),), spans=((text, CHOSEN),))
        return painter.paint([row], width)[:_MARKED_OPTION_ROWS]

    def _columns(self, place: int) -> tuple[str, str]:
        """A row's number and its text."""
        row = self._shown.rows[place]
        digits = len(str(len(self._options)))
        if isinstance(row, int):
            return f"{row + 1:>{digits}}. ", self._options[row]
        blank = " " * (digits + len(". "))
        if self._secret or self.by_model:
            return blank, "what you have typed"
        return blank, f'"{one_line(row, limit=40)}", as typed'

    def _visible_places(self, most: int) -> range:
        """The rows to show, scrolled so that the marked one is among them."""
        first = max(0, self._shown.marked - most + 1)
        return range(first, min(first + most, len(self._shown.rows)))

    def _hint(self, visible: int) -> str:
        if self.draft_is_a_message:
            hint = "your draft is a message; clear it to choose, or send it"
        elif self.by_model:
            hint = "↑ ↓ and Enter, or type a number or your own answer"
        elif self._secret:
            hint = "Enter chooses · Esc cancels"
        else:
            hint = "type to filter · ↑ ↓ and Enter · Esc cancels"
        hidden = len(self._shown.rows) - visible
        return f"{hidden} more · {hint}" if hidden else hint
