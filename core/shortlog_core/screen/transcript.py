"""Turning events into the screen's two parts.

The sealed part is printed permanently, and only grows. The live part, below it, is redrawn in each frame.

A batch's label arrives about a second after the batch ends, and a sealed line cannot be changed. So an ended batch is
"held" in the live part, along with everything after it. A held batch is sealed as soon as either:
- its label has arrived, and no further batch can merge with it; or
- HOLD_SECONDS have passed since something appeared below it.
A label that arrives after its batch was sealed is shown only when the session is replayed.

The compact view shows a batch as a title line, and up to MOST_MERGED consecutive batches of reads may merge into a
"group" that shares one line. The full view shows a box of a batch's calls, with the label below.
"""

from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice

from shortlog_core import events as ev
from shortlog_core.screen.blocks import Block, Calls, Group, LabelLine, Note, Output, ProgressLine, UserText
from shortlog_core.screen.merge import MOST_MERGED, has_room, label_of, merge_batches
from shortlog_core.screen.streaming import StreamingReply
from shortlog_core.session.batch import Batch
from shortlog_core.session.headers import header
from shortlog_core.text import duration
from shortlog_core.tools.builtin import job

HOLD_SECONDS = 3.0


@dataclass
class _HeldBatch:
    """A batch that has ended, and is not printed yet."""

    batch: Batch
    awaiting_label: bool
    followed_at: float | None = None  # when something first appeared below it


class Transcript:
    def __init__(self, root: str, compact: bool) -> None:
        self.compact = compact
        self._root = root
        self._queue: deque[Block | _HeldBatch] = deque()  # all that is not sealed yet, in order
        self._held: dict[str, _HeldBatch] = {}  # by the id of the batch's first call
        self._labels: dict[str, str] = {}  # also by the id of the batch's first call
        self._running: Batch | None = None
        self._progress: dict[str, tuple[str, ...]] = {}  # each running call's latest output lines, by call id
        self._in_turn = False
        self._last_receipt: ev.Receipt | None = None  # since the user's last message
        self._is_woken_turn = False  # a job's end began the turn, which has no receipt yet
        self._reply = StreamingReply(prints_thoughts=not compact)

    @classmethod
    def replay(
        cls, events: Iterable[ev.Event], labels: Mapping[str, str], root: str, compact: bool, now: float
    ) -> "Transcript":
        """A transcript of earlier events. Each batch gets its label from `labels`, which is keyed by first call id."""
        transcript = cls(root, compact)
        for event in events:
            transcript.apply(event, now)
        for call_id in transcript._held.keys() & labels.keys():
            transcript._set_label((call_id,), labels[call_id])
        return transcript

    # What comes in

    def apply(self, event: ev.Event, now: float) -> None:
        match event:
            case ev.UserMessage():
                self._in_turn = True
                self._last_receipt = None
                attached = tuple(file.name for file in event.attachments)
                self.show(UserText(event.typed or event.text, attached), now)
            case ev.Woken():
                self._in_turn = True
                self._is_woken_turn = True
                self.show(Note(f"{job.why_woken(event)}."), now)
            case ev.UserCommand():
                self.show(Output(event.command, event.output, event.exit_code), now)
            case ev.TextDelta():
                self._add_text(event.text, now)
            case ev.Retrying():
                self._reply = self._reply.next_attempt()
                self.show(_retry_note(event), now)
            case ev.Activity() if event.thought:
                self._reply.think(event.thought)
            case ev.AssistantMessage():
                self._end_reply(event, now)
            case ev.ToolResult() if self._running:
                self._running = self._running.with_result(event)
                self._progress.pop(event.call_id, None)
            case ev.Activity() if self._running and event.call_id:
                self._progress[event.call_id] = event.lines
            case ev.BatchEnded() if self._running:
                self._hold(self._running, now, awaiting_label=event.labelling)
                self._running = None
            case ev.Label():
                self._set_label(event.call_ids, event.text)
            case ev.Undone():
                self._hold(Batch.of_undo(event, self._root), now, awaiting_label=False)
            case ev.Notice():
                self.show(Note(event.text, event.level), now)
            case ev.JobEnded() if event.exit_code is not None:  # a job that was stopped has no exit code
                self.apply(job.notice(event), now)
            case ev.Receipt():
                self._show_receipt(event, now)
            case ev.TurnEnded():
                self._end_turn(event, now)

    def show(self, block: Block, now: float) -> None:
        self._start_hold_timer(now)
        self._queue.append(block)

    def _show_receipt(self, receipt: ev.Receipt, now: float) -> None:
        from shortlog_core.screen.receipt import adds_nothing, receipt_rows

        # The end of a background check gave a receipt just before it woke the model.
        is_repeat = self._is_woken_turn and self._last_receipt and adds_nothing(receipt, self._last_receipt)
        self._is_woken_turn = False
        self._last_receipt = receipt
        if not is_repeat:
            for row in receipt_rows(receipt):
                self.show(row, now)

    def _add_text(self, text: str, now: float) -> None:
        for block in self._reply.add_text(text):
            self.show(block, now)
        if self._reply.has_unfinished_text:
            self._start_hold_timer(now)

    def _end_reply(self, message: ev.AssistantMessage, now: float) -> None:
        for block in self._reply.finish(message):
            self.show(block, now)
        self._reply = StreamingReply(prints_thoughts=not self.compact)
        if message.calls:
            self._start_hold_timer(now)
            self._running = Batch.begun_by(message, self._root)

    def _end_turn(self, ending: ev.TurnEnded, now: float) -> None:
        self._in_turn = False
        self._reply.discard_pending()
        if ending.outcome != "done":
            level: ev.Level = "error" if ending.outcome == "failed" else "warning"
            self.show(Note(ending.error or "Interrupted.", level), now)

    def _hold(self, batch: Batch, now: float, *, awaiting_label: bool) -> None:
        """Queues an ended batch, which stays in the live part until it is sealed."""
        if not self.compact:  # the full view's box can be sealed at once; only the label line below it has to wait
            self.show(Calls(batch), now)
        self._start_hold_timer(now)
        held = _HeldBatch(batch, awaiting_label)
        self._held[batch.ids[0]] = held
        self._queue.append(held)

    def _start_hold_timer(self, now: float) -> None:
        """Call this when new output appears. If the queue ends in a held batch, starts that batch's HOLD_SECONDS."""
        if not self._queue:
            return
        last = self._queue[-1]
        if isinstance(last, _HeldBatch) and last.followed_at is None:
            last.followed_at = now

    def _set_label(self, call_ids: tuple[str, ...], label: str) -> None:
        """Gives a held batch its label, which may be "". A stale label, whose batch is sealed already, is ignored."""
        from shortlog_core.labels.stale import is_stale  # imported late, to keep start-up fast

        if not is_stale(call_ids, self._held):
            self._held[call_ids[0]].awaiting_label = False
            self._labels[call_ids[0]] = label

    # The sealed part

    def seal(self, now: float, force: bool = False) -> list[Block]:
        """Removes and returns the blocks that can be printed permanently. With `force`, no label is waited for."""
        sealed: list[Block] = []
        while self._queue:
            head = self._queue[0]
            if not isinstance(head, _HeldBatch):
                sealed.append(head)
                self._queue.popleft()
            elif force or self._first_group_is_ready(now):
                sealed += self.seal_first()
            else:
                break
        return sealed

    def seal_first(self) -> list[Block]:
        """Seals the first group of batches at once, with or without its label, and returns its blocks."""
        group = self._first_group()
        if not group:
            return []
        blocks = self._blocks_of(group)
        for batch in group:
            self._queue.popleft()
            del self._held[batch.ids[0]]
            self._labels.pop(batch.ids[0], None)
        return blocks

    def deadline(self) -> float | None:
        """The time at which the first group of batches is sealed even without a label. None if no timer is running."""
        group = self._first_group()
        if not group:
            return None
        followed_at = self._held[group[-1].ids[0]].followed_at
        if followed_at is None:
            return None
        return followed_at + HOLD_SECONDS

    def _first_group(self) -> tuple[Batch, ...]:
        """The batches at the head of the queue that share a line. Empty if the queue does not start with a batch."""
        most = MOST_MERGED if self.compact else 1
        batches = []
        for item in islice(self._queue, most):
            if not isinstance(item, _HeldBatch):
                break
            batches.append(item.batch)
        if not batches:
            return ()
        return merge_batches(batches)[0]

    def _first_group_is_ready(self, now: float) -> bool:
        deadline = self.deadline()
        if deadline is not None and now >= deadline:
            return True
        group = self._first_group()
        awaiting_label = self._held[group[0].ids[0]].awaiting_label
        return not awaiting_label and not self._may_grow(group)

    def _may_grow(self, group: tuple[Batch, ...]) -> bool:
        """Whether the turn's next batch could still merge with the first group."""
        nothing_follows = len(self._queue) == len(group)
        if not (self.compact and self._in_turn and nothing_follows and has_room(group)):
            return False
        if self._running:
            return self._running.merges  # true if it calls only tools that may share a line, such as reads
        return not self._reply.has_unfinished_text  # text between two batches keeps them apart

    # The live part

    @property
    def waiting(self) -> bool:
        """Whether anything is still to be sealed."""
        return bool(self._queue)

    @property
    def running_title(self) -> str:
        """The compact view's title of the running batch, or ""."""
        if self._running and self.compact:
            return header([self._running])
        return ""

    def live(self, collapsed: bool = False) -> list[Block]:
        """The blocks that may still change. With `collapsed`, the full view's boxes become title lines to save rows."""
        blocks = self._queued_blocks() + self._reply.live()
        if self._running:
            blocks.append(self._running_block(self._running))
        if collapsed:
            return [_in_compact_form(block) for block in blocks]
        return blocks

    def _queued_blocks(self) -> list[Block]:
        blocks: list[Block] = []
        adjacent: list[Batch] = []  # the held batches since the last ordinary block
        for item in self._queue:
            if isinstance(item, _HeldBatch):
                adjacent.append(item.batch)
            else:
                blocks += self._merged_blocks(adjacent)
                blocks.append(item)
                adjacent = []
        return blocks + self._merged_blocks(adjacent)

    def _merged_blocks(self, batches: list[Batch]) -> list[Block]:
        blocks = []
        for group in merge_batches(batches):
            blocks += self._blocks_of(group)
        return blocks

    def _blocks_of(self, group: tuple[Batch, ...]) -> list[Block]:
        """The blocks for a group of held batches. The full view has queued the box already, so only a label is left."""
        label = label_of(group, self._labels)
        if self.compact:
            return [Group(group, label)]
        if label:
            return [LabelLine(label, group[0].number)]
        return []

    def _running_block(self, batch: Batch) -> Block:
        progress: list[ProgressLine] = []
        for call_id, lines in self._progress.items():
            progress += [ProgressLine(call_id, line) for line in lines if line]
        if self.compact:
            return Group((batch,), progress=tuple(progress))
        return Calls(batch, progress=tuple(progress))


def _in_compact_form(block: Block) -> Block:
    if isinstance(block, Calls) and not block.whole:  # a `whole` box is /show's output, which must stay in full
        return Group((block.batch,), progress=block.progress)
    return block


def _retry_note(retry: ev.Retrying) -> Note:
    if not retry.delay:
        return Note(f"{retry.reason} Retrying.", "warning")
    return Note(f"{retry.reason} Retrying in {duration(max(1, retry.delay))}.", "warning")
