"""From events to the screen's two parts: the sealed part, which only grows, and the live part below it.

A printed line cannot be changed, and a label takes about a second. So a batch waits in the live part, with whatever
follows shown below it, until its label has settled and nothing more can merge with it; or, once something follows
it, for HOLD_SECONDS. A label that comes after that is stale here, and shows only in a replay.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby, islice, takewhile

from shortlog_core import events as ev
from shortlog_core.labels.stale import is_stale
from shortlog_core.screen.blocks import Block, Calls, Group, LabelLine, MarkdownLine, Note, Output, Thought, UserText
from shortlog_core.screen.log import receipt_row
from shortlog_core.screen.markdown import MarkdownLines
from shortlog_core.screen.merge import MOST_MERGED, has_room, label_of, merge_batches
from shortlog_core.session.batch import Batch
from shortlog_core.text import duration
from shortlog_core.tools.builtin import job
from shortlog_core.tools.calls.registry import use_of

HOLD_SECONDS = 3.0


@dataclass
class _Held:
    batch: Batch
    awaiting_label: bool
    followed_at: float | None = None


class Transcript:
    def __init__(self, root: str, compact: bool) -> None:
        self.compact = compact
        self._root = root
        self._queue: deque[Block | _Held] = deque()
        self._held: dict[str, _Held] = {}  # by the id of the first call, like the labels
        self._labels: dict[str, str] = {}
        self._running: Batch | None = None
        self._progress: dict[str, tuple[str, ...]] = {}
        self._in_turn = False
        self._lines = MarkdownLines()
        self._streamed = False
        self._thought = ""  # of the reply that is streaming, until its text begins
        self._thought_shown = 0
        self._reply: list[MarkdownLine] = []  # the lines of this reply that have left `_lines`
        self._repeat: deque[MarkdownLine] = deque()  # those that a retried request is expected to send again

    @classmethod
    def replay(
        cls, events: Iterable[ev.Event], labels: Mapping[str, str], root: str, compact: bool, now: float
    ) -> "Transcript":
        """A transcript of earlier events, with the labels that are known by now in their right places."""
        transcript = cls(root, compact)
        for event in events:
            transcript.apply(event, now)
        for call_id in transcript._held.keys() & labels.keys():
            transcript._settle((call_id,), labels[call_id])
        return transcript

    def apply(self, event: ev.Event, now: float) -> None:
        match event:
            case ev.UserMessage():
                self._in_turn = True
                self.show(UserText(event.typed or event.text, tuple(file.name for file in event.attachments)), now)
            case ev.UserCommand():
                self.show(Output(event.command, event.output, event.exit_code), now)
            case ev.TextDelta():
                self._show_thought(self._thought, now)
                self._streamed = True
                self._add_lines(self._lines.feed(event.text), now)
                if self._lines.unfinished():
                    self._follow(now)
            case ev.Retrying():
                self._repeat = deque([*self._reply, *self._repeat])
                self._lines, self._reply, self._streamed = MarkdownLines(), [], False
                self._thought, self._thought_shown = "", 0
                when = f" in {duration(max(1, event.delay))}" if event.delay else ""
                self.show(Note(f"{event.reason} Retrying{when}.", "warning"), now)
            case ev.Activity() if event.thought:
                self._thought = event.thought
            case ev.AssistantMessage():
                if not self._thought_shown:
                    thoughts = (p.text for p in event.parts if isinstance(p, ev.Reasoning) and not p.update)
                    self._show_thought("\n\n".join(thoughts), now)
                self._thought, self._thought_shown = "", 0
                rest = ("" if self._streamed else event.text) + (f"\n\n{event.updates}" if event.updates else "")
                uses = map(use_of, event.calls)
                rest += "".join(f"\n\n{text}" for use in uses if (text := use.spec.prose(use)))
                self._add_lines([*self._lines.feed(rest), *self._lines.finish()], now)
                self._lines, self._reply, self._repeat, self._streamed = MarkdownLines(), [], deque(), False
                if event.calls:
                    self._follow(now)
                    self._running = Batch.begun_by(event, self._root)
            case ev.ToolResult() if self._running:
                self._running = self._running.with_result(event)
                self._progress.pop(event.call_id, None)
            case ev.Activity() if self._running and event.call_id:
                self._progress[event.call_id] = event.lines
            case ev.BatchEnded() if self._running:
                self._hold(self._running, event.labelling, now)
                self._running = None
            case ev.Label():
                self._settle(event.call_ids, event.text)
            case ev.Undone():
                self._hold(Batch.of_undo(event, self._root), False, now)
            case ev.Notice():
                self.show(Note(event.text, event.level), now)
            case ev.JobEnded() if event.exit_code is not None:
                self.apply(job.notice(event), now)
            case ev.Receipt():
                self.show(receipt_row(event), now)
            case ev.TurnEnded():
                self._in_turn, self._repeat, self._thought, self._thought_shown = False, deque(), "", 0
                if event.outcome != "done":
                    level: ev.Level = "error" if event.outcome == "failed" else "warning"
                    self.show(Note(event.error or "Interrupted.", level), now)

    def show(self, block: Block, now: float) -> None:
        self._follow(now)
        self._queue.append(block)

    def _show_thought(self, text: str, now: float) -> None:
        if not self.compact and (new := text[self._thought_shown :].strip()):
            self.show(Thought(new), now)
        self._thought, self._thought_shown = "", max(len(text), self._thought_shown)

    def _hold(self, batch: Batch, awaiting_label: bool, now: float) -> None:
        if not self.compact:
            self.show(Calls(batch), now)
        self._follow(now)
        self._held[batch.ids[0]] = _Held(batch, awaiting_label)
        self._queue.append(self._held[batch.ids[0]])

    def _follow(self, now: float) -> None:
        if self._queue and isinstance(last := self._queue[-1], _Held) and last.followed_at is None:
            last.followed_at = now

    def _settle(self, call_ids: tuple[str, ...], text: str) -> None:
        if not is_stale(call_ids, self._held):
            self._held[call_ids[0]].awaiting_label = False
            self._labels[call_ids[0]] = text

    def _add_lines(self, lines: Iterable[MarkdownLine], now: float) -> None:
        for line in lines:
            self._reply.append(line)
            if self._repeat and self._repeat.popleft() == line:
                continue
            self._repeat.clear()
            self.show(line, now)

    def seal(self, now: float, force: bool = False) -> list[Block]:
        """Takes what can be printed for good. With `force`, waits for no label."""
        sealed: list[Block] = []
        while self._queue:
            if not isinstance(head := self._queue[0], _Held):
                sealed.append(head)
                self._queue.popleft()
            elif force or self._ready(now):
                sealed += self.seal_first()
            else:
                break
        return sealed

    def seal_first(self) -> list[Block]:
        """Stops waiting for the oldest label, for when the live part is full."""
        group = self._first_group()
        blocks = list(self._drawn(group))
        for batch in group:
            self._queue.popleft()
            del self._held[batch.ids[0]]
            self._labels.pop(batch.ids[0], None)
        return blocks

    def _first_group(self) -> tuple[Batch, ...]:
        run = takewhile(lambda item: isinstance(item, _Held), islice(self._queue, MOST_MERGED if self.compact else 1))
        groups = merge_batches([item.batch for item in run if isinstance(item, _Held)])
        return groups[0] if groups else ()

    def _ready(self, now: float) -> bool:
        group, deadline = self._first_group(), self.deadline()
        next_could_merge = self._running.merges if self._running else not self._lines.unfinished()
        last = len(self._queue) == len(group)
        growing = self.compact and self._in_turn and last and has_room(group) and next_could_merge
        settled = not self._held[group[0].ids[0]].awaiting_label
        return (settled and not growing) or (deadline is not None and now >= deadline)

    def deadline(self) -> float | None:
        """When the oldest waiting batch will seal, if no event comes first."""
        group = self._first_group()
        followed_at = self._held[group[-1].ids[0]].followed_at if group else None
        return None if followed_at is None else followed_at + HOLD_SECONDS

    @property
    def waiting(self) -> bool:
        return bool(self._queue)

    def live(self, folded: bool = False) -> list[Block]:
        """The part that may still change. `folded` draws the full view's batches small, to make room."""
        blocks: list[Block] = []
        for held, run in groupby(self._queue, lambda item: isinstance(item, _Held)):
            items = list(run)
            if not held:
                blocks += (item for item in items if not isinstance(item, _Held))
                continue
            for group in merge_batches([item.batch for item in items if isinstance(item, _Held)]):
                blocks += self._drawn(group)
        if not self._repeat:
            blocks += self._lines.unfinished()
        if latest := self._thought[-400:].strip().rpartition("\n")[2]:
            blocks.append(Thought(latest, whole=False))
        if self._running:
            progress = tuple((call_id, line) for call_id, lines in self._progress.items() for line in lines if line)
            blocks.append(
                Group((self._running,), "", progress) if self.compact else Calls(self._running, False, progress)
            )
        return [
            Group((b.batch,), "", b.progress) if folded and isinstance(b, Calls) and not b.whole else b for b in blocks
        ]

    def _drawn(self, group: tuple[Batch, ...]) -> Iterator[Block]:
        label = label_of(group, self._labels) if group else ""
        if self.compact and group:
            yield Group(group, label)
        elif label:
            yield LabelLine(label, group[0].number)
