"""The REPL as the agent's user: what it is told goes on the screen, and what it is asked waits there for an answer."""

import asyncio
from collections.abc import Sequence
from typing import Protocol

from shortlog.frontends.repl.dialogs import Asking, Choosing
from shortlog.frontends.repl.view import View
from shortlog_core.events import Level
from shortlog_core.permissions.questions import Answer, Question
from shortlog_core.screen.blocks import Block, Note

_POLL_SECONDS = 0.005


class Device(Protocol):
    """What the REPL needs of a terminal, whether or not its cursor can be moved."""

    @property
    def draft(self) -> str:
        """What stands in the input line."""

    def refresh(self, wait: float = 0.0) -> None:
        """Draws a frame after `wait` seconds, or sooner."""

    def bell(self) -> None: ...

    def put_back(self, text: str) -> None:
        """Returns a message that was not sent to the input line."""

    def hide_typing(self, hidden: bool) -> None: ...

    def copy(self, text: str) -> None: ...

    def exit(self) -> None: ...


class ReplUser:
    terminal: Device  # set later, since a terminal is made from the REPL, and the REPL from this user
    present = True

    def __init__(self, view: View) -> None:
        self.view = view

    def tell(self, text: str, level: Level = "info") -> None:
        self.view.show(Note(text, level))
        self.terminal.refresh()

    async def show(self, *blocks: Block) -> None:
        """Prints the blocks a piece at a time. An interrupt leaves the rest out."""
        from shortlog_core.screen.pieces import pieces

        for piece in pieces(blocks):
            while self.view.behind:
                await asyncio.sleep(_POLL_SECONDS)
            self.view.show(*piece)
            self.view.seal()
            self.terminal.refresh()

    async def approve(self, question: Question) -> Answer:
        self.terminal.bell()
        dialog = Asking(question)
        self._set_dialog(dialog)
        try:
            return await dialog.answer
        finally:
            self._set_dialog(None)

    async def ask(self, title: str, options: Sequence[str], secret: bool = False) -> int | str | None:
        dialog = Choosing(title, options)
        self._set_dialog(dialog)
        self.terminal.hide_typing(secret)
        try:
            return await dialog.answer
        finally:
            self.terminal.hide_typing(hidden=False)
            self._set_dialog(None)

    def _set_dialog(self, dialog: Asking | Choosing | None) -> None:
        self.view.dialog = dialog
        self.terminal.refresh()
