"""The one writer to the terminal: sealed rows, then the live rows, then prompt-toolkit's input and status lines.

Each frame is a single write inside synchronised output. The live rows are written here and not by prompt-toolkit,
which lays out every cell at each key. While there are any, the cursor waits, hidden, at the first of them: however
the terminal rewraps them on a resize, erasing from the cursor down then removes exactly the live part.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from prompt_toolkit.application import Application
from prompt_toolkit.data_structures import Point
from prompt_toolkit.layout import Layout
from prompt_toolkit.output.vt100 import Vt100_Output
from prompt_toolkit.renderer import Renderer

from shortlog.screen.encoding import encodable
from shortlog_core.text import common_start

# Takes the width and the rows free for the live part. Returns new sealed rows, and the live rows.
Frame = Callable[[int, int], tuple[list[str], list[str]]]


class FramedOutput(Vt100_Output):
    _depth = 0

    @contextmanager
    def frame(self) -> Iterator[None]:
        self.write_raw("" if self._depth else "\x1b[?2026h")
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1
            self.write_raw("" if self._depth else "\x1b[?2026l")
            self.flush()

    # prompt-toolkit encodes what it writes by itself, with a `?` for all that the locale lacks.
    def write(self, data: str) -> None:
        super().write(encodable(data))

    def write_raw(self, data: str) -> None:
        super().write_raw(encodable(data))

    def erase_down(self) -> None:
        """From a row's start, in two steps: tmux copies a screen erased from its corner to the scrollback."""
        self.write_raw("\x1b[K\x1b[C\x1b[J\r")

    def flush(self) -> None:
        if not self._depth:
            try:
                super().flush()
            except OSError:  # the terminal has gone, and SIGHUP is about to end the program
                return


class Screen(Renderer):
    def __init__(self, app: Application[Any], output: FramedOutput, frame: Frame) -> None:
        super().__init__(app.renderer.style, output)
        self.live: list[str] = []
        self._framed = output
        self._frame = frame
        self._input_cursor = Point(0, 0)  # where prompt-toolkit believes the cursor is, from its first row
        self._height = 0

    def render(self, app: Application[Any], layout: Layout, is_done: bool = False) -> None:
        output, size = self._framed, self.output.get_size()
        height = layout.container.preferred_height(size.columns, size.rows).preferred
        room = max(0, size.rows - height - 1)  # the last printed row stays in sight
        sealed, live = self._frame(size.columns, room)
        live = live[-room:] if room else []
        with output.frame():
            output.hide_cursor()
            if sealed or len(live) != len(self.live) or height < self._height:
                # Rows that seal are always written anew: an unnoticed resize may have rewrapped them.
                kept = 0 if sealed else common_start(self.live, live)
                output.write_raw("\n" * kept)
                self.erase()
                output.write_raw("".join(f"{row}\r\n" for row in sealed))
                output.disable_autowrap()  # a live row must stay one row, however the terminal counts its cells
                output.write_raw("".join(f"{row}\r\n" for row in live[kept:]))
            elif live:
                self._repaint(live)
            self.live, self._height = live, height
            super().render(app, layout, is_done)
            if self.last_rendered_screen:
                self._input_cursor = self.last_rendered_screen.get_cursor_position(layout.current_window)
            if live:
                output.hide_cursor()
                output.cursor_up(len(live) + self._input_cursor.y)
                output.write_raw("\r")

    def _repaint(self, live: list[str]) -> None:
        """Goes down by newlines: a window that has just shrunk may have dropped the rows below the cursor."""
        output, at = self.output, 0
        output.disable_autowrap()
        for number, (old, new) in enumerate(zip(self.live, live, strict=True)):
            if old != new:
                output.write_raw("\n" * (number - at) + f"\x1b[K{new}\r")
                at = number
        output.write_raw("\n" * (len(live) - at + self._input_cursor.y))
        output.cursor_forward(self._input_cursor.x)

    def erase(self, leave_alternate_screen: bool = True) -> None:
        with self._framed.frame():
            if not self.live:
                super().erase(leave_alternate_screen)
                return
            self.live = []  # the cursor is at their first row already; prompt-toolkit would go up from the input line
            self.output.erase_down()
            self.output.reset_attributes()
            self.output.enable_autowrap()
            self.reset(leave_alternate_screen=leave_alternate_screen)
