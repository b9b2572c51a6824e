"""What is on the screen: the transcript, and below it what the turn is doing and what the user is being asked."""

import os
import time
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from shortlog.frontends.repl.dialogs import Asking, Choosing
from shortlog_core import events as ev
from shortlog_core.screen import checklist
from shortlog_core.screen.blocks import Block, Divider
from shortlog_core.screen.transcript import Transcript
from shortlog_core.session.batch import Batch
from shortlog_core.session.headers import header
from shortlog_core.session.history import History
from shortlog_core.text import count, one_line

if TYPE_CHECKING:
    from shortlog.screen.render import Painter

_TODO_STYLES = {"pending": "", "in_progress": "bold cyan", "completed": "dim"}
_MESSAGES_REPLAYED = 40  # on resuming
_BLOCKS_IN_A_FRAME = 100  # more wait for the next frame, so that keys are never held up for long


class ScreenFrame(NamedTuple):
    sealed: list[str]  # new rows, to print for good
    live: list[str]  # the rows below them, which the next frame replaces


class View:
    def __init__(self, root: str, compact: bool) -> None:
        self.transcript = Transcript(root, compact)
        self.dialog: Asking | Choosing | None = None
        self.queued: list[str] = []
        self.doing = ""  # for the status line
        self.doing_since = 0.0
        self._root = root
        self._begun_calls: set[str] = set()  # the ids of those in the running batch
        self._own_output: tuple[str, ...] = ()  # the last lines of a running `!command`
        self._unprinted: list[Block] = []  # sealed, and waiting for a frame
        self._last_printed: type[Block] | None = None

    @cached_property
    def _painter(self) -> "Painter":
        from shortlog.screen.render import Painter

        return Painter(colour=os.environ.get("TERM") != "dumb")

    # What comes in

    def apply(self, event: ev.Event, history: History) -> None:
        self.transcript.apply(event, time.monotonic())
        if isinstance(event, ev.Activity):
            self._note_activity(event, history.running)
        elif isinstance(event, ev.BatchEnded | ev.UserCommand):
            self._begun_calls = set()
            self._own_output = ()

    def _note_activity(self, activity: ev.Activity, running: Batch | None) -> None:
        if not activity.call_id:
            if _without_count(activity.text) != _without_count(self.doing):
                self.doing_since = time.monotonic()
            self.doing = activity.text
        elif running is None:
            self._own_output = activity.lines
        elif activity.call_id not in self._begun_calls:
            self._begun_calls.add(activity.call_id)
            under_way = tuple(step for step in running.steps if step.call.id in self._begun_calls and not step.result)
            self.start_doing(header([Batch(under_way, root=self._root)]))

    def start_doing(self, what: str) -> None:
        self.doing = what
        self.doing_since = time.monotonic()

    def show(self, *blocks: Block) -> None:
        for block in blocks:
            self.transcript.show(block, time.monotonic())

    def seal(self) -> None:
        """Stops waiting for labels: all that has ended is printed with the next frame."""
        self._unprinted += self.transcript.seal(time.monotonic(), force=True)

    def switch(self, history: History) -> None:
        """Shows the current turn again in the other view, from stored events and labels."""
        compact = not self.transcript.compact
        title = "compact view" if compact else "full view"
        self._replay(title, history.current_turn(), history, compact)

    def resume(self, session_id: str, history: History) -> None:
        events, earlier_batches = history.recent(_MESSAGES_REPLAYED)
        title = f"session {session_id}"
        if earlier_batches:
            title += f" · {count(earlier_batches, 'earlier batch', 'earlier batches')} in /log"
        self._replay(title, events, history, self.transcript.compact)

    def _replay(self, title: str, events: list[ev.Stored], history: History, compact: bool) -> None:
        self.seal()
        self._unprinted.append(Divider(title))
        self.transcript = Transcript.replay(events, history.labels, self._root, compact, time.monotonic())

    # Frames

    @property
    def behind(self) -> bool:
        """Whether sealed blocks are waiting for another frame."""
        return bool(self._unprinted)

    def frame(self, history: History, width: int, room: int) -> ScreenFrame:
        """The next frame, for a screen with `room` rows free for the live part."""
        self._unprinted += self.transcript.seal(time.monotonic())
        if self._is_empty(history):  # so the first frame need not load the painter
            return ScreenFrame(sealed=[], live=[])
        footer = self._footer(history, width, room)
        sealed = self._print(width)
        if self.behind:
            return ScreenFrame(sealed, live=[])
        fitted = self._fit_transcript(width, room - len(footer))
        if self.dialog and self.dialog.shown_at is None and not self.behind:
            self.dialog.shown_at = time.monotonic()
        return ScreenFrame(sealed + fitted.sealed, fitted.live + footer)

    def _is_empty(self, history: History) -> bool:
        has_footer = self.dialog or self.queued or history.todos or self._own_output
        return not (self._unprinted or has_footer or self.transcript.live())

    def _print(self, width: int) -> list[str]:
        """Takes as many sealed blocks as a frame may have, and returns their rows."""
        blocks = self._unprinted[:_BLOCKS_IN_A_FRAME]
        del self._unprinted[:_BLOCKS_IN_A_FRAME]
        rows = self._painter.paint(blocks, width, self._last_printed)
        if blocks:
            self._last_printed = type(blocks[-1])
        return rows

    def _fit_transcript(self, width: int, room: int) -> ScreenFrame:
        """The transcript's live rows. If they are too many, its batches are folded, and then sealed early."""
        sealed: list[str] = []
        live = self._live_rows(width, folded=False)
        if len(live) > room:
            live = self._live_rows(width, folded=True)
        while len(live) > room and self.transcript.waiting and not self.behind:
            self._unprinted += self.transcript.seal_first()
            self._unprinted += self.transcript.seal(time.monotonic())
            sealed += self._print(width)
            live = self._live_rows(width, folded=True)
        return ScreenFrame(sealed, live)

    def _live_rows(self, width: int, *, folded: bool) -> list[str]:
        return self._painter.paint(self.transcript.live(folded), width, self._last_printed)

    def _footer(self, history: History, width: int, room: int) -> list[str]:
        """The live rows below the transcript."""
        painter = self._painter
        rows = [painter.line(width, (f"  │ {line}", "dim")) for line in self._own_output if line]
        if not self.dialog:
            rows += self._checklist_rows(history.todos, width)
        rows += [painter.line(width, (f"queued: {one_line(text)}", "dim italic")) for text in self.queued]
        if isinstance(self.dialog, Choosing):
            rows += self.dialog.rows(painter, width, room, by_model=history.in_turn)
        elif isinstance(self.dialog, Asking):
            rows += self._question_rows(self.dialog, width, room)
        return rows

    def _checklist_rows(self, todos: tuple[ev.Todo, ...], width: int) -> list[str]:
        rows = [
            self._painter.line(width, (f"  {todo.content}", _TODO_STYLES[todo.status]))
            for todo in checklist.rows(todos)
        ]
        if rows:
            rows.insert(0, "")
        return rows

    def _question_rows(self, asking: Asking, width: int, room: int) -> list[str]:
        """The question under its preview. A preview that is too tall is printed, so the user can scroll through it."""
        question = asking.rows(self._painter, width)
        if not asking.preview_printed:
            preview = self._painter.paint([asking.question.preview], width)
            if len(preview) + len(question) <= room:
                return preview + question
            asking.preview_printed = True
            self.show(asking.question.preview)
            self.seal()
        return ["", *question]


def _without_count(doing: str) -> str:
    """`Writing a.py` for `Writing a.py, 4 kB`."""
    return doing.partition(",")[0]
