"""The conversation as the model sees it: a fold from events to a request in which every call has its result."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from shortlog_core import events as ev
from shortlog_core.context.briefing import Briefing
from shortlog_core.context.entries import (
    CHARS_PER_TOKEN,
    IMAGE_CHARS,
    OUTPUT_REMOVED,
    WORTH_TRIMMING,
    ContextEntry,
    Exchange,
    Summary,
    as_turn,
    reply_size,
    results_in,
    size,
    total_size,
    without_images,
    without_thinking,
)
from shortlog_core.models.request import Turn
from shortlog_core.screen.merge import label_of
from shortlog_core.session.batch import Batch
from shortlog_core.session.headers import header
from shortlog_core.session.targets import targets
from shortlog_core.tools.builtin.todo_write import as_reminder

_MOST_TARGET_CHARS = 600


class Split(NamedTuple):
    old: list[ContextEntry]
    recent: list[ContextEntry]


class Conversation:
    def __init__(self, root: str, labels: Mapping[str, str]) -> None:
        self.entries: list[ContextEntry] = []
        self.call_ids: set[str] = set()
        self.tokens = 0  # the provider's last count, plus an estimate for what came since
        self.chars = 0  # the rough size of `entries`, in characters
        self.has_images = False
        self.briefing = Briefing()  # the system prompt and the tool list
        # The instruction files of subfolders, such as "docs/AGENTS.md", whose text is in the context.
        self.instructed: set[str] = set()
        self._todos: tuple[ev.Todo, ...] = ()
        self._root = root
        self._labels = labels
        self._running_exchange: Exchange | None = None  # it joins `entries` when its batch ends
        # Item N is `entries[N]` converted for a request. The list may be shorter than `entries`; `turns()` fills it.
        self._cached_turns: list[Turn] = []
        self._cache_allows_images = True

    def apply(self, event: ev.Event) -> None:
        match event:
            # A Told is a note from shortlog to the model. With `aside`, it goes before the user's unanswered message.
            case ev.Told(aside=True):
                self._add_before_pending_message(event)
            case ev.UserMessage() | ev.UserCommand() | ev.Undone() | ev.Told():
                self._add(event)
            case ev.TodosSet():
                self._todos = event.todos
            case ev.Briefed():
                if text := self.briefing.apply(event):
                    self._add_before_pending_message(ev.Told(text=text))
            case ev.ThinkingDropped():
                self.entries = [without_thinking(entry) for entry in self.entries]
                self._cached_turns = []
            case ev.ImagesDropped():
                self._drop_images(event)
            case ev.AssistantMessage():
                self._add_reply(event)
            case ev.ToolResult():
                self._add_result(event)
            case ev.BatchEnded() if self._running_exchange:
                self.entries.append(self._running_exchange)
                self.chars += size(self._running_exchange)
                self._running_exchange = None
            case ev.Compacted():
                self._compact(event)

    def _add_before_pending_message(self, told: ev.Told) -> None:
        """Adds a message from shortlog. If the last entry is a user message, that message stays last."""
        waiting = None
        if self.entries and isinstance(self.entries[-1], ev.UserMessage):
            waiting = self.entries.pop()
            del self._cached_turns[len(self.entries) :]
        self._add(told)
        if waiting:
            self.entries.append(waiting)

    def _add(self, entry: ContextEntry) -> None:
        self.entries.append(entry)
        chars = size(entry)
        self.chars += chars
        self.tokens += chars // CHARS_PER_TOKEN
        if isinstance(entry, ev.UserMessage) and any(file.image for file in entry.attachments):
            self.has_images = True

    def _add_reply(self, reply: ev.AssistantMessage) -> None:
        self.call_ids.update(call.id for call in reply.calls)
        if reply.context_tokens:
            self.tokens = reply.context_tokens
        else:
            self.tokens += reply_size(reply) // CHARS_PER_TOKEN
        if reply.calls:
            self._running_exchange = Exchange(reply, Batch.begun_by(reply, self._root))
        elif reply.text.strip():
            self.entries.append(Exchange(reply))
            self.chars += len(reply.text)

    def _add_result(self, result: ev.ToolResult) -> None:
        exchange = self._running_exchange
        if exchange is None or exchange.batch is None:
            return
        self._running_exchange = exchange._replace(batch=exchange.batch.with_result(result))
        chars = len(result.output) + len(result.note)
        if result.image:
            chars += IMAGE_CHARS
            self.has_images = True
        self.tokens += chars // CHARS_PER_TOKEN
        self.instructed.update(file.name for file in result.instructions)

    def _drop_images(self, event: ev.ImagesDropped) -> None:
        """Removes the images since the last reply. With `event.every`, it also removes the earlier ones."""
        last_reply_index = max(self._exchanges().keys(), default=0)
        start = 0 if event.every else last_reply_index
        self.entries[start:] = [without_images(entry, event.reason) for entry in self.entries[start:]]
        del self._cached_turns[start:]

    def _compact(self, event: ev.Compacted) -> None:
        chars_before = self.chars
        self.entries = self.compacted(event)
        self._cached_turns = []
        self.instructed = set()
        for result in results_in(self.entries):
            self.instructed.update(file.name for file in result.instructions)
        self.chars = total_size(self.entries)
        tokens_saved = (chars_before - self.chars) // CHARS_PER_TOKEN
        self.tokens = max(self.tokens - tokens_saved, self.chars // CHARS_PER_TOKEN)

    def _exchanges(self) -> dict[int, Exchange]:
        """The exchanges, keyed by their indexes in `entries`."""
        return {index: entry for index, entry in enumerate(self.entries) if isinstance(entry, Exchange)}

    @property
    def request_tokens(self) -> int:
        """The estimated size of the next request.

        Until a provider reports a count, `self.tokens` does not include the system prompt and the tool list.
        """
        briefing_chars = len(self.briefing.system) + len(str(self.briefing.tools))
        return max(self.tokens, (briefing_chars + self.chars) // CHARS_PER_TOKEN)

    def turns(self, images: bool = True) -> list[Turn]:
        """The history for the next request. The objects are reused between calls, as each caches its encoded bytes."""
        if self._cache_allows_images != images:
            self._cache_allows_images = images
            self._cached_turns = []
        for entry in self.entries[len(self._cached_turns) :]:
            self._cached_turns.append(as_turn(entry, takes_images=images))
        return self._cached_turns

    def split(self, keep_from: int) -> Split:
        """Splits before the first batch numbered `keep_from` or higher. With no such batch, after the last reply."""
        cut = 0
        for index, exchange in self._exchanges().items():
            if exchange.reply.batch >= keep_from:
                cut = index
                break
            cut = index + 1
        return Split(old=self.entries[:cut], recent=self.entries[cut:])

    def compacted(self, event: ev.Compacted) -> list[ContextEntry]:
        """The entries as they would be after this event."""
        old, recent = self.split(event.keep_from)
        if not event.summary:
            return [*map(self._trimmed, old), *recent]
        # A summary replaces the model's work. The messages from the user and from shortlog are kept word for word.
        kept: list[ContextEntry] = []
        for entry in old:
            if isinstance(entry, ev.UserMessage):
                kept.append(replace(entry, attachments=()))
            elif isinstance(entry, ev.Told):
                kept.append(entry)
        checklist = as_reminder(self._todos)
        return [*kept, Summary(event.summary + checklist), *recent]

    def _trimmed(self, entry: ContextEntry) -> ContextEntry:
        """The entry with its long output removed.

        For a batch, a one-line description (`stand_in`) replaces the output.
        """
        if isinstance(entry, ev.UserCommand) and len(entry.output) > WORTH_TRIMMING:
            return replace(entry, output=OUTPUT_REMOVED)
        if isinstance(entry, Exchange) and entry.batch is not None and not entry.is_trimmed:
            return entry._replace(stand_in=self.log_line(entry.batch))
        return entry

    def log_line(self, batch: Batch) -> str:
        """A batch in one line: its label or header, then in brackets the files or commands of its calls."""
        title = label_of([batch], self._labels) or header([batch])
        descriptions = [", ".join([target.subject, *target.facts]) for target in targets([batch])]
        touched = "; ".join(descriptions)
        return f"{title} ({touched[:_MOST_TARGET_CHARS]})"
