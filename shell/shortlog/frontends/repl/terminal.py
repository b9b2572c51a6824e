"""The input line, its keys, and the status line, on prompt-toolkit."""

import asyncio
import os
import signal
import sys
import termios
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from prompt_toolkit.application import Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.completion import Completion
from prompt_toolkit.filters import Condition, has_completions, has_focus
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.history import FileHistory
from prompt_toolkit.input.ansi_escape_sequences import ANSI_SEQUENCES
from prompt_toolkit.input.typeahead import store_typeahead
from prompt_toolkit.input.vt100 import Vt100Input
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.layout import BufferControl, CompletionsMenu, FormattedTextControl, HSplit, Layout, Window
from prompt_toolkit.layout.dimension import Dimension
from prompt_toolkit.layout.processors import (
    ConditionalProcessor,
    PasswordProcessor,
    Processor,
    Transformation,
    TransformationInput,
)
from prompt_toolkit.layout.utils import explode_text_fragments
from prompt_toolkit.output import ColorDepth
from prompt_toolkit.styles import Style
from prompt_toolkit.widgets import SearchToolbar

from shortlog import disk
from shortlog.frontends.repl import clipboard, commands
from shortlog.frontends.repl.completion import Completions
from shortlog.frontends.repl.controller import Repl
from shortlog.frontends.repl.dialogs import Choosing
from shortlog.frontends.repl.opening import EarlyKeys
from shortlog.frontends.repl.screen import FramedOutput, Screen
from shortlog.frontends.repl.status import next_frame, status_line
from shortlog_core import limits
from shortlog_core.screen.pastes import Pastes
from shortlog_core.text import printable

_STYLE = {
    "prompt": "bold ansicyan",
    "completion-menu": "bg:default fg:default",
    "completion-menu.completion.current": "bg:default ansicyan bold noreverse",
    "completion-menu.meta.completion": "bg:default fg:default dim",
    "completion-menu.meta.completion.current": "bg:default fg:default",
    "scrollbar.background": "bg:default",
    "scrollbar.button": "bg:default",
}
_FRAME_SECONDS = 1 / 30
_LONGEST_IN_HISTORY = 20_000
# Enter with Shift, Alt or Ctrl, as kitty's protocol, xterm and Konsole spell it.
ANSI_SEQUENCES.update(
    {f"\x1b[{form.format(held)}": Keys.ControlJ for held in range(2, 9) for form in ("13;{}u", "27;{};13~", "13;{}~")}
    | {"\x1bOM": Keys.ControlJ, "\x1b[13u": Keys.ControlM}
)


class _History(FileHistory):
    def store_string(self, string: str) -> None:
        try:
            disk.private_folder(Path(os.fsdecode(self.filename)).parent)
            super().store_string(string)
        except OSError:  # the session reports a full disk; the message must still go out
            return


class _Decorations(Processor):
    """The suggestion in an empty line, and a drawn cursor while the real one waits above the live rows."""

    def __init__(self, suggestion: Callable[[], str], cursor_away: Callable[[], bool]) -> None:
        self._suggestion = suggestion
        self._cursor_away = cursor_away

    def apply_transformation(self, line: TransformationInput) -> Transformation:
        fragments: StyleAndTextTuples = line.fragments if line.document.text else [("dim", self._suggestion())]
        if self._cursor_away() and line.lineno == line.document.cursor_position_row:
            fragments = explode_text_fragments([*fragments, ("", " ")])
            at = line.document.cursor_position_col
            fragments[at] = ("reverse", fragments[at][1])
        return Transformation(fragments)


class Terminal:
    def __init__(self, repl: Repl, early: EarlyKeys) -> None:
        self._repl = repl
        self._early = early
        self._pastes = Pastes()
        self._draft_began = 0.0
        self._timer: asyncio.TimerHandle | None = None
        self._shown: tuple[int, int, list[str]] = (0, 0, [])
        self._stale = True
        self._hidden = False
        self._drawn_at = 0.0
        config = repl.config
        self._buffer = Buffer(
            history=_History(config.data / "history" / disk.project_key(config.root)),
            completer=Completions(repl.agent.context.mentionable, partial(commands.names, repl.agent)),
            complete_while_typing=Condition(lambda: not self._hidden),
            tempfile_suffix=".md",
            on_text_changed=self._text_changed,
        )
        output = FramedOutput.from_pty(sys.stdout, term=os.environ.get("TERM"))
        assert isinstance(output, FramedOutput)
        output.enable_cpr = False  # with the cursor's row known, prompt-toolkit would claim the rest of the window
        self._app: Application[None] = Application(
            self._layout(),
            Style.from_dict(_STYLE),
            key_bindings=self._keys(),
            erase_when_done=True,
            output=output,
            color_depth=ColorDepth.from_env(),
        )
        self._app.ttimeoutlen = 0.03  # how long a lone Esc waits to be sure it starts no sequence
        self._app.max_render_postpone_time = None
        self._app.terminal_size_polling_interval = None
        self._app.renderer = self._screen = Screen(self._app, output, self._frame)

    def _layout(self) -> Layout:
        search = SearchToolbar(backward_search_prompt="search: ", ignore_case=True)
        decorations = _Decorations(lambda: self._repl.suggestion, lambda: bool(self._screen.live))
        control = BufferControl(
            self._buffer,
            [ConditionalProcessor(PasswordProcessor("•"), Condition(lambda: self._hidden)), decorations],
            False,
            preview_search=True,
            search_buffer_control=search.control,
        )
        line = Window(
            control,
            height=lambda: Dimension(max=max(1, self._app.output.get_size().rows // 2 - 2)),
            dont_extend_height=True,
            wrap_lines=True,
            get_line_prefix=lambda number, wraps: "  " if number or wraps else [("class:prompt", "> ")],
        )
        status = Window(
            FormattedTextControl(lambda: status_line(self._repl, self._app.output.get_size().columns)), height=1
        )
        return Layout(HSplit([Window(height=1), line, search, CompletionsMenu(max_height=6), status]), line)

    def _frame(self, width: int, room: int) -> tuple[list[str], list[str]]:
        """A key's echo reuses the live rows as they are."""
        if not self._stale and self._shown[:2] == (width, room):
            return [], self._shown[2]
        self._stale, self._drawn_at = False, time.monotonic()
        sealed, live = self._repl.view.frame(width, room)
        self._shown = (width, room, live)
        if (wait := next_frame(self._repl)) is not None:
            self.refresh(wait)
        return sealed, live

    def refresh(self, wait: float = 0.0) -> None:
        """Draws a frame after `wait` seconds or sooner. Many requests make one frame."""
        due = max(time.monotonic() + wait, self._drawn_at + _FRAME_SECONDS)
        if self._timer is None or due < self._timer.when():
            if self._timer:
                self._timer.cancel()
            self._timer = asyncio.get_running_loop().call_at(due, self._draw)

    def _draw(self) -> None:
        self._timer, self._stale = None, True
        self._app.invalidate()

    def _text_changed(self, buffer: Buffer) -> None:
        self._repl.drop_suggestion(buffer.text)
        self._draft_began = (self._draft_began or time.monotonic()) if buffer.text else 0.0

    def bell(self) -> None:
        self._app.output.bell()

    def copy(self, text: str) -> None:
        self._app.output.write_raw(clipboard.copy(text))
        self._app.output.flush()

    @property
    def draft(self) -> str:
        return self._buffer.text

    def put_back(self, text: str) -> None:
        self._buffer.insert_text(self._pastes.fold(text) + ("\n" if self._buffer.text else ""))

    def hide_typing(self, hidden: bool) -> None:
        if self._hidden and not hidden:  # half a key must not come to light
            self._clear()
        self._hidden = hidden

    async def run(self, started: Callable[[], None]) -> None:
        keyboard = self._app.input
        assert isinstance(keyboard, Vt100Input)
        asyncio.get_running_loop().add_signal_handler(signal.SIGCONT, self._take_back)
        keyboard.vt100_parser.feed(self._early.hand_over())
        store_typeahead(keyboard, keyboard.read_keys())
        await self._app.run_async(started, handle_sigint=False)

    def _take_back(self) -> None:
        """After a stop from outside, the user's shell has put its own modes on the terminal and written to it."""
        if self._app.is_running and termios.tcgetattr(0)[3] & termios.ICANON:
            self._app.input.raw_mode().__enter__()  # the one that the application entered restores the modes
            self._screen.live = []
            self._screen.reset()
            self.refresh()

    def exit(self) -> None:
        if self._app.is_running and not self._app.is_done:
            self._app.exit()

    def _submit(self) -> None:
        buffer = self._buffer
        if buffer.complete_state and (completion := self._completion_for_enter()):
            buffer.apply_completion(completion)
            if completion.text.startswith("@"):
                buffer.insert_text(" ")
                return
        if buffer.document.text_before_cursor.endswith("\\"):
            buffer.delete_before_cursor()
            buffer.insert_text("\n")
            return
        typed, text = buffer.text.strip(), self._pastes.unfold(buffer.text).strip()
        kept = 0 < len(text) <= _LONGEST_IN_HISTORY and not isinstance(self._repl.view.dialog, Choosing)
        if self._repl.submit(typed, text, self._draft_began):
            if kept and buffer.history.get_strings()[-1:] != [text]:
                buffer.history.append_string(text)
            self._clear()

    def _clear(self) -> None:
        self._buffer.reset()
        self._draft_began = 0.0

    def _completion_for_enter(self) -> Completion | None:
        """Enter finishes a command's name. It takes a path only if one was picked, since `@word` may be just text."""
        state = self._buffer.complete_state
        if state is None or state.current_completion or not state.completions:
            return state.current_completion if state else None
        names = [completion.text for completion in state.completions]
        return state.completions[0] if len(names) == 1 and names[0].startswith("/") and self.draft != "/" else None

    def _complete(self) -> None:
        buffer, state = self._buffer, self._buffer.complete_state
        if not buffer.text and self._repl.suggestion:
            buffer.insert_text(self._repl.suggestion)
        elif state and state.completions:
            completion = state.current_completion or state.completions[0]
            buffer.apply_completion(completion)
            buffer.insert_text("" if completion.text.endswith("/") else " ")
        else:
            buffer.start_completion(select_first=True)

    def _paste(self, text: str) -> None:
        if len(text) > limits.MESSAGE_CHARS:
            self._repl.user.tell(
                f"That paste is over {limits.size(limits.MESSAGE_CHARS)}. Save it to a file instead.", "error"
            )
        else:
            self._app.current_buffer.insert_text(
                self._pastes.fold(printable(text.replace("\r\n", "\n").replace("\r", "\n")))
            )

    def _control_c(self) -> None:
        if not self._repl.interrupt() and self._buffer.text:
            self._clear()
        elif not self._buffer.text:
            self._repl.maybe_quit()

    def _edit(self) -> None:
        self._buffer.text = self._pastes.unfold(self._buffer.text)
        self._buffer.open_in_editor().add_done_callback(lambda _: self.refresh())

    def _keys(self) -> KeyBindings:
        keys, repl, buffer = KeyBindings(), self._repl, self._buffer
        typing = has_focus(buffer)

        def bind(
            *sequence: str, to: Callable[[], object], when: Callable[[], bool] = lambda: True, eager: bool = False
        ) -> None:
            def handler(_: KeyPressEvent) -> None:
                to()

            keys.add(*sequence, filter=typing & Condition(when), eager=eager)(handler)

        def choosing() -> bool:
            return isinstance(repl.view.dialog, Choosing)

        def lone_escape() -> bool:  # Alt+Enter is Esc with Enter right behind it
            return not self._app.key_processor.input_queue

        bind("enter", to=self._submit)
        bind("c-j", to=lambda: buffer.insert_text("\n"))
        bind("escape", "enter", to=lambda: buffer.insert_text("\n"))
        bind("tab", to=self._complete)
        bind("s-tab", to=repl.agent.permissions.next_mode)
        bind("c-o", to=repl.switch_view)
        bind("c-c", to=self._control_c)
        bind(
            "escape",
            to=lambda: buffer.cancel_completion() if has_completions() else repl.interrupt(),
            when=lone_escape,
            eager=True,
        )
        bind("c-d", to=self.exit, when=lambda: not buffer.text)
        bind("c-g", to=self._edit)
        bind("c-x", "c-e", to=self._edit)
        bind("c-z", to=lambda: self._app.suspend_to_background())
        bind("c-l", to=self.refresh)  # prompt-toolkit's own would clear the screen
        bind("c-b", to=lambda: None if repl.agent.jobs.move_to_background() else buffer.cursor_left())
        bind("up", to=repl.take_back, when=lambda: bool(repl.view.queued) and not buffer.text)
        bind("up", to=lambda: repl.move_choice(-1), when=choosing)
        bind("down", to=lambda: repl.move_choice(1), when=choosing)
        keys.add(Keys.BracketedPaste)(lambda event: self._paste(event.data))
        return keys
