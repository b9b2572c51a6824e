"""A session is a sequence of these values. The screen, the next request, /log and /stats are folds over it.

A turn is a UserMessage, then replies, then TurnEnded. A reply is TextDeltas and an AssistantMessage; if that has
calls, a ToolResult for each (in any order) and BatchEnded follow. A Label can come at any time after its batch.
"""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

Json = dict[str, Any]
Status = Literal["ok", "failed", "refused", "interrupted"]
Purpose = Literal["main", "tool_use_summary_generation", "subagent", "compaction", "suggestion", "model_lookup"]
LabelOutcome = Literal["shown", "fast_path", "rejected", "failed", "cancelled"]
TurnOutcome = Literal["done", "failed", "interrupted", "max_turns", "stuck"]
Level = Literal["info", "warning", "error"]


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str  # as the model wrote them, JSON or not
    extra: Json | None = None  # the provider's own fields, such as a thought signature

    @cached_property
    def args(self) -> Json:
        """The arguments, or nothing if they are not a JSON object."""
        try:
            value = json.loads(self.arguments)
        except (ValueError, RecursionError):
            return {}
        return value if isinstance(value, dict) else {}

    def text(self, name: str) -> str:
        value = self.args.get(name)
        return "" if value is None else str(value)


class Usage(NamedTuple):
    input: int = 0
    output: int = 0
    cached: int = 0  # the part of `input` that was read from the provider's cache
    cost: float | None = None  # US dollars, where the price is known


class Attachment(NamedTuple):
    name: str
    text: str = ""
    image: str = ""  # a data URL


class FileChange(NamedTuple):
    """`before` and `after` name stored versions of the file; "" means that it did not exist."""

    path: str
    before: str
    after: str
    added: int = 0
    removed: int = 0
    folders: int = 0  # above a new file, how many folders may be new too; an undo removes those, if empty


class SessionStarted(NamedTuple):
    format: int
    id: str
    cwd: str
    time: float


class UserMessage(NamedTuple):
    text: str
    attachments: tuple[Attachment, ...] = ()
    typed: str = ""  # what the user typed, where a custom command expanded it into `text`


class UserCommand(NamedTuple):
    """A command that the user ran with `!`."""

    command: str
    output: str
    exit_code: int | None


class TextDelta(NamedTuple):
    text: str


class Retrying(NamedTuple):
    """The text streamed since the last AssistantMessage is void, and the request will be sent again."""

    reason: str
    attempt: int
    delay: float


class AssistantMessage(NamedTuple):
    text: str
    calls: tuple[ToolCall, ...] = ()
    batch: int = 0  # the number of the batch that the calls make
    provider: str = ""
    echo: Json | None = None  # reasoning, which goes back to that provider and no other
    context_tokens: int = 0  # the conversation's size with this message, as the provider counted it


class ToolResult(NamedTuple):
    call_id: str
    status: Status
    output: str
    exit_code: int | None = None
    verdict: str = ""  # the outcome in a few words, such as "1 failed, 11 passed"
    diff: str = ""
    changes: tuple[FileChange, ...] = ()
    image: str = ""


class BatchEnded(NamedTuple):
    labelling: bool = False  # a Label for this batch will follow


class Label(NamedTuple):
    call_ids: tuple[str, ...]
    outcome: LabelOutcome
    text: str = ""  # empty unless the outcome is "shown" or "fast_path"
    reason: str = ""


class RequestEnded(NamedTuple):
    """One for every request to a model's endpoint, whatever came of it."""

    purpose: Purpose
    model: str
    usage: Usage = Usage()
    error: str = ""


class Compacted(NamedTuple):
    """Batches numbered below `keep_from` lose their output or, given a summary, leave the context."""

    keep_from: int
    summary: str = ""


class Undone(NamedTuple):
    batch: int  # an undo is numbered like a batch, so that it can be shown and undone like one
    back_to: int
    changes: tuple[FileChange, ...]


class Notice(NamedTuple):
    text: str
    level: Level = "info"


class TurnEnded(NamedTuple):
    outcome: TurnOutcome
    error: str = ""


@dataclass(frozen=True)
class Activity:
    """What a running call, or the turn itself if `call_id` is empty, is doing now. Shown live and never stored."""

    text: str
    call_id: str = ""
    lines: tuple[str, ...] = ()


@dataclass(frozen=True)
class Nested:
    """An event of the subagent that the call `parent_id` started. Never stored."""

    parent_id: str
    event: Event


Stored = (
    SessionStarted
    | UserMessage
    | UserCommand
    | TextDelta
    | Retrying
    | AssistantMessage
    | ToolResult
    | BatchEnded
    | Label
    | RequestEnded
    | Compacted
    | Undone
    | Notice
    | TurnEnded
)
Event = Stored | Activity | Nested
