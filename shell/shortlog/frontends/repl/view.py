"""What is on the screen: the transcript, and below it what the turn is doing and what the user is being asked.

"Sealed" rows are final, and are printed once. The "live" rows below them may still change, and are redrawn.
"""

import os
import time
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from shortlog.frontends.repl.asking import Asking
from shortlog.frontends.repl.choosing import Choosing
from shortlog_core import events as ev
from shortlog_core.permissions.questions import Question
from shortlog_core.screen import checklist
from shortlog_core.screen.blocks import Block, Divider, Preview
from shortlog_core.screen.routing import EnteredLine
from shortlog_core.screen.rows import Row
from shortlog_core.screen.transcript import Transcript
from shortlog_core.session.batch import Batch
from shortlog_core.session.headers import header
from shortlog_core.session.history import History
from shortlog_core.text import count, one_line

if TYPE_CHECKING:
    from shortlog.screen.render import Painter

_TODO_STYLES = {"pending": "", "in_progress": "bold cyan", "completed": "dim"}
_MESSAGES_REPLAYED = 40  # how many of a resumed session's last messages are printed again
_BLOCKS_IN_A_FRAME = 100  # further blocks wait for the next frame, so that key presses are not held up for long


class ScreenFrame(NamedTuple):
    sealed: list[str]  # new rows, to print permanently
    live: list[str]  # the rows below them, which the next frame replaces


class View:
    def __init__(self, root: str, compact: bool) -> None:
        self.transcript = Transcript(root, compact)
        self.dialog: Asking | Choosing | None = None
        self._draft = EnteredLine(typed="", text="")  # what is in the input line
        self.queued: list[str] = []  # messages and commands that wait to be sent
        self.doing = ""  # the current activity, for the status line
        self.doing_since = 0.0
        self._root = root
        self._is_dumb = os.environ.get("TERM") == "dumb"
        self._begun_calls: set[str] = set()  # the ids of the running batch's calls that have started
        self._shell_output: tuple[str, ...] = ()  # the last lines of a running `!command`
        self._unprinted: list[Block] = []  # sealed, and waiting for a frame
        self._last_printed: type[Block] | None = None  # decides whether a blank line goes above the next block

    @cached_property
    def _painter(self) -> "Painter":
        from shortlog.screen.render import Painter

        return Painter(colour=not self._is_dumb)

    # What comes in

    def apply(self, event: ev.Event, history: History) -> None:
        self.transcript.apply(event, time.monotonic())
        if isinstance(event, ev.Activity):
            self._note_activity(event, history.running)
        elif isinstance(event, ev.BatchEnded | ev.UserCommand):
            self._begun_calls = set()
            self._shell_output = ()

    def _note_activity(self, activity: ev.Activity, running: Batch | None) -> None:
        if not activity.call_id:  # not about a tool call, but about the turn, such as waiting for the model
            if _without_size(activity.text) != _without_size(self.doing):
                self.doing_since = time.monotonic()
            self.doing = activity.text
        elif running is None:  # output outside any batch comes from the user's `!command`
            self._shell_output = activity.lines
        elif activity.call_id not in self._begun_calls:  # a call has just started
            self._begun_calls.add(activity.call_id)
            under_way = tuple(step for step in running.steps if step.call.id in self._begun_calls and not step.result)
            # A temporary batch of only the calls that are under way, so that its header describes just those calls.
            self.start_doing(header([Batch(under_way, root=self._root)]))

    def start_doing(self, what: str, quiet_for: float = 0.0) -> None:
        """The status line shows it after `quiet_for` seconds."""
        self.doing = what
        self.doing_since = time.monotonic() + quiet_for

    def show(self, *blocks: Block) -> None:
        for block in blocks:
            self.transcript.show(block, time.monotonic())

    def show_dialog(self, dialog: Asking | Choosing | None) -> None:
        if dialog is self.dialog:
            return
        self.dialog = dialog
        if dialog:
            dialog.shown_at = None  # it may be back from behind another, and has to be read again
            self.follow(self._draft)

    def follow(self, draft: EnteredLine) -> None:
        """Keeps the open dialog's mark on what Enter would do with the text in the input line."""
        self._draft = draft
        if self.dialog:
            self.dialog.follow(draft)

    def seal(self) -> None:
        """Seals every batch that has ended, without waiting for its label. The next frame prints them."""
        self._unprinted += self.transcript.seal(time.monotonic(), force=True)

    def switch(self, history: History) -> None:
        """Switches between the compact and the full view, and prints the current turn again in the new view."""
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
    def has_unprinted(self) -> bool:
        """Whether there are sealed blocks that no frame has printed yet."""
        return bool(self._unprinted)

    def frame(self, history: History, width: int, room: int) -> ScreenFrame:
        """The next frame, for a screen with `room` rows free for the live part."""
        self._unprinted += self.transcript.seal(time.monotonic())
        if self._is_empty(history):  # return before the painter is used, so that start-up need not import Rich
            return ScreenFrame(sealed=[], live=[])
        footer = self._footer(history, width, room)
        sealed = self._take_sealed_rows(width)
        if self.has_unprinted:  # more sealed rows must be printed first, and the live rows belong below them
            return ScreenFrame(sealed, live=[])
        if self._follows_its_subject():
            fitted = ScreenFrame(sealed=[], live=[])
        else:
            fitted = self._fit_transcript(width, room - len(footer))
        # Record when the dialog first appears, since only typing that begins later can answer it.
        if self.dialog and self.dialog.shown_at is None and not self.has_unprinted:
            self.dialog.shown_at = time.monotonic()
        return ScreenFrame(sealed + fitted.sealed, fitted.live + footer)

    def _follows_its_subject(self) -> bool:
        """Whether the open question is about what was just printed, so that no live row may come between them."""
        return isinstance(self.dialog, Asking) and self.dialog.preview_printed

    def _is_empty(self, history: History) -> bool:
        has_footer = self.dialog or self.queued or history.todos or self._shell_output
        has_content = self._unprinted or has_footer or self.transcript.live()
        return not has_content

    def _take_sealed_rows(self, width: int) -> list[str]:
        """Removes up to one frame's worth of the unprinted blocks, and returns their rows."""
        blocks = self._unprinted[:_BLOCKS_IN_A_FRAME]
        del self._unprinted[:_BLOCKS_IN_A_FRAME]
        rows = self._painter.paint(blocks, width, self._last_printed)
        if blocks:
            self._last_printed = type(blocks[-1])
        return rows

    def _fit_transcript(self, width: int, room: int) -> ScreenFrame:
        """Fits the transcript's live rows into `room` rows.

        If there are too many rows, the full view's boxes are first collapsed to title lines. If that is not enough,
        the oldest batches are sealed without waiting for their labels.
        """
        sealed: list[str] = []
        live = self._live_rows(width, collapsed=False)
        if len(live) > room:
            live = self._live_rows(width, collapsed=True)
        while len(live) > room and self.transcript.waiting and not self.has_unprinted:
            self._unprinted += self.transcript.seal_first()  # the oldest batch, even without its label
            self._unprinted += self.transcript.seal(time.monotonic())  # whatever was waiting only for that batch
            sealed += self._take_sealed_rows(width)
            live = self._live_rows(width, collapsed=True)
        return ScreenFrame(sealed, live)

    def _live_rows(self, width: int, *, collapsed: bool) -> list[str]:
        return self._painter.paint(self.transcript.live(collapsed), width, self._last_printed)

    def _footer(self, history: History, width: int, room: int) -> list[str]:
        """The live rows below the transcript."""
        painter = self._painter
        rows = [painter.line(width, (f"  │ {line}", "dim")) for line in self._shell_output if line]
        if not self.dialog:
            rows += self._checklist_rows(history.todos, width)
        queued = [painter.line(width, (f"queued: {one_line(text)}", "dim italic")) for text in self.queued]
        room -= len(rows) + len(queued)
        if isinstance(self.dialog, Asking):
            return rows + self._question_rows(self.dialog, width, room) + queued
        rows += queued
        if self.dialog and self._is_dumb:
            rows += self.dialog.plain_rows(painter, width)
        elif self.dialog:
            rows += self.dialog.rows(painter, width, room)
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
        """A permission question under its preview, such as a diff.

        A preview that is too tall for the live rows is printed permanently instead, so the user can scroll through it.
        """
        question = asking.rows(self._painter, width, room - 1)  # a blank row may go above it
        if not asking.preview_printed:
            subject = _subject_blocks(asking.question)
            if self._running_line_tells(asking.question.purpose, width):
                bare = self._painter.paint([asking.question.preview], width, above=Divider)
                above = self._live_rows(width, collapsed=True)
                if len(above) + len(bare) + len(question) <= room:  # so that line stays in sight
                    return bare + question
            preview = self._painter.paint(subject, width, above=Divider)
            if subject and len(preview) + len(question) <= room:
                return preview + question
            asking.preview_printed = True
            self.show(*subject)
        self.seal()  # with no live rows above the question, nothing can wait there for a label
        last_block = type(self._unprinted[-1]) if self._unprinted else self._last_printed
        if last_block is Preview:
            return question
        return ["", *question]

    def _running_line_tells(self, purpose: str, width: int) -> bool:
        """Whether the running batch's line shows the whole of this description."""
        title = self.transcript.running_title
        may_be_cut = len(title) > width
        return bool(purpose) and purpose.rstrip(".").lower() in title.lower() and not may_be_cut


def _subject_blocks(question: Question) -> list[Block]:
    """What is shown above a question. It is nothing if the question is about printed text, such as a plan."""
    preview = question.preview
    if not preview.text:
        return []
    if not question.purpose:
        return [preview]
    purpose = Row(lead=(), spans=((f'The model says: "{question.purpose}"', "dim italic"),), gap=True)
    return [purpose, preview._replace(continues=True)]


def _without_size(doing: str) -> str:
    """Shortens `Writing a.py, 4 kB` to `Writing a.py`, so that a growing size does not restart the timer."""
    return doing.partition(",")[0]
