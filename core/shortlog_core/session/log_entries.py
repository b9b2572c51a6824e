"""The entries of the log: requests, the lines of their batches, and the messages that were sent in mid-turn."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from shortlog_core import events as ev
from shortlog_core.session.batch import Batch
from shortlog_core.session.headers import header, line_counts, with_commit
from shortlog_core.session.targets import changed_besides_edits, changed_in_words, outcome
from shortlog_core.text import one_line

REQUEST_CHARS = 300  # how much of a user's message the log shows
SHORT_HASH = 7
_ANSWER_CHARS = 160
_FENCED_CODE = re.compile(r"(?ms)^ *(?P<fence>`{3,}|~{3,})[^`\n]*$.*?(?:^ *(?P=fence)|\Z)")
_TABLE = re.compile(r"(?m)^[^|\n]*\|.*\n[ |:-]+$(?:\n[^|\n]*\|.*)*")  # a header, the rule below it, and the rows
_HEADING = re.compile(r"#+ ")
# The files that a title says were written or deleted, as in `Wrote a.py, b.py and c.py`.
_SAID_TO_BE_CHANGED = re.compile(r"(?i)\b(?:wrote|writing|deleted) ((?:\S+(?:,| and) )*\S+)")


@dataclass(slots=True, kw_only=True)
class LoggedBatch:
    number: int
    mark: ev.Status | None  # None while a command of it has not ended
    ok: bool = True  # no call failed, was refused or was interrupted, including those that the line leaves out
    time: float = 0.0
    label: str = ""
    header: str = ""
    outcome: str = ""
    changed: Sequence[str] = ()  # the names of the files that its commands and subagents changed
    counts: str = ""  # added and removed lines, such as "+2 -1"
    commits: int = 0  # how many git commits it made
    commit: str = ""  # the hash of the last of them
    paths: tuple[str, ...] = ()  # the files that it changed
    takes_back: range = range(0)  # set only for an undo or a revert
    committed_in: str = ""  # the hash of the commit that the user made of it
    undone: Literal["", "undone", "partly undone"] = ""
    is_quiet: bool = False  # it has only bookkeeping and polls, so the log leaves it out
    calls: list[ev.Json] | None = None  # only in a detailed log
    matches: bool = True  # the batch contains the text that is searched for
    excerpt: str = ""  # the words around that text, unless only the label has it
    awaits_label: bool = False

    @staticmethod
    def of(batch: Batch) -> "LoggedBatch":
        line = LoggedBatch(number=batch.number, mark=batch.mark)
        line.describe(batch, with_header=True)
        return line

    def describe(self, batch: Batch, *, with_header: bool) -> None:
        """Sets the fields that are worked out from the batch's calls and results."""
        if with_header:
            self.header = header([batch])
        self.outcome = outcome(batch)
        self.changed = changed_besides_edits(batch)
        self.counts = line_counts(batch.changes)
        self.commits = len(batch.commits)
        self.commit = batch.commit_hash

    @property
    def title(self) -> str:
        return with_commit(self.label or self.header, self.commit)

    @property
    def facts(self) -> str:
        """The outcome, and then the changed files that the title leaves out: `3 passed · changed a.py`."""
        if not self.changed:
            return self.outcome
        named = {word.rstrip(",;)") for files in _SAID_TO_BE_CHANGED.findall(self.title) for word in files.split()}
        unnamed = [name for name in self.changed if name not in named]
        return " · ".join(part for part in (self.outcome, changed_in_words(unnamed)) if part)


class MidTurnMessage(NamedTuple):
    """A message that the user sent while a turn was running. It is part of that turn."""

    text: str
    excerpt: str = ""  # the words around the text that is searched for

    @property
    def matches(self) -> bool:
        return bool(self.excerpt)


@dataclass(slots=True)
class LoggedRequest:
    """A turn, or an undo."""

    text: str
    time: float
    entries: list[LoggedBatch | MidTurnMessage] = field(default_factory=list)
    answer: str = ""  # the first line of the closing message
    answer_excerpt: str = ""  # the words around the text that is searched for, if an answer has it
    receipt: ev.Receipt | None = None
    seconds: float = 0.0
    is_undo: bool = False
    woken: str = ""  # the heading of a turn that a job's end began; `text` is then the message that the job was for
    is_found: bool = False  # it is a search's result, and so has only the entries that match
    excerpt: str = ""  # the words around the text that is searched for, if `text` has it

    @property
    def batches(self) -> list[LoggedBatch]:
        return [entry for entry in self.entries if isinstance(entry, LoggedBatch)]

    @property
    def last_time(self) -> float:
        return max([self.time + self.seconds, *(line.time for line in self.batches)])

    @property
    def shown_entries(self) -> list[LoggedBatch | MidTurnMessage]:
        """The entries that get a line. A search shows whatever matches."""
        if self.is_found:
            return self.entries
        return [entry for entry in self.entries if not (isinstance(entry, LoggedBatch) and entry.is_quiet)]


def first_line_of(answer: str) -> str:
    """The first line of a Markdown answer's prose or else its first heading, without the marks for bold."""
    prose = _TABLE.sub("", _FENCED_CODE.sub("", answer))
    lines = [line.strip() for line in prose.split("\n") if any(map(str.isalnum, line))]
    if not lines:
        return ""
    sentences = (line for line in lines if not _HEADING.match(line))
    first = next(sentences, lines[0].lstrip("# "))
    return re.sub(r"\*\*(\w[^*]*)\*\*", r"\1", one_line(first, _ANSWER_CHARS))


def mark_undone(lines: Sequence[LoggedBatch]) -> None:
    """Sets `undone` on each of a session's lines. An undo may take back only some files, and may itself be undone."""
    taken_back: dict[str, set[int]] = {}  # for each path, the batches whose change to it is no longer there
    for line in reversed(lines):
        undone_paths = {path for path in line.paths if line.number in taken_back.get(path, ())}
        standing_paths = set(line.paths) - undone_paths
        if line.takes_back:
            for path in standing_paths:
                taken_back.setdefault(path, set()).update(line.takes_back)
        if not undone_paths:
            line.undone = ""
        elif standing_paths:
            line.undone = "partly undone"
        else:
            line.undone = "undone"


def requests_since(requests: Sequence[LoggedRequest], since: float) -> list[LoggedRequest]:
    """The requests that were still being worked on at `since`, or came later. One with no time is kept."""
    if not since:
        return list(requests)
    return [request for request in requests if not request.time or request.last_time >= since]
