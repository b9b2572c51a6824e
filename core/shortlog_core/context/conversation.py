"""The conversation as the model sees it: a fold from events to a request that is always valid."""

import json
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from shortlog_core import events as ev
from shortlog_core.events import Json
from shortlog_core.screen.headers import header, targets
from shortlog_core.screen.merge import label_of
from shortlog_core.session.batch import Batch
from shortlog_core.text import well_formed

_CHARS_PER_TOKEN = 4
_IMAGE_CHARS = 6_000  # about what an image costs, in characters of text
_WORTH_TRIMMING = 400


class Message(dict[str, Any]):
    """A chat message that is encoded once, however many requests carry it."""

    @cached_property
    def encoded(self) -> bytes:
        return encode(self)


def encode(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


class Request(NamedTuple):
    messages: Sequence[Json]
    tools: Sequence[Json] = ()
    options: Json | None = None
    timeout: float = 300.0  # of silence


def request_body(model: str, request: Request, extra: Json | None) -> list[bytes]:
    """A Chat Completions request, in parts: joined, it would be a copy of the history. The user's `extra` wins."""
    fields = {"model": model, "stream": True, "stream_options": {"include_usage": True}, **(request.options or {})}
    fields |= {"tools": request.tools} if request.tools else {}
    parts = [encode(fields | (extra or {}))[:-1], b',"messages":[']
    for each in request.messages:
        parts += each.encoded if isinstance(each, Message) else encode(each), b","
    return [*parts[:-1], b"]}"]


class Exchange(NamedTuple):
    """A reply, and its batch if it made calls. They enter and leave the context together, so no call is unpaired."""

    reply: ev.AssistantMessage
    batch: Batch | None = None
    stand_in: str = ""  # what replaces the batch's output once it is trimmed


class Summary(NamedTuple):
    text: str


Entry = ev.UserMessage | ev.UserCommand | ev.Undone | Exchange | Summary


class Conversation:
    def __init__(self, root: str, labels: Mapping[str, str]) -> None:
        self.entries: list[Entry] = []
        self.call_ids: set[str] = set()
        self.tokens = 0  # the provider's last count, plus an estimate for what came since
        self.has_images = False
        self._root = root
        self._labels = labels
        self._open: Exchange | None = None
        self._messages: list[Message] = []
        self._rendered = 0
        self._reader = ("", True)

    def apply(self, event: ev.Event) -> None:
        match event:
            case ev.UserMessage() | ev.UserCommand() | ev.Undone():
                self._add(event)
            case ev.AssistantMessage():
                self.call_ids.update(call.id for call in event.calls)
                self.tokens = event.context_tokens or self.tokens + _reply_size(event) // _CHARS_PER_TOKEN
                if event.calls:
                    self._open = Exchange(event, Batch.begun_by(event, self._root))
                elif event.text.strip():
                    self.entries.append(Exchange(event))
            case ev.ToolResult() if self._open and self._open.batch:
                self._open = self._open._replace(batch=self._open.batch.with_result(event))
                self.tokens += (len(event.output) + _IMAGE_CHARS * bool(event.image)) // _CHARS_PER_TOKEN
                self.has_images |= bool(event.image)
            case ev.BatchEnded() if self._open:
                self.entries.append(self._open)
                self._open = None
            case ev.Compacted():
                before = sum(map(size, self.entries))
                self.entries = self.compacted(event)
                after = sum(map(size, self.entries))
                self.tokens = max(self.tokens - (before - after) // _CHARS_PER_TOKEN, after // _CHARS_PER_TOKEN)
                self._messages, self._rendered = [], 0

    def _add(self, entry: Entry) -> None:
        self.entries.append(entry)
        self.tokens += size(entry) // _CHARS_PER_TOKEN
        self.has_images |= isinstance(entry, ev.UserMessage) and any(file.image for file in entry.attachments)

    def messages(self, provider: str, images: bool = True) -> list[Message]:
        if self._reader != (provider, images):
            self._messages, self._rendered, self._reader = [], 0, (provider, images)
        for entry in self.entries[self._rendered :]:
            self._messages += _messages(entry, provider, images)
        self._rendered = len(self.entries)
        return self._messages

    def split(self, keep_from: int) -> tuple[list[Entry], list[Entry]]:
        """The entries before batch `keep_from`, and the rest. A last message that awaits its answer is never old."""
        cut = len(self.entries)
        while cut and not isinstance(self.entries[cut - 1], Exchange):
            cut -= 1
        numbers = ((at, entry.reply.batch) for at, entry in enumerate(self.entries) if isinstance(entry, Exchange))
        cut = next((at for at, number in numbers if number >= keep_from), cut)
        return self.entries[:cut], self.entries[cut:]

    def compacted(self, event: ev.Compacted) -> list[Entry]:
        old, recent = self.split(event.keep_from)
        if not event.summary:
            return [*map(self._trimmed, old), *recent]
        said = [entry._replace(attachments=()) for entry in old if isinstance(entry, ev.UserMessage)]
        return [*said, Summary(event.summary), *recent]

    def _trimmed(self, entry: Entry) -> Entry:
        if isinstance(entry, ev.UserCommand) and len(entry.output) > _WORTH_TRIMMING:
            return entry._replace(output="[Output removed to save space.]")
        if not isinstance(entry, Exchange) or entry.batch is None or entry.stand_in:
            return entry
        return entry._replace(stand_in=self.log_line(entry.batch))

    def log_line(self, batch: Batch) -> str:
        touched = "; ".join(", ".join((target.subject, *target.facts)) for target in targets([batch]))
        return f"{label_of([batch], self._labels) or header([batch])} ({touched[:600]})"


def size(entry: Entry) -> int:
    """Roughly, in characters."""
    match entry:
        case Exchange():
            images = sum(bool(step.result and step.result.image) for step in entry.batch.steps) if entry.batch else 0
            return (
                _reply_size(entry.reply) + sum(map(len, _outputs(entry))) + _IMAGE_CHARS * images * (not entry.stand_in)
            )
        case ev.UserMessage():
            return len(entry.text) + sum(_IMAGE_CHARS if file.image else len(file.text) for file in entry.attachments)
    return len(as_text(entry))


def _reply_size(reply: ev.AssistantMessage) -> int:
    return len(reply.text) + sum(len(call.arguments) + 60 for call in reply.calls)


def _outputs(exchange: Exchange) -> Iterator[str]:
    stand_in = f"[Output removed to save space. This batch: {exchange.stand_in}]"
    for step in exchange.batch.steps if exchange.batch else ():
        if exchange.stand_in and len(step.output) > _WORTH_TRIMMING:
            yield stand_in
            stand_in = "[Output removed to save space.]"
        else:
            yield step.output or "(no output)"


def as_text(entry: ev.UserMessage | ev.UserCommand | ev.Undone | Summary) -> str:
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
        case Summary():
            return f"[Earlier work in this session was replaced by this summary:]\n{entry.text}"


def _messages(entry: Entry, provider: str, images: bool) -> Iterator[Message]:
    if not isinstance(entry, Exchange):
        attached = entry.attachments if isinstance(entry, ev.UserMessage) else ()
        yield _user(as_text(entry), [file.image for file in attached if file.image], images)
        return
    reply = entry.reply
    own = reply.provider == provider
    message = Message(role="assistant", content=reply.text if reply.text.strip() else None)
    message.update(reply.echo if own and reply.echo else {})
    calls = [_call(call, own) for call in reply.calls]
    message.update({"tool_calls": calls} if calls else {})
    yield message
    for call, output in zip(calls, _outputs(entry), strict=True):
        yield Message(role="tool", tool_call_id=call["id"], content=well_formed(output))
    steps = entry.batch.steps if entry.batch and not entry.stand_in else ()
    if read := [step.result.image for step in steps if step.result and step.result.image]:
        yield _user("[The images that you read:]", read, images)  # most providers take none in a tool's result


def _user(text: str, urls: Sequence[str], images: bool) -> Message:
    text = well_formed(text)
    if not urls or not images:
        return Message(role="user", content=text + "\n[An image is left out: this model takes none.]" * bool(urls))
    parts = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
    return Message(role="user", content=[{"type": "text", "text": text}, *parts])


def _call(call: ev.ToolCall, own: bool) -> Json:
    call_id = call.id
    if not own and not re.fullmatch(r"[A-Za-z0-9_-]{1,40}", call_id):  # litellm puts Gemini's signatures in ids
        call_id = f"call_{zlib.crc32(encode(call_id)):08x}{zlib.adler32(encode(call_id)):08x}"
    # Providers reject a history with arguments that are not JSON, or with a name that no tool could have.
    name = re.sub(r"[^A-Za-z0-9_-]", "_", call.name)[:64] or "unnamed"
    function = {"name": name, "arguments": call.arguments if call.args else "{}"}
    return {"id": call_id, "type": "function", "function": function, **(call.extra if own and call.extra else {})}
