"""The REPL's implementation of the agent's `User` protocol: it shows the agent's remarks and asks its questions."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

from shortlog.frontends.repl.asking import Asking
from shortlog.frontends.repl.choosing import Choosing
from shortlog.frontends.repl.view import View
from shortlog_core.events import Level
from shortlog_core.permissions.questions import Answer, Question
from shortlog_core.screen.blocks import Block, Note

_POLL_SECONDS = 0.005


class Device(Protocol):
    """What the REPL needs from a terminal. Both `Terminal` and `DumbTerminal` (for TERM=dumb) implement it."""

    sees_typing: bool  # False if it learns of a line only when Enter is pressed

    @property
    def is_typing(self) -> bool:
        """Whether the user is writing a message: in the input line, in its history search or in their editor."""

    @property
    def draft(self) -> str:
        """The text that is in the input line now."""

    def refresh(self, wait: float = 0.0) -> None:
        """Draws a frame after `wait` seconds, or sooner."""

    def bell(self) -> None: ...

    def put_back(self, text: str) -> None:
        """Puts an unsent message back into the input line."""

    def hide_typing(self, hidden: bool) -> None: ...

    def copy(self, text: str) -> None: ...

    async def edited(self, text: str) -> str:
        """Hands the terminal to the user's editor. Raises UserError if that fails."""

    def exit(self) -> None: ...


class ReplUser:
    # Assigned after construction, because of a cycle: the terminal needs the REPL, and the REPL needs this object.
    terminal: Device
    is_models_work: Callable[[], bool]  # whether the running task belongs to a turn, and not to a slash command
    present = True  # someone is there to answer questions

    def __init__(self, view: View) -> None:
        self.view = view
        self.copyable = ""  # the summary, if it was shown after the model's last answer
        self.command_began_at = 0.0  # when the latest slash command began to run
        self._dialogs: list[Asking | Choosing] = []  # all that are open, with the one on the screen first

    def tell(self, text: str, level: Level = "info") -> None:
        self.view.show(Note(text, level))
        self.terminal.refresh()

    async def show(self, *blocks: Block) -> None:
        """Prints long output a piece at a time, so that the user can interrupt it."""
        from shortlog_core.screen.pieces import pieces

        for piece in pieces(blocks):
            while self.view.has_unprinted:  # wait until the previous piece has been printed
                await asyncio.sleep(_POLL_SECONDS)
            self.view.show(*piece)
            self.view.seal()  # marks the piece as final, to be printed in the next frame
            self.terminal.refresh()

    async def approve(self, question: Question) -> Answer:
        self.terminal.bell()
        dialog = Asking(question)
        with self._opened(dialog):
            return await dialog.answer

    async def ask(self, title: str, options: Sequence[str], secret: bool = False) -> int | str | None:
        """Returns the index of the chosen option, other text that the user typed, or None if the list is dismissed."""
        return await self._choose(title, options, secret=secret, takes_text=True)

    async def pick(self, title: str, options: Sequence[str]) -> int | None:
        """Like `ask`, for a question to which other text is no answer."""
        answer = await self._choose(title, options, secret=False, takes_text=False)
        assert not isinstance(answer, str)
        return answer

    async def _choose(self, title: str, options: Sequence[str], *, secret: bool, takes_text: bool) -> int | str | None:
        asked_at = None if self.is_models_work() else self.command_began_at
        dialog = Choosing(title, options, asked_at=asked_at, secret=secret, takes_text=takes_text)
        self.terminal.hide_typing(secret)
        try:
            with self._opened(dialog):
                return await dialog.answer
        finally:
            self.terminal.hide_typing(hidden=False)

    @contextmanager
    def _opened(self, dialog: Asking | Choosing) -> Iterator[None]:
        """A list that the user opens during a turn goes in front. The turn's question waits until it is closed."""
        if isinstance(dialog, Choosing) and not dialog.by_model:
            self._dialogs.insert(0, dialog)
        else:
            self._dialogs.append(dialog)
        self._show_first_dialog()
        try:
            yield
        finally:
            self._dialogs.remove(dialog)
            self._show_first_dialog()

    def _show_first_dialog(self) -> None:
        self.view.show_dialog(self._dialogs[0] if self._dialogs else None)
        self.terminal.refresh()
