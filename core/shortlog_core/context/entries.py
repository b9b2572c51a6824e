"""The entries of a conversation: their sizes, their text, and their conversion to a request's `Turn`s."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from shortlog_core import events as ev
from shortlog_core.models.request import Answered, Result, Said, Turn
from shortlog_core.session.batch import Batch, Step
from shortlog_core.text import well_formed
from shortlog_core.tools.builtin.read_file import IMAGE_FOLLOWS

CHARS_PER_TOKEN = 4
IMAGE_CHARS = 6_000  # about what an image costs, in characters of text
WORTH_TRIMMING = 400  # compaction removes only outputs longer than this many characters
OUTPUT_REMOVED = "[Output removed to save space.]"
_CALL_CHARS = 60  # about what a call takes besides its arguments
_MOST_UNDONE_PATHS = 100
_IMAGE_LEFT_OUT = "[An image is left out: this model takes none.]"
_IMAGE_REMOVED = "[The image was removed to save space.]"


class Exchange(NamedTuple):
    """A reply, and its batch if it made calls. They form one entry so that no call is ever sent without its result."""

    reply: ev.AssistantMessage
    batch: Batch | None = None
    stand_in: str = ""  # a one-line description of the batch, which compaction sets to replace the long outputs

    @property
    def is_trimmed(self) -> bool:
        """Whether compaction has removed the batch's long outputs and its images from the context."""
        return bool(self.stand_in)

    @property
    def steps(self) -> Sequence[Step]:
        return self.batch.steps if self.batch else ()

    @property
    def results(self) -> list[ev.ToolResult]:
        return [step.result for step in self.steps if step.result]


class Summary(NamedTuple):
    text: str


# The entries that are sent in the user's role. `Told` is a message to the model from shortlog itself.
UserSideEntry = ev.UserMessage | ev.UserCommand | ev.Undone | ev.Told | Summary
ContextEntry = UserSideEntry | Exchange


def results_in(entries: Iterable[ContextEntry]) -> Iterator[ev.ToolResult]:
    for entry in entries:
        if isinstance(entry, Exchange):
            yield from entry.results


def without_thinking(entry: ContextEntry) -> ContextEntry:
    if not isinstance(entry, Exchange):
        return entry
    parts = tuple(part for part in entry.reply.parts if not isinstance(part, ev.Reasoning))
    return entry._replace(reply=replace(entry.reply, parts=parts))


def without_images(entry: ContextEntry, reason: str) -> ContextEntry:
    """The entry with a note in place of each image. `reason` is the provider's error about the images."""
    note = f"[The image is left out, since it or one sent with it was refused: {reason}]"
    if isinstance(entry, ev.UserMessage):
        files = (ev.Attachment(file.name, note) if file.image else file for file in entry.attachments)
        return replace(entry, attachments=tuple(files))
    if isinstance(entry, Exchange) and entry.batch:
        batch = entry.batch
        for result in entry.results:
            if result.image:
                output = result.output.replace(IMAGE_FOLLOWS, note)
                batch = batch.with_result(replace(result, image="", output=output))
        return entry._replace(batch=batch)
    return entry


def size(entry: ContextEntry) -> int:
    """The entry's rough size in characters."""
    match entry:
        case Exchange():
            chars = reply_size(entry.reply) + sum(map(len, _outputs(entry)))
            if not entry.is_trimmed:
                chars += sum(IMAGE_CHARS for result in entry.results if result.image)
            return chars
        case ev.UserMessage():
            return len(entry.text) + sum(map(_attachment_size, entry.attachments))
    return len(as_text(entry))


def total_size(entries: Iterable[ContextEntry]) -> int:
    return sum(map(size, entries))


def reply_size(reply: ev.AssistantMessage) -> int:
    return len(reply.text) + sum(len(call.arguments) + _CALL_CHARS for call in reply.calls)


def _attachment_size(file: ev.Attachment) -> int:
    return IMAGE_CHARS if file.image else len(file.text)


def _outputs(exchange: Exchange) -> Iterator[str]:
    """The output to send for each call.

    In a trimmed batch, the first long output is replaced by the batch's description, and later ones by a short note.
    """
    replacement = f"[Output removed to save space. This batch: {exchange.stand_in}]"
    for step in exchange.steps:
        output = step.output or "(no output)"
        if step.result and step.result.note:
            output += f"\n[{step.result.note}]"
        if exchange.is_trimmed and len(output) > WORTH_TRIMMING:
            output = replacement
            replacement = OUTPUT_REMOVED  # describe the batch only once
        if step.result:
            for file in step.result.instructions:  # files like AGENTS.md, from subfolders that the call touched
                output += f"\n\n[From shortlog: the user's instructions for that folder, in {file.name}:]\n{file.text}"
        yield output


def as_text(entry: UserSideEntry) -> str:
    match entry:
        case ev.UserMessage():
            text = entry.text
            for file in entry.attachments:
                if file.is_note:
                    text += f"\n\n{file.text}"
                elif not file.image:
                    text += f'\n\n<file path="{file.name}">\n{file.text}\n</file>'
            return text
        case ev.UserCommand():
            ending = "interrupted" if entry.exit_code is None else f"exit code {entry.exit_code}"
            return f"[I ran this command myself ({ending}):]\n$ {entry.command}\n{entry.output}"
        case ev.Undone():
            return undo_as_text(entry)
        case ev.Told():
            return entry.text
        case Summary():
            return f"[Earlier work in this session was replaced by this summary:]\n{entry.text}"


def undo_as_text(undone: ev.Undone) -> str:
    """It has no batch number, since the model never sees those."""
    paths = ", ".join(change.path for change in undone.changes[:_MOST_UNDONE_PATHS])
    if undone.up_to:
        what = f"I took back one part of your changes ({undone.about}), and kept the later ones."
    else:
        what = "I undid file changes, so these files are as they were earlier."
    return f"[{what} Before you edit, read again: {paths}]"


def as_turn(entry: ContextEntry, takes_images: bool) -> Turn:
    if isinstance(entry, Exchange):
        return _answered(entry, takes_images)
    return _said(entry, takes_images)


def _said(entry: UserSideEntry, takes_images: bool) -> Said:
    text = well_formed(as_text(entry))
    if not isinstance(entry, ev.UserMessage):
        return Said(text=text)
    images = tuple(file.image for file in entry.attachments if file.image)
    if images and not takes_images:
        return Said(text=f"{text}\n{_IMAGE_LEFT_OUT}")
    return Said(text=text, images=images)


def _answered(exchange: Exchange, takes_images: bool) -> Answered:
    results = []
    for step, output in zip(exchange.steps, _outputs(exchange), strict=True):
        image = step.result.image if step.result else ""
        if image and not takes_images:
            output = output.replace(IMAGE_FOLLOWS, _IMAGE_LEFT_OUT)
            image = ""
        elif image and exchange.is_trimmed:
            output = output.replace(IMAGE_FOLLOWS, _IMAGE_REMOVED)
            image = ""
        results.append(Result(well_formed(output), failed=not step.ok, image=image))
    return Answered(reply=exchange.reply, results=tuple(results))
