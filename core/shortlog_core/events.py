"""A session is a sequence of these values. The screen, the next request, /log and /stats are folds over it.

A turn is a UserMessage, then replies, then TurnEnded. A reply is TextDeltas and an AssistantMessage; if that has
calls, a ToolResult for each (in any order) and BatchEnded follow. A Label can come at any time after its batch.
"""

import json
from collections.abc import Sequence
from dataclasses import field
from typing import Literal, NamedTuple

from shortlog_core.file_version import Version
from shortlog_core.values import Json as Json
from shortlog_core.values import frozen

Mode = Literal["plan", "default", "auto-edit", "yolo"]
Effort = Literal["off", "low", "medium", "high", "xhigh", "max"]
Status = Literal["ok", "failed", "refused", "interrupted"]
Purpose = Literal[
    "main",
    "tool_use_summary_generation",
    "subagent",
    "compaction",
    "suggestion",
    "model_lookup",
    "key_check",
    "web_fetch",
    "speculation",
]
LabelOutcome = Literal["shown", "fast_path", "rejected", "failed", "cancelled"]
TurnOutcome = Literal["done", "failed", "interrupted", "max_turns", "max_budget", "max_tokens", "stuck"]
Maker = Literal["edit", "command", "hook", "undo"]
Level = Literal["info", "warning", "error"]


@frozen
class Text:
    text: str
    opaque: Json | None = None  # in every part: the provider's own fields, which go back to it and to no other


@frozen
class Reasoning:
    text: str = ""
    opaque: Json | None = None
    update: bool = False  # it says what the next call is for, and is meant for the user


@frozen
class ToolCall:
    id: str
    name: str
    arguments: str  # as the model wrote them, JSON or not
    opaque: Json | None = None

    @property
    def args(self) -> Json:
        """The arguments, or nothing if they are not a JSON object."""
        try:
            value = json.loads(self.arguments)
        except (ValueError, RecursionError):
            return {}
        return value if isinstance(value, dict) else {}


Part = Text | Reasoning | ToolCall


class Usage(NamedTuple):
    input: int = 0
    output: int = 0
    cached: int = 0  # the part of `input` that was read from the provider's cache
    cost: float | None = None  # US dollars, where the price is known
    cache_written: int = 0  # the part of `input` that was written to it


class Seen(NamedTuple):
    """A file as the model last knew it."""

    path: str
    version: str
    read: bool = True  # False: it only edited a piece


class Attachment(NamedTuple):
    name: str
    text: str = ""
    image: str = ""  # a data URL


class FileChange(NamedTuple):
    """What became of one file, link or folder."""

    path: str  # from the project's folder; absolute if it is outside
    before: Version
    after: Version
    added: int = 0
    removed: int = 0
    folders: int = 0  # above a new file, how many folders may be new too; an undo removes those, if empty
    ignored: bool = False  # .gitignore named the path

    @property
    def is_creation(self) -> bool:
        return not self.before

    @property
    def is_deletion(self) -> bool:
        return not self.after

    @property
    def is_plain(self) -> bool:
        """Whether both sides can be loaded and compared."""
        return all(version.is_stored for version in (self.before, self.after) if version)

    @property
    def is_source(self) -> bool:
        """Whether it is to one of the project's own files, which a batch's line counts."""
        return self.is_plain and not self.ignored


class Check(NamedTuple):
    """A test, lint, type check or build that a command ran."""

    command: str
    ok: bool
    outcome: str = ""


@frozen
class Stored:
    """An event that is written to the session's file."""

    time: float = field(default=0.0, compare=False)  # set when it is written; 0 if that is not known


@frozen
class SessionStarted(Stored):
    format: int
    id: str
    cwd: str
    origin: str = ""  # the session, or another agent's file, that it began as a copy of


@frozen
class FormatChanged(Stored):
    """The lines from here on were written in a later format than those above."""

    format: int


@frozen
class ModeSet(Stored):
    mode: Mode


@frozen
class ModelsSet(Stored):
    main: str
    fast: str = ""
    effort: Effort | None = None


@frozen
class Briefed(Stored):
    """A session's first makes the system prompt and the tool list. A later one is a message about what has changed."""

    facts: Json  # a paragraph for each subject; "" where one no longer holds
    tools: tuple[Json, ...] = ()  # added to the list


@frozen
class Told(Stored):
    """A message to the model from shortlog itself."""

    text: str
    aside: bool = False  # it goes before a message of the user's that awaits its answer
    ended_jobs: tuple[int, ...] = ()  # here and in a result: those of whose end it tells


@frozen
class ThinkingDropped(Stored):
    """The provider has refused the reasoning so far, so it is no longer sent back."""


@frozen
class ImagesRefused(Stored):
    model: str


@frozen
class ImagesDropped(Stored):
    """The provider has refused an image. Those that it has not accepted before are left out, or `every` one so far."""

    reason: str
    every: bool = False


@frozen
class UserMessage(Stored):
    text: str
    attachments: tuple[Attachment, ...] = ()
    typed: str = ""  # what the user typed, where a custom command expanded it into `text`
    seen: tuple[Seen, ...] = ()


@frozen
class UserCommand(Stored):
    """A command that the user ran with `!`."""

    command: str
    output: str
    exit_code: int | None


@frozen
class TextDelta(Stored):
    text: str


@frozen
class Retrying(Stored):
    """The text streamed since the last AssistantMessage is void, and the request will be sent again."""

    reason: str
    attempt: int
    delay: float


@frozen
class AssistantMessage(Stored):
    parts: tuple[Part, ...] = ()  # in the provider's order, in which it wants them back
    batch: int = 0  # the number of the batch that the calls make
    model: str = ""
    provider: str = ""
    wire: str = ""  # the API that the opaque fields belong to
    context_tokens: int = 0  # the conversation's size with this message, as the provider counted it

    @staticmethod
    def of(text: str, calls: Sequence[ToolCall] = (), batch: int = 0) -> "AssistantMessage":
        return AssistantMessage(parts=(Text(text=text), *calls) if text else tuple(calls), batch=batch)

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts if isinstance(part, Text))

    @property
    def updates(self) -> str:
        return "\n\n".join(part.text.strip() for part in self.parts if isinstance(part, Reasoning) and part.update)

    @property
    def calls(self) -> tuple[ToolCall, ...]:
        return tuple(part for part in self.parts if isinstance(part, ToolCall))


@frozen
class ToolResult(Stored):
    call_id: str
    status: Status
    output: str
    exit_code: int | None = None
    verdict: str = ""  # the outcome in a few words, such as "1 failed, 11 passed"
    diff: str = ""
    changes: tuple[FileChange, ...] = ()
    image: str = ""
    seen: tuple[Seen, ...] = ()
    checks: tuple[Check, ...] = ()
    said: str = ""  # the words with which the user refused the call
    arguments: str = ""  # those that it ran with, if a hook changed them
    instructions: tuple[Attachment, ...] = ()  # of the subfolders that this is the first result from
    ended_jobs: tuple[int, ...] = ()


@frozen
class BatchEnded(Stored):
    labelling: bool = False  # a Label for this batch will follow


@frozen
class Label(Stored):
    call_ids: tuple[str, ...]
    outcome: LabelOutcome
    text: str = ""  # empty unless the outcome is "shown" or "fast_path"
    reason: str = ""


@frozen
class JobStarted(Stored):
    """A command runs in the background."""

    job: int
    command: str
    call_id: str = ""


@frozen
class JobEnded(Stored):
    job: int
    exit_code: int | None = None  # None: it was stopped, or shortlog ended first
    command: str = ""
    failed: bool = False
    verdict: str = ""
    tail: str = ""  # the last of its output
    checks: tuple[Check, ...] = ()


class Todo(NamedTuple):
    content: str
    status: Literal["pending", "in_progress", "completed"]


@frozen
class TodosSet(Stored):
    todos: tuple[Todo, ...]


@frozen
class RequestEnded(Stored):
    """One for every request to a model's endpoint, whatever came of it."""

    purpose: Purpose
    model: str
    usage: Usage = Usage()
    error: str = ""
    seconds: float = field(default=0.0, compare=False)


@frozen
class Compacted(Stored):
    """Batches numbered below `keep_from` lose their output or, given a summary, leave the context."""

    keep_from: int
    summary: str = ""


@frozen
class Watching(Stored):
    """A command or hook is about to run. If no Changed follows, a resume compares the project with the snapshot."""

    picture: str  # the snapshot's hash
    root: str
    since: int  # nanoseconds


@frozen
class Writing(Stored):
    """An edit or undo is about to make these changes. If no Changed or Undone follows, a resume looks at them."""

    changes: tuple[FileChange, ...]
    root: str
    call_id: str = ""  # of an edit
    back_to: int = 0  # of an undo
    aside: str = ""  # as in Undone


class Hashed(NamedTuple):
    """The contents of a file that was not stored have been stored since, and have this hash."""

    identity: str
    digest: str


@frozen
class Changed(Stored):
    """Files have changed. These come in the order of time; a call's result repeats some of them, for the screen."""

    by: Maker
    changes: tuple[FileChange, ...] = ()
    call_id: str = ""
    brought_in: tuple[str, ...] = ()  # files that are neither new nor from the project
    replaced: tuple[str, ...] = ()  # files that were not written in place
    hashes: tuple[Hashed, ...] = ()
    bulky: tuple[str, ...] = ()  # folders in which a write in place goes unseen
    gap: str = ""  # why nothing was recorded
    from_git: bool = False  # git went to other commits meanwhile, as in a merge or a checkout
    late: bool = False  # recorded on resuming


@frozen
class Watched(Stored):
    """What release 0.2.0 wrote in place of Changed. It leaves out the changes that the call's result has."""

    changes: tuple[FileChange, ...] = ()
    brought_in: tuple[str, ...] = ()
    replaced: tuple[str, ...] = ()
    hashes: tuple[Hashed, ...] = ()
    bulky: tuple[str, ...] = ()
    gap: str = ""
    by_hook: bool = False
    late: bool = False


@frozen
class Undone(Stored):
    """Files were put back as they were before batch `back_to`."""

    batch: int  # an undo is numbered like a batch, so that it can be shown and undone like one
    back_to: int
    changes: tuple[FileChange, ...]
    others: tuple[FileChange, ...] = ()  # not shown: to folders, and to files that are not stored
    aside: str = ""  # the name of the folder to which it moved what it removed or overwrote


@frozen
class Notice(Stored):
    text: str
    level: Level = "info"


@frozen
class TurnEnded(Stored):
    outcome: TurnOutcome
    error: str = ""
    needs_key: bool = False  # the key is missing or was refused; only the caller of a turn learns this
    filtered: bool = False  # the provider's content filter cut the reply off; only the caller learns this too


class NetFile(NamedTuple):
    path: str
    added: int
    removed: int


class LastRun(NamedTuple):
    command: str
    ok: bool
    outcome: str
    batch: int


@frozen
class Receipt(Stored):
    """What code saw of the turn that has just ended."""

    files: tuple[NetFile, ...] = ()
    checks: tuple[LastRun, ...] = ()
    unchecked_since: int = 0  # the first batch that changed a file after the last check
    seconds: float = field(default=0.0, compare=False)


@frozen
class Nested(Stored):
    """An event of the subagent that the call `parent_id` started."""

    parent_id: str
    event: Stored


@frozen
class Activity:
    """What a running call, or the turn itself if `call_id` is empty, is doing now. Shown live and never stored."""

    text: str = ""
    call_id: str = ""
    lines: tuple[str, ...] = ()
    thought: str = ""  # all the reasoning so far of the reply that is streaming


Event = Stored | Activity
