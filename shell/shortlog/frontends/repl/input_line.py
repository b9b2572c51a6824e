"""The line that the user types in: its history, pastes and completions, and what Enter does."""

import asyncio
import os
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from prompt_toolkit.application import get_app
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.completion import Completion
from prompt_toolkit.filters import Condition
from prompt_toolkit.history import FileHistory

from shortlog import disk
from shortlog.frontends.repl import commands
from shortlog.frontends.repl.choosing import Choosing
from shortlog.frontends.repl.completion import Completions
from shortlog.frontends.repl.controller import Repl
from shortlog_core import limits
from shortlog_core.errors import UserError
from shortlog_core.screen.pastes import Pastes
from shortlog_core.screen.routing import EnteredLine
from shortlog_core.text import printable

_LONGEST_IN_HISTORY = 20_000  # characters


class _History(FileHistory):
    def store_string(self, string: str) -> None:
        # A full disk must not keep the message from being sent. Saving the session reports that error anyway.
        with suppress(OSError):
            disk.private_folder(Path(os.fsdecode(self.filename)).parent)
            super().store_string(string)


class InputLine:
    def __init__(self, repl: Repl) -> None:
        self._repl = repl
        self._pastes = Pastes()
        self._began_at: float | None = None  # when the first key of the present text was pressed
        self._editing: asyncio.Task[None] | None = None
        self.hidden = False  # a secret is being typed
        config = repl.config
        self.buffer = Buffer(
            history=_History(config.data / "history" / disk.project_key(config.root)),
            completer=Completions(repl.agent.context.mentionable, partial(commands.descriptions, repl.agent)),
            complete_while_typing=Condition(lambda: not self.hidden),
            tempfile_suffix=".md",
            on_text_changed=self._text_changed,
        )

    def _text_changed(self, buffer: Buffer) -> None:
        self._repl.suggestion.drop(draft=buffer.text)
        if not buffer.text:
            self._began_at = None
        elif self._began_at is None:
            self._began_at = time.monotonic()
        self._tell_the_dialog()

    def _tell_the_dialog(self) -> None:
        view = self._repl.view
        view.follow(self._as_entered())
        if view.dialog:
            self._repl.user.terminal.refresh()

    def _as_entered(self) -> EnteredLine:
        typed = self.buffer.text
        text = self._pastes.unfold(typed)
        return EnteredLine(typed.strip(), text.strip(), self._began_at, self._pastes.images_in(typed))

    def clear(self) -> None:
        self.buffer.reset()
        get_app().vi_state.reset()  # with vi keys, each line starts in insert mode
        self._began_at = None
        self._tell_the_dialog()

    def hide(self, hidden: bool) -> None:
        if self.hidden and not hidden:  # a half-typed API key must not become visible
            self.clear()
        self.hidden = hidden

    def new_line(self) -> None:
        self.buffer.insert_text("\n")

    def put_back(self, text: str) -> None:
        """Inserts a message that was not sent, so that the user can edit it."""
        folded = self._pastes.fold(text)  # a long text becomes a placeholder
        if self.buffer.text:
            folded += "\n"
        self.buffer.insert_text(folded)

    def paste(self, text: str, into: Buffer) -> None:
        """Inserts a paste into the focused buffer, which is this line's or the history search's."""
        if len(text) > limits.MESSAGE_CHARS:
            limit = limits.size(limits.MESSAGE_CHARS)
            self._repl.user.tell(f"That paste is over {limit}. Save it to a file instead.", "error")
            return
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        into.insert_text(self._pastes.fold(printable(text)))  # a long paste becomes a placeholder

    def paste_image(self) -> None:
        """Handles Ctrl+V. It holds up the keys that follow, so that a quick Enter cannot overtake the image."""
        from shortlog.frontends.repl.clipboard_image import read_image

        if self._repl.view.dialog:
            self._repl.user.tell("An image can go with a message, but not with an answer.", "warning")
            return
        try:
            self.buffer.insert_text(self._pastes.add_image(read_image()))
        except UserError as error:
            self._repl.user.tell(str(error), "warning")

    def open_in_editor(self) -> asyncio.Task[None]:
        self.buffer.text = self._pastes.unfold(self.buffer.text)
        self._editing = self.buffer.open_in_editor()
        return self._editing

    @property
    def is_in_editor(self) -> bool:
        return self._editing is not None and not self._editing.done()

    def complete(self) -> None:
        """Handles Tab: accepts the suggested message or a completion, or else opens the list of completions."""
        buffer = self.buffer
        menu = buffer.complete_state
        if not buffer.text and self._repl.suggestion.text:
            buffer.insert_text(self._repl.suggestion.text)
        elif menu and menu.completions:
            completion = menu.current_completion or menu.completions[0]
            buffer.apply_completion(completion)
            is_folder = completion.text.endswith("/")
            if is_folder:
                buffer.insert_text("")  # inserts nothing, but restarts completion, to list the folder's contents
            else:
                buffer.insert_text(" ")
        else:
            buffer.start_completion(select_first=True)

    def enter(self) -> None:
        """Handles Enter: sends the line, unless Enter accepts an `@path` completion or follows a backslash."""
        buffer = self.buffer
        if completion := self._completion_for_enter():
            buffer.apply_completion(completion)
            if completion.text.startswith("@"):
                buffer.insert_text(" ")
                return
        if buffer.document.text_before_cursor.endswith("\\"):
            buffer.delete_before_cursor()
            self.new_line()
        else:
            self._submit()

    def _completion_for_enter(self) -> Completion | None:
        """The completion that Enter accepts: the selected one, or else the only matching slash command.

        A lone matching path is not accepted unless it is selected, since `@word` may be ordinary text.
        """
        menu = self.buffer.complete_state
        if menu is None:
            return None
        if menu.current_completion:
            return menu.current_completion
        if len(menu.completions) != 1:
            return None
        if self.buffer.text == "/":  # no part of a command's name has been typed
            return None
        only = menu.completions[0]
        return only if only.text.startswith("/") else None

    def _submit(self) -> None:
        line = self._as_entered()
        if not line.text and get_app().key_processor.input_queue:
            # More keys came with this Enter, so it is a line break in a paste that the terminal has not marked as one.
            line = line._replace(began_at=time.monotonic())
        # An answer to a dialog may be an API key, so it is kept out of the history.
        answers_dialog = isinstance(self._repl.view.dialog, Choosing)
        accepted = self._repl.submit(line)
        if not accepted:  # the text stays in the input line, to be corrected
            return
        if not answers_dialog:
            self._remember(line.text)
        self.clear()

    def _remember(self, text: str) -> None:
        history = self.buffer.history
        earlier = history.get_strings()
        is_repeat = bool(earlier) and earlier[-1] == text
        if text and len(text) <= _LONGEST_IN_HISTORY and not is_repeat:
            history.append_string(text)
