"""The REPL's terminal, built on prompt-toolkit: the layout of the input and status lines, and when to redraw.

Above the input line are the "live" rows, which each frame redraws. Above those are the "sealed" rows, which are printed
once.
"""

import asyncio
import os
import signal
import sys
import termios
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from prompt_toolkit.application import Application, run_in_terminal
from prompt_toolkit.application.current import set_app
from prompt_toolkit.filters import Condition
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.input.typeahead import store_typeahead
from prompt_toolkit.input.vt100 import Vt100Input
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

from shortlog.frontends.repl import clipboard
from shortlog.frontends.repl.controller import Repl
from shortlog.frontends.repl.input_line import InputLine
from shortlog.frontends.repl.keys import key_bindings, learn_modified_enter
from shortlog.frontends.repl.opening import EarlyKeys
from shortlog.frontends.repl.screen import FramedOutput, Screen
from shortlog.frontends.repl.status import seconds_to_next_change, status_line
from shortlog.frontends.repl.tty import LOCAL_MODES, STDIN
from shortlog.frontends.repl.view import ScreenFrame

if TYPE_CHECKING:
    from shortlog.frontends.repl.vi_keys import ViKeys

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


class _Decorations(Processor):
    """Draws the suggested message in an empty input line, and a fake cursor.

    While there are live rows, the real cursor is hidden and parked at the first live row. A cell in reverse video then
    shows where the user is typing.
    """

    def __init__(self, suggestion: Callable[[], str], cursor_is_parked: Callable[[], bool]) -> None:
        self._suggestion = suggestion
        self._cursor_is_parked = cursor_is_parked

    def apply_transformation(self, line: TransformationInput) -> Transformation:
        fragments = line.fragments
        if not line.document.text:
            fragments = [("dim", self._suggestion())]
        if self._cursor_is_parked() and line.lineno == line.document.cursor_position_row:
            fragments = _with_cursor(fragments, line.document.cursor_position_col)
        return Transformation(fragments)


def _with_cursor(fragments: StyleAndTextTuples, column: int) -> StyleAndTextTuples:
    cell_past_the_end = ("", " ")
    cells = explode_text_fragments([*fragments, cell_past_the_end])
    _style, character, *_ = cells[column]
    cells[column] = ("reverse", character)
    return cells


def _line_prefix(line_number: int, wrap_count: int) -> StyleAndTextTuples:
    if line_number == 0 and wrap_count == 0:
        return [("class:prompt", "> ")]
    return [("", "  ")]


def _is_in_raw_mode() -> bool:
    local_modes = termios.tcgetattr(STDIN)[LOCAL_MODES]
    return not local_modes & termios.ICANON


class Terminal:
    sees_typing = True

    def __init__(self, repl: Repl, early_keys: EarlyKeys) -> None:
        self._repl = repl
        self._early_keys = early_keys
        self._line = InputLine(repl)
        self._timer: asyncio.TimerHandle | None = None
        self._drawn_at = 0.0
        self._live: list[str] = []  # the last frame's live rows
        # The (width, free rows) that `_live` was laid out for, or None if it must be laid out again.
        self._live_size: tuple[int, int] | None = None

        learn_modified_enter()
        output = FramedOutput.from_pty(sys.stdout, term=os.environ.get("TERM"))
        assert isinstance(output, FramedOutput)
        # Disable cursor position requests (CPR). If prompt-toolkit knew its row, it would fill the window below it.
        output.enable_cpr = False
        self._app: Application[None] = Application(
            self._layout(),
            Style.from_dict(_STYLE),
            erase_when_done=True,
            output=output,
            color_depth=ColorDepth.from_env(),
        )
        self._vi = self._vi_keys()
        self._app.key_bindings = key_bindings(repl, self._line, self._vi)
        self._app.ttimeoutlen = 0.03  # seconds to wait before taking Esc as a key, not an escape sequence
        self._app.max_render_postpone_time = None  # redraw at once; `refresh` limits the frame rate
        self._app.terminal_size_polling_interval = None  # no polling while idle; SIGWINCH reports a resize
        self._screen = Screen(self._app, output, self._frame)
        self._app.renderer = self._screen

    def _vi_keys(self) -> "ViKeys | None":
        if not self._repl.config.settings.vi_keys:
            return None
        from shortlog.frontends.repl.vi_keys import ViKeys

        return ViKeys(self._app, self._line.buffer, self._repl.view)

    def _layout(self) -> Layout:
        search = SearchToolbar(backward_search_prompt="search: ", ignore_case=True)
        masking = ConditionalProcessor(PasswordProcessor("•"), Condition(lambda: self._line.hidden))
        decorations = _Decorations(
            suggestion=lambda: self._repl.suggestion.text, cursor_is_parked=lambda: bool(self._screen.live)
        )
        control = BufferControl(
            self._line.buffer,
            input_processors=[masking, decorations],
            include_default_input_processors=False,
            preview_search=True,
            search_buffer_control=search.control,
        )
        line = Window(
            control, height=self._line_height, dont_extend_height=True, wrap_lines=True, get_line_prefix=_line_prefix
        )
        gap = Window(height=1)
        status = Window(FormattedTextControl(self._status_line), height=1)
        return Layout(HSplit([gap, line, search, CompletionsMenu(max_height=6), status]), focused_element=line)

    def _line_height(self) -> Dimension:
        """The input line may grow until, with the gap and the status line, it fills half of the window."""
        half = self._app.output.get_size().rows // 2
        return Dimension(max=max(1, half - 2))  # the gap and the status line take a row each

    def _status_line(self) -> StyleAndTextTuples:
        width = self._app.output.get_size().columns
        if self._vi is None:
            return status_line(self._repl, width)
        mode = f"  {self._vi.mode}"
        style = "dim" if self._vi.mode == "INSERT" else "bold"
        interrupt_keys = "Esc Esc" if self._vi.takes_escape else "Esc"
        return [(style, mode), *status_line(self._repl, width - len(mode), interrupt_keys)]

    # Frames

    def _frame(self, width: int, room: int) -> ScreenFrame:
        """The rows to draw above the input line, where `room` rows are free."""
        # `_draw` resets `_live_size`. If it still matches, prompt-toolkit is redrawing only for a change in the input
        # line, and the last frame's live rows can be reused.
        live_rows_are_current = self._live_size == (width, room)
        if live_rows_are_current:
            return ScreenFrame(sealed=[], live=self._live)
        self._drawn_at = time.monotonic()
        frame = self._repl.frame(width, room)
        self._live = frame.live
        self._live_size = (width, room)
        wait = seconds_to_next_change(self._repl)
        if wait is not None:
            self.refresh(wait)
        return frame

    def refresh(self, wait: float = 0.0) -> None:
        """Schedules a frame in `wait` seconds, unless one is due sooner. Frames are at least _FRAME_SECONDS apart."""
        due = max(time.monotonic() + wait, self._drawn_at + _FRAME_SECONDS)
        if self._timer:
            if self._timer.when() <= due:
                return
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_at(due, self._draw)

    def _draw(self) -> None:
        self._timer = None
        self._live_size = None
        self._app.invalidate()

    # What else the REPL asks of a terminal

    def bell(self) -> None:
        self._app.output.bell()

    def copy(self, text: str) -> None:
        self._app.output.write_raw(clipboard.copy(text))
        self._app.output.flush()

    @property
    def is_typing(self) -> bool:
        return bool(self.draft) or self._app.layout.is_searching or self._line.is_in_editor

    @property
    def draft(self) -> str:
        return self._line.buffer.text

    def put_back(self, text: str) -> None:
        self._line.put_back(text)

    async def edited(self, text: str) -> str:
        from shortlog import editor

        with set_app(self._app):
            return await run_in_terminal(partial(editor.edited, text), in_executor=True)

    def hide_typing(self, hidden: bool) -> None:
        self._line.hide(hidden)

    # Starting and ending

    async def run(self, started: Callable[[], None]) -> None:
        keyboard = self._app.input
        assert isinstance(keyboard, Vt100Input)
        asyncio.get_running_loop().add_signal_handler(signal.SIGCONT, self._restore_after_suspend)
        # Replay the keys that were typed while prompt-toolkit was loading.
        keyboard.vt100_parser.feed(self._early_keys.hand_over())
        store_typeahead(keyboard, keyboard.read_keys())
        await self._app.run_async(started, handle_sigint=False, set_exception_handler=False)

    def _restore_after_suspend(self) -> None:
        """On SIGCONT, restores raw mode and redraws.

        While the process was stopped, the user's shell reset the terminal's modes and wrote to the screen.
        """
        if self._app.is_running and not _is_in_raw_mode():
            # This context manager is deliberately never exited. On quitting, the application exits its own raw-mode
            # context, which restores the terminal's original modes.
            self._app.input.raw_mode().__enter__()
            self._screen.live = []
            self._screen.reset()
            self.refresh()

    def exit(self) -> None:
        if self._app.is_running and not self._app.is_done:
            self._app.exit()
