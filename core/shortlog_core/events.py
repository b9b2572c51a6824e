"""A session is a sequence of these values. The screen, the next request, /log and /stats are folds over it.

A turn is a UserMessage or a Woken, then replies, then TurnEnded. A reply is TextDeltas and an AssistantMessage. If the
message has calls, it is followed by a ToolResult for each (in any order) and by BatchEnded. A Label can come at any
time after its batch.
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
    "commit_subject",
]
LabelOutcome = Literal["shown", "fast_path", "rejected", "failed", "cancelled"]
TurnOutcome = Literal["done", "failed", "interrupted", "max_turns", "max_budget", "max_tokens", "stuck"]
Maker = Literal["edit", "command", "hook", "undo"]
CheckKind = Literal["test", "types", "lint", "build", "check"]  # "check" where the kind cannot be told
CheckState = Literal["passed", "failed", "partial", "stale", "unknown"]
Level = Literal["info", "warning", "error"]


@frozen
class Text:
    text: str
    # Provider-specific fields, sent back only to the same provider. `opaque` means the same in Reasoning and ToolCall.
    opaque: Json | None = None


@frozen
class Reasoning:
    text: str = ""
    opaque: Json | None = None
    update: bool = False  # true if `text` is a progress note for the user, which says what the next call is for


@frozen
class ToolCall:
    id: str
    name: str
    arguments: str  # as the model wrote them, which may not be valid JSON
    opaque: Json | None = None
    # Set only if another agent's call was put in the terms of one of our tools: what that agent's model wrote.
    peer_name: str = ""
    peer_arguments: str = ""

    @property
    def as_written(self) -> "ToolCall":
        """The call with the name and the arguments that the model gave it."""
        if not self.peer_name:
            return self
        return ToolCall(id=self.id, name=self.peer_name, arguments=self.peer_arguments)

    @property
    def args(self) -> Json:
        """The parsed arguments, or {} if they are not a JSON object."""
        try:
            value = json.loads(self.arguments)
        except (ValueError, RecursionError):
            return {}
        return value if isinstance(value, dict) else {}


Part = Text | Reasoning | ToolCall


class Usage(NamedTuple):
    """The tokens and the cost of a request."""

    input: int = 0
    output: int = 0
    cached: int = 0  # the part of `input` that was read from the provider's cache
    cost: float | None = None  # US dollars, where the price is known
    cache_written: int = 0  # the part of `input` that was written to the provider's cache


class Seen(NamedTuple):
    """A file as the model last knew it."""

    path: str
    version: str  # a hash of the contents
    read: bool = True  # False if the model knows only part of the file, such as a piece that it edited


class Attachment(NamedTuple):
    name: str
    text: str = ""
    image: str = ""  # a data URL
    is_note: bool = False  # `text` is shortlog's account of the batches that the message names, and no file's


class FileChange(NamedTuple):
    """A change to one file, link or folder."""

    path: str  # relative to the project's folder; absolute if it is outside
    before: Version
    after: Version
    added: int = 0  # this and `removed` count lines
    removed: int = 0
    folders: int = 0  # for a new file: how many of its parent folders may be new too; an undo removes those, if empty
    ignored: bool = False  # git ignored the path

    @property
    def is_creation(self) -> bool:
        return not self.before.exists

    @property
    def is_deletion(self) -> bool:
        return not self.after.exists

    @property
    def is_modification(self) -> bool:
        """Whether the path exists both before and after the change."""
        return self.before.exists and self.after.exists

    @property
    def involves_file(self) -> bool:
        """Whether the path is a file or link before or after the change. False for a change to only a folder."""
        return self.before.is_file or self.after.is_file

    @property
    def is_plain(self) -> bool:
        """Whether the contents before and after can be loaded and diffed: neither is a folder or an unstored file."""
        return all(version.is_stored for version in (self.before, self.after) if version.exists)

    @property
    def is_source(self) -> bool:
        """Whether it changes a source file. Only these changes count towards a batch's added and removed lines."""
        return self.is_plain and not self.ignored


class Check(NamedTuple):
    """A test, lint, type check or build that a command ran."""

    command: str
    ok: bool
    outcome: str = ""
    kind: CheckKind = "check"
    certain: bool = True  # False if neither an exit status nor the output shows how it ended


@frozen
class Stored:
    """The base class of every event that is written to the session's file."""

    time: float = field(default=0.0, compare=False)  # set when it is written; 0 if that is not known


@frozen
class SessionStarted(Stored):
    format: int
    id: str
    cwd: str
    origin: str = ""  # if the session is a copy: the id of the original, or the path of another agent's file


@frozen
class FormatChanged(Stored):
    """The session file's following lines are in a newer format than its earlier lines."""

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
    """The first Briefed of a session sets the system prompt and the tool list.

    A later one becomes a message that tells the model what has changed.
    """

    facts: Json  # the system prompt's paragraphs, by topic; "" for a topic that no longer applies
    tools: tuple[Json, ...] = ()  # the tools to add to the list


@frozen
class Told(Stored):
    """A message to the model from shortlog itself."""

    text: str
    aside: bool = False  # if the user's message has no answer yet, this text is sent before that message, not after
    ended_jobs: tuple[int, ...] = ()  # the numbers of the background jobs whose end it reports


@frozen
class ThinkingDropped(Stored):
    """The provider has rejected the model's earlier reasoning, so that reasoning is no longer sent in requests."""


@frozen
class ImagesRefused(Stored):
    model: str


@frozen
class ImagesDropped(Stored):
    """The provider has refused an image, so the images since the last reply are no longer sent."""

    reason: str
    every: bool = False  # all images are dropped, including those from before the last reply


@frozen
class UserMessage(Stored):
    text: str
    attachments: tuple[Attachment, ...] = ()
    typed: str = ""  # set only for a custom command: what the user typed, before it was expanded into `text`
    seen: tuple[Seen, ...] = ()


@frozen
class Woken(Stored):
    """A turn begins with no message, because background jobs ended while the model was at rest."""

    jobs: tuple[int, ...]
    request: str  # the user's message for which the jobs were started; the turn's work counts as part of it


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
    """The request will be sent again. The text streamed since the last AssistantMessage must be discarded."""

    reason: str
    attempt: int
    delay: float


@frozen
class AssistantMessage(Stored):
    parts: tuple[Part, ...] = ()  # in the provider's order, which must be kept when they are sent back
    batch: int = 0  # the batch number of this message's calls
    model: str = ""
    provider: str = ""
    wire: str = ""  # the provider API that the parts' `opaque` fields came from
    context_tokens: int = 0  # the conversation's size with this message, as the provider counted it

    @staticmethod
    def of(text: str, calls: Sequence[ToolCall] = (), batch: int = 0) -> "AssistantMessage":
        return AssistantMessage(parts=(Text(text=text), *calls) if text else tuple(calls), batch=batch)

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts if isinstance(part, Text))

    @property
    def updates(self) -> str:
        """The model's progress notes for the user."""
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
    said: str = ""  # what the user typed when refusing the call
    arguments: str = ""  # the arguments that the call ran with, if a hook changed them
    # If this call is the first to touch a subfolder: that subfolder's instruction files, such as AGENTS.md.
    instructions: tuple[Attachment, ...] = ()
    ended_jobs: tuple[int, ...] = ()  # the numbers of the background jobs whose end it reports
    unwatched: bool = False  # another agent's command, which may have changed files that `changes` does not list
    note: str = ""  # what only the model is told, after the output


@frozen
class BatchEnded(Stored):
    labelling: bool = False  # a Label for this batch will follow


@frozen
class Label(Stored):
    call_ids: tuple[str, ...]
    outcome: LabelOutcome
    text: str = ""  # empty unless the outcome is "shown" or "fast_path" (labelled by code, with no request)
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
    tail: str = ""  # the end of its output
    checks: tuple[Check, ...] = ()


class Todo(NamedTuple):
    content: str
    status: Literal["pending", "in_progress", "completed"]


@frozen
class TodosSet(Stored):
    todos: tuple[Todo, ...]


@frozen
class RequestEnded(Stored):
    """One for every request to a model's endpoint, whether it succeeded or not."""

    purpose: Purpose
    model: str
    usage: Usage = Usage()
    error: str = ""
    seconds: float = field(default=0.0, compare=False)


@frozen
class Compacted(Stored):
    """Batches numbered below `keep_from` lose their tool output or, if there is a `summary`, are replaced by it."""

    keep_from: int
    summary: str = ""


@frozen
class Watching(Stored):
    """A command or hook is about to run, and a snapshot of the project has been taken.

    If shortlog is killed before it logs a Changed, resuming finds the changes by comparing with the snapshot.
    """

    picture: str  # the snapshot's hash
    root: str
    since: int  # when the snapshot was started, in nanoseconds of Unix time


@frozen
class Writing(Stored):
    """An edit or undo is about to make these changes.

    If shortlog is killed before it logs a Changed or Undone, resuming checks on disk which changes were made.
    """

    changes: tuple[FileChange, ...]
    root: str
    call_id: str = ""  # set only for an edit
    back_to: int = 0  # set only for an undo: the earliest batch that it takes back
    aside: str = ""  # set only for an undo: the name of its backup folder
    up_to: int = 0  # set only for a revert: the last batch that it takes back
    about: str = ""  # set only for a revert, as in Undone


class Hashed(NamedTuple):
    """A file that had no stored copy has been stored since."""

    identity: str  # the inode, mtime and size by which earlier events refer to the file
    digest: str  # the hash of the file's contents in the store


@frozen
class Changed(Stored):
    """Files have changed.

    Changed events are logged in the order of the changes. A ToolResult repeats some of the changes, for the screen.
    """

    by: Maker
    changes: tuple[FileChange, ...] = ()
    call_id: str = ""
    brought_in: tuple[str, ...] = ()  # existing files that were moved or unpacked here from outside the project
    replaced: tuple[str, ...] = ()  # files that got a new inode, as opposed to being written in place
    hashes: tuple[Hashed, ...] = ()
    bulky: tuple[str, ...] = ()  # large ignored folders in which a write to an existing file may have been missed
    gap: str = ""  # why some or all of the changes could not be recorded
    from_git: bool = False  # HEAD moved to another commit meanwhile, as in a merge or a checkout
    late: bool = False  # recorded only on resuming, after shortlog was killed


@frozen
class Watched(Stored):
    """What release 0.2.0 wrote in place of Changed. It omits the changes that are in the call's ToolResult."""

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
    """Files were put back as they were before batch `back_to`. A revert keeps the work of batches after `up_to`."""

    batch: int  # an undo is numbered like a batch, so that it can be shown and undone like one
    back_to: int
    changes: tuple[FileChange, ...]
    others: tuple[FileChange, ...] = ()  # the changes to folders, which are not shown
    aside: str = ""  # the name of the backup folder for the files that it removed or overwrote
    up_to: int = 0  # set only for a revert
    about: str = ""  # set only for a revert: what those batches did, for a model that does not know their numbers

    @property
    def takes_back(self) -> range:
        return range(self.back_to, self.up_to + 1 if self.up_to else self.batch)

    @property
    def request(self) -> str:
        """The user's command."""
        return "/revert" if self.up_to else "/undo"


@frozen
class Committed(Stored):
    """The user has made a git commit of these batches' changes. It is kept in the session's annex."""

    hash: str
    subject: str
    batches: tuple[int, ...]


@frozen
class Notice(Stored):
    text: str
    level: Level = "info"


@frozen
class TurnEnded(Stored):
    outcome: TurnOutcome
    error: str = ""
    # These two are set only in the value that a turn returns to its caller, not in the logged event.
    needs_key: bool = False  # the API key is missing or was refused
    filtered: bool = False  # the provider's content filter cut the reply off


class NetFile(NamedTuple):
    """A file's net added and removed lines over a turn."""

    path: str
    added: int
    removed: int


class LastRun(NamedTuple):
    """The last run of one check in a turn."""

    command: str
    ok: bool
    outcome: str
    batch: int


class Standing(NamedTuple):
    """Where one kind of check stands, over the whole session, and the run that decides it."""

    kind: CheckKind
    state: CheckState
    command: str
    outcome: str
    batch: int
    changed_in: int = 0  # if "stale" or "unknown": the first batch since the run that changed code, or may have
    changed: tuple[str, ...] = ()  # if "stale": some of the files that have changed
    passed_in: int = 0  # if "failed" or "partial": the last batch in which another run passed on the present code


class Claim(NamedTuple):
    """A sentence of the closing message which says that a kind of check passes."""

    text: str
    kind: CheckKind
    backed: bool


@frozen
class Receipt(Stored):
    """What the latest turn changed, checked and claimed. A second Receipt for the same turn replaces the first."""

    files: tuple[NetFile, ...] = ()
    checks: tuple[LastRun, ...] = ()
    unchecked_since: int = 0  # the first batch that changed a file after the last check; 0 if none did
    standing: tuple[Standing, ...] = ()  # release 0.2.0 wrote neither this nor `claims`
    claims: tuple[Claim, ...] = ()
    seconds: float = field(default=0.0, compare=False)


@frozen
class Nested(Stored):
    """An event of the subagent that the call `parent_id` started."""

    parent_id: str
    event: Stored


@frozen
class Activity:
    """What a running call is doing now, or what the turn is doing if `call_id` is empty. Shown live, never stored."""

    text: str = ""
    call_id: str = ""
    lines: tuple[str, ...] = ()
    thought: str = ""  # the reasoning that the current reply has streamed so far


Event = Stored | Activity
