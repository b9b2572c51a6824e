"""What is on the screen: the transcript, and below it what the turn is doing and what the user is being asked."""

import os
import time
from functools import cached_property
from typing import TYPE_CHECKING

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
_REPLAYED = 40  # messages, on resuming
_BLOCKS_IN_A_FRAME = 100  # more wait for the next frame, so that keys are never held up for long


class View:
    def __init__(self, root: str, compact: bool) -> None:
        self.transcript = Transcript(root, compact)
        self.dialog: Asking | Choosing | None = None
        self.queued: list[str] = []
        self.todos: tuple[ev.Todo, ...] = ()
        self.doing = ""
        self.since = 0.0
        self._root = root
        self._in_turn = False
        self._begun: set[str] = set()
        self._own_output: tuple[str, ...] = ()  # the last lines of a running `!command`
        self._unprinted: list[Block] = []
        self._above: type[Block] | None = None

    @cached_property
    def _painter(self) -> "Painter":
        from shortlog.screen.render import Painter

        return Painter(colour=os.environ.get("TERM") != "dumb")

    def apply(self, event: ev.Event, history: History) -> None:
        now = time.monotonic()
        self.transcript.apply(event, now)
        self.todos, self._in_turn = history.todos, history.in_turn
        match event:
            case ev.Activity(call_id=""):
                if event.text.partition(",")[0] != self.doing.partition(",")[0]:  # more than a count has changed
                    self.since = now
                self.doing = event.text
            case ev.Activity() if not history.running:
                self._own_output = event.lines
            case ev.Activity() if history.running and event.call_id not in self._begun:
                self._begun.add(event.call_id)
                begun = tuple(step for step in history.running.steps if step.call.id in self._begun and not step.result)
                self.doing, self.since = header([Batch(begun, root=self._root)]), now
            case ev.BatchEnded() | ev.UserCommand():
                self._begun, self._own_output = set(), ()

    def show(self, *blocks: Block) -> None:
        for block in blocks:
            self.transcript.show(block, time.monotonic())

    def seal(self) -> None:
        self._unprinted += self.transcript.seal(time.monotonic(), force=True)

    def switch(self, history: History) -> None:
        """Ctrl+O: the current turn again in the other view, from stored events and labels."""
        compact = not self.transcript.compact
        self.seal()
        self._replay(Divider(f"{'compact' if compact else 'full'} view"), history.current_turn(), history, compact)

    def resume(self, session_id: str, history: History) -> None:
        self.todos = history.todos
        events, earlier = history.recent(_REPLAYED)
        before = f" · {count(earlier, 'earlier batch', 'earlier batches')} in /log" if earlier else ""
        self.seal()
        self._replay(Divider(f"session {session_id}{before}"), events, history, self.transcript.compact)

    def _replay(self, divider: Divider, events: list[ev.Stored], history: History, compact: bool) -> None:
        self._unprinted.append(divider)
        self.transcript = Transcript.replay(events, history.labels, self._root, compact, time.monotonic())

    @property
    def behind(self) -> bool:
        return bool(self._unprinted)

    def frame(self, width: int, room: int) -> tuple[list[str], list[str]]:
        now = time.monotonic()
        self._unprinted += self.transcript.seal(now)
        if not (
            self._unprinted or self.dialog or self.queued or self.todos or self._own_output or self.transcript.live()
        ):
            return [], []
        below = self._below(width, room)
        sealed = self._print(width)
        if self._unprinted:
            return sealed, []
        live = self._painter.paint(self.transcript.live(), width, self._above)
        while len(live + below) > room:
            live = self._painter.paint(self.transcript.live(folded=True), width, self._above)
            if len(live + below) <= room or not self.transcript.waiting or self._unprinted:
                break
            self._unprinted += [*self.transcript.seal_first(), *self.transcript.seal(now)]
            sealed += self._print(width)
        if self.dialog and not self._unprinted:
            self.dialog.shown_at = self.dialog.shown_at or time.monotonic()
        return sealed, live + below

    def _print(self, width: int) -> list[str]:
        blocks, self._unprinted = self._unprinted[:_BLOCKS_IN_A_FRAME], self._unprinted[_BLOCKS_IN_A_FRAME:]
        rows = self._painter.paint(blocks, width, self._above)
        if blocks:
            self._above = type(blocks[-1])
        return rows

    def _below(self, width: int, room: int) -> list[str]:
        painter = self._painter
        rows = [painter.line(width, (f"  │ {line}", "dim")) for line in self._own_output if line]
        if not self.dialog and (todos := checklist.rows(self.todos)):
            rows += ["", *(painter.line(width, (f"  {text}", _TODO_STYLES[status])) for text, status in todos)]
        rows += [painter.line(width, (f"queued: {one_line(text)}", "dim italic")) for text in self.queued]
        if isinstance(self.dialog, Choosing):
            return rows + self.dialog.rows(painter, width, room, self._in_turn)
        if isinstance(asking := self.dialog, Asking):
            preview = [] if asking.printed else painter.paint([asking.question.preview], width)
            question = asking.rows(painter, width)
            if not asking.printed and len(preview + question) > room:  # the user must be able to scroll to all of it
                asking.printed = True
                self.show(asking.question.preview)
                self.seal()
            rows += ["", *question] if asking.printed else preview + question
        return rows
