"""The only code that writes frames to the terminal.

From top to bottom, a frame has newly sealed rows (printed once, to become scrollback), the live rows (redrawn as they
change), and prompt-toolkit's input and status lines. It is sent as one write, in synchronised output mode (DEC private
mode 2026).

The live rows are written here because prompt-toolkit would lay out every cell again at each key press. While there are
live rows, the cursor is hidden and "parked" at the first live row. Erasing from the cursor down then removes exactly
the rows that are to be redrawn, even after a resize has rewrapped them.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from prompt_toolkit.application import Application
from prompt_toolkit.data_structures import Point
from prompt_toolkit.layout import Layout
from prompt_toolkit.output.vt100 import Vt100_Output
from prompt_toolkit.renderer import Renderer

from shortlog.frontends.repl.view import ScreenFrame
from shortlog.screen.encoding import encodable
from shortlog_core.text import common_start

_BEGIN_SYNCHRONISED = "\x1b[?2026h"
_END_SYNCHRONISED = "\x1b[?2026l"


class FramedOutput(Vt100_Output):
    """Output that holds back all that is written during a frame, and sends it in one piece."""

    _depth = 0  # frames can nest

    @contextmanager
    def frame(self) -> Iterator[None]:
        if self._depth == 0:
            self.write_raw(_BEGIN_SYNCHRONISED)
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1
            if self._depth == 0:
                self.write_raw(_END_SYNCHRONISED)
                self.flush()

    # prompt-toolkit would write `?` for characters that the locale's encoding lacks. These two use our ASCII stand-ins.
    def write(self, data: str) -> None:
        super().write(encodable(data))

    def write_raw(self, data: str) -> None:
        super().write_raw(encodable(data))

    def erase_down(self) -> None:
        """Erases from the cursor, which must be in the first column, to the end of the screen.

        If the screen is erased from its top left corner, tmux first copies it to the scrollback. To avoid that, this
        erases the cursor's row, and then erases down from the second column.
        """
        self.erase_end_of_line()
        self.cursor_forward(1)
        super().erase_down()
        self.write_raw("\r")

    def write_rows(self, rows: list[str]) -> None:
        self.write_raw("".join(f"{row}\r\n" for row in rows))

    def go_down(self, rows: int) -> None:
        """Moves down with newlines, which scroll if needed: a window that has just shrunk may have no rows below."""
        self.write_raw("\n" * rows)

    def flush(self) -> None:
        if self._depth == 0:
            with suppress(OSError):  # the terminal has gone, and SIGHUP is about to end the program
                super().flush()


class Screen(Renderer):
    def __init__(
        self, app: Application[Any], output: FramedOutput, next_frame: Callable[[int, int], ScreenFrame]
    ) -> None:
        """`next_frame` is called with the terminal's width and the number of rows available for the live rows."""
        super().__init__(app.renderer.style, output)
        self.live: list[str] = []  # the live rows that are on screen now
        self._framed = output
        self._next_frame = next_frame
        self._input_cursor = Point(x=0, y=0)  # where prompt-toolkit believes the cursor is, relative to its first row
        self._input_height = 0

    def render(self, app: Application[Any], layout: Layout, is_done: bool = False) -> None:
        size = self.output.get_size()
        input_height = layout.container.preferred_height(size.columns, size.rows).preferred
        room = max(0, size.rows - input_height - 1)  # one row is spare, so the last sealed row stays visible
        sealed, live = self._next_frame(size.columns, room)
        if len(live) > room:
            live = live[len(live) - room :]  # the last `room` rows; `live[-room:]` would keep all if `room` is 0
        with self._framed.frame():
            self.output.hide_cursor()
            input_line_moves = bool(sealed) or len(live) != len(self.live)
            input_line_shrinks = input_height < self._input_height
            if input_line_moves or input_line_shrinks:
                self._rewrite(sealed, live)
            elif live:
                self._repaint_changed(live)
            self.live = live
            self._input_height = input_height
            super().render(app, layout, is_done)
            if self.last_rendered_screen:
                self._input_cursor = self.last_rendered_screen.get_cursor_position(layout.current_window)
            if live:
                self._park_cursor()

    def _rewrite(self, sealed: list[str], live: list[str]) -> None:
        """Erases the screen from the first live row that differs, and writes the new rows from there."""
        output = self._framed
        kept = common_start(self.live, live)  # the number of leading rows that are unchanged
        if sealed:  # rows that become sealed are always rewritten, since an unnoticed resize may have rewrapped them
            kept = 0
        output.go_down(kept)
        self.erase()
        output.write_rows(sealed)
        output.disable_autowrap()  # a live row must not wrap, even if the terminal measures it wider than we do
        output.write_rows(live[kept:])

    def _repaint_changed(self, live: list[str]) -> None:
        """Overwrites the live rows that differ, and leaves the cursor where prompt-toolkit expects it."""
        output = self._framed
        output.disable_autowrap()
        cursor_row = 0
        for number, row in enumerate(live):
            if row != self.live[number]:
                output.go_down(number - cursor_row)
                output.erase_end_of_line()
                output.write_raw(f"{row}\r")
                cursor_row = number
        output.go_down(len(live) - cursor_row + self._input_cursor.y)
        output.cursor_forward(self._input_cursor.x)

    def _park_cursor(self) -> None:
        """Hides the cursor at the start of the first live row."""
        self.output.hide_cursor()
        self.output.cursor_up(len(self.live) + self._input_cursor.y)
        self.output.write_raw("\r")

    def erase(self, leave_alternate_screen: bool = True) -> None:
        with self._framed.frame():
            if not self.live:
                super().erase(leave_alternate_screen)
                return
            # `super().erase` assumes that the cursor is in the input line, and would move it up. Here the cursor is
            # already parked at the first live row.
            self.live = []
            self.output.erase_down()
            self.output.reset_attributes()
            self.output.enable_autowrap()
            self.reset(leave_alternate_screen=leave_alternate_screen)
