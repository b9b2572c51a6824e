"""The conversation as the model sees it: a fold from events to a request that is always valid."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from shortlog_core import events as ev
from shortlog_core.context.briefing import Briefing
from shortlog_core.models.request import Answered, Result, Said, Turn
from shortlog_core.screen.merge import label_of
from shortlog_core.session.batch import Batch
from shortlog_core.session.headers import header, targets
from shortlog_core.text import well_formed
from shortlog_core.tools.builtin.read_file import IMAGE_FOLLOWS
from shortlog_core.tools.builtin.todo_write import as_reminder

_CHARS_PER_TOKEN = 4
_IMAGE_CHARS = 6_000  # about what an image costs, in characters of text
_WORTH_TRIMMING = 400
_IMAGE_LEFT_OUT = "[An image is left out: this model takes none.]"


class Exchange(NamedTuple):
    """A reply, and its batch if it made calls. They enter and leave the context together, so no call is unpaired."""

    reply: ev.AssistantMessage
    batch: Batch | None = None
    stand_in: str = ""  # what replaces the batch's output once it is trimmed


class Summary(NamedTuple):
    text: str


ContextEntry = ev.UserMessage | ev.UserCommand | ev.Undone | ev.Told | Exchange | Summary


class Conversation:
    def __init__(self, root: str, labels: Mapping[str, str]) -> None:
        self.entries: list[ContextEntry] = []
        self.call_ids: set[str] = set()
        self.tokens = 0  # the provider's last count, plus an estimate for what came since
        self.chars = 0  # roughly, of the entries
        self.has_images = False
        self.briefing = Briefing()
        self.instructed: set[str] = set()  # the subfolders' instruction files that are in the context
        self._todos: tuple[ev.Todo, ...] = ()
        self._root = root
        self._labels = labels
        self._open: Exchange | None = None
        self._turns: list[Turn] = []
        self._with_images = True

    def apply(self, event: ev.Event) -> None:
        match event:
            case ev.Told(aside=True):
                self._tell(event)
            case ev.UserMessage() | ev.UserCommand() | ev.Undone() | ev.Told():
                self._add(event)
            case ev.TodosSet():
                self._todos = event.todos
            case ev.Briefed() if text := self.briefing.apply(event):
                self._tell(ev.Told(text=text))
            case ev.ThinkingDropped():
                self.entries, self._turns = [*map(_without_thinking, self.entries)], []
            case ev.ImagesDropped():
                replies = [at for at, entry in enumerate(self.entries) if isinstance(entry, Exchange)]
                first = 0 if event.every or not replies else replies[-1]
                self.entries[first:] = (_without_images(entry, event.reason) for entry in self.entries[first:])
                del self._turns[first:]
            case ev.AssistantMessage():
                self.call_ids.update(call.id for call in event.calls)
                self.tokens = event.context_tokens or self.tokens + _reply_size(event) // _CHARS_PER_TOKEN
                if event.calls:
                    self._open = Exchange(event, Batch.begun_by(event, self._root))
                elif event.text.strip():
                    self.entries.append(Exchange(event))
                    self.chars += len(event.text)
            case ev.ToolResult() if self._open and self._open.batch:
                self._open = self._open._replace(batch=self._open.batch.with_result(event))
                self.tokens += (len(event.output) + (_IMAGE_CHARS if event.image else 0)) // _CHARS_PER_TOKEN
                self.has_images |= bool(event.image)
                self.instructed.update(file.name for file in event.instructions)
            case ev.BatchEnded() if self._open:
                self.entries.append(self._open)
                self.chars += size(self._open)
                self._open = None
            case ev.Compacted():
                before = self.chars
                self.entries = self.compacted(event)
                self.instructed = {file.name for result in results_in(self.entries) for file in result.instructions}
                after = self.chars = sum(map(size, self.entries))
                self.tokens = max(self.tokens - (before - after) // _CHARS_PER_TOKEN, after // _CHARS_PER_TOKEN)
                self._turns = []

    @property
    def request_tokens(self) -> int:
        """Roughly, the size of the next request. Until the provider has counted, `tokens` lacks the briefing."""
        briefing = len(self.briefing.system) + len(str(self.briefing.tools))
        return max(self.tokens, (briefing + self.chars) // _CHARS_PER_TOKEN)

    def _tell(self, told: ev.Told) -> None:
        waiting = [self.entries.pop()] if self.entries and isinstance(self.entries[-1], ev.UserMessage) else []
        del self._turns[len(self.entries) :]
        self._add(told)
        self.entries += waiting  # the user has the last word

    def _add(self, entry: ContextEntry) -> None:
        self.entries.append(entry)
        self.chars += size(entry)
        self.tokens += size(entry) // _CHARS_PER_TOKEN
        self.has_images |= isinstance(entry, ev.UserMessage) and any(file.image for file in entry.attachments)

    def turns(self, images: bool = True) -> list[Turn]:
        """The same objects from one request to the next, so that a wire encodes each only once."""
        if self._with_images != images:
            self._turns, self._with_images = [], images
        self._turns += (_turn(entry, images) for entry in self.entries[len(self._turns) :])
        return self._turns

    def split(self, keep_from: int) -> tuple[list[ContextEntry], list[ContextEntry]]:
        """The entries before batch `keep_from`, and the rest. A last message that awaits its answer is never old."""
        cut = len(self.entries)
        while cut and not isinstance(self.entries[cut - 1], Exchange):
            cut -= 1
        numbers = ((at, entry.reply.batch) for at, entry in enumerate(self.entries) if isinstance(entry, Exchange))
        cut = next((at for at, number in numbers if number >= keep_from), cut)
        return self.entries[:cut], self.entries[cut:]

    def compacted(self, event: ev.Compacted) -> list[ContextEntry]:
        old, recent = self.split(event.keep_from)
        if not event.summary:
            return [*map(self._trimmed, old), *recent]
        kept = (entry for entry in old if isinstance(entry, ev.UserMessage | ev.Told))
        said = [replace(entry, attachments=()) if isinstance(entry, ev.UserMessage) else entry for entry in kept]
        return [*said, Summary(event.summary + as_reminder(self._todos)), *recent]

    def _trimmed(self, entry: ContextEntry) -> ContextEntry:
        if isinstance(entry, ev.UserCommand) and len(entry.output) > _WORTH_TRIMMING:
            return replace(entry, output="[Output removed to save space.]")
        if not isinstance(entry, Exchange) or entry.batch is None or entry.stand_in:
            return entry
        return entry._replace(stand_in=self.log_line(entry.batch))

    def log_line(self, batch: Batch) -> str:
        touched = "; ".join(", ".join((target.subject, *target.facts)) for target in targets([batch]))
        return f"{label_of([batch], self._labels) or header([batch])} ({touched[:600]})"


def results_in(entries: Iterable[ContextEntry]) -> Iterator[ev.ToolResult]:
    batches = (entry.batch for entry in entries if isinstance(entry, Exchange) and entry.batch)
    return (step.result for batch in batches for step in batch.steps if step.result)


def _without_thinking(entry: ContextEntry) -> ContextEntry:
    if not isinstance(entry, Exchange):
        return entry
    parts = tuple(part for part in entry.reply.parts if not isinstance(part, ev.Reasoning))
    return entry._replace(reply=replace(entry.reply, parts=parts))


def _without_images(entry: ContextEntry, reason: str) -> ContextEntry:
    why = f"[The image is left out, since it or one sent with it was refused: {reason}]"
    if isinstance(entry, ev.UserMessage):
        files = (ev.Attachment(file.name, why) if file.image else file for file in entry.attachments)
        return replace(entry, attachments=tuple(files))
    if isinstance(entry, Exchange) and (batch := entry.batch):
        for result in (step.result for step in batch.steps if step.result and step.result.image):
            batch = batch.with_result(replace(result, image="", output=result.output.replace(IMAGE_FOLLOWS, why)))
        return entry._replace(batch=batch)
    return entry


def size(entry: ContextEntry) -> int:
    """Roughly, in characters."""
    match entry:
        case Exchange():
            steps = entry.batch.steps if entry.batch and not entry.stand_in else ()
            images = sum(1 for step in steps if step.result and step.result.image)
            return _reply_size(entry.reply) + sum(map(len, _outputs(entry))) + _IMAGE_CHARS * images
        case ev.UserMessage():
            return len(entry.text) + sum(_IMAGE_CHARS if file.image else len(file.text) for file in entry.attachments)
    return len(as_text(entry))


def _reply_size(reply: ev.AssistantMessage) -> int:
    return len(reply.text) + sum(len(call.arguments) + 60 for call in reply.calls)


def _outputs(exchange: Exchange) -> Iterator[str]:
    stand_in = f"[Output removed to save space. This batch: {exchange.stand_in}]"
    for step in exchange.batch.steps if exchange.batch else ():
        files = step.result.instructions if step.result else ()
        added = "".join(
            f"\n\n[From shortlog: the user's instructions for that folder, in {f.name}:]\n{f.text}" for f in files
        )
        if exchange.stand_in and len(step.output) > _WORTH_TRIMMING:
            yield stand_in + added
            stand_in = "[Output removed to save space.]"
        else:
            yield (step.output or "(no output)") + added


def as_text(entry: ev.UserMessage | ev.UserCommand | ev.Undone | ev.Told | Summary) -> str:
    match entry:
        case ev.UserMessage():
            files = (f'\n\n<file path="{f.name}">\n{f.text}\n</file>' for f in entry.attachments if not f.image)
            return entry.text + "".join(files)
        case ev.UserCommand():
            ending = "interrupted" if entry.exit_code is None else f"exit code {entry.exit_code}"
            return f"[I ran this command myself ({ending}):]\n$ {entry.command}\n{entry.output}"
        case ev.Undone():
            paths = ", ".join(change.path for change in entry.changes[:100])
            return (
                f"[I undid file changes. These files are as they were before batch {entry.back_to} of your tool "
                f"calls, so read them again before you edit them: {paths}]"
            )
        case ev.Told():
            return entry.text
        case Summary():
            return f"[Earlier work in this session was replaced by this summary:]\n{entry.text}"


def _turn(entry: ContextEntry, images: bool) -> Turn:
    if not isinstance(entry, Exchange):
        attached = entry.attachments if isinstance(entry, ev.UserMessage) else ()
        text, urls = well_formed(as_text(entry)), tuple(file.image for file in attached if file.image)
        return Said(text=f"{text}\n{_IMAGE_LEFT_OUT}") if urls and not images else Said(text=text, images=urls)
    results = []
    for step, output in zip(entry.batch.steps if entry.batch else (), _outputs(entry), strict=True):
        image = step.result.image if step.result else ""
        if image and (entry.stand_in or not images):
            why = "[The image was removed to save space.]" if images else _IMAGE_LEFT_OUT
            output, image = output.replace(IMAGE_FOLLOWS, why), ""
        results.append(Result(well_formed(output), not step.ok, image))
    return Answered(reply=entry.reply, results=tuple(results))
