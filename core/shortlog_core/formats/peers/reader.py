"""What the readers share: gathering scattered records into whole batches, and judging them."""

import hashlib
import json
import posixpath
import re
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime

from shortlog_core import events as ev
from shortlog_core.bash.marks import checks_by_text
from shortlog_core.bash.output import head_and_tail
from shortlog_core.bash.verdicts import Outcome
from shortlog_core.changes.log import HUNKS
from shortlog_core.text import printable, short_path
from shortlog_core.tools.calls.registry import use_of
from shortlog_core.tools.file_edits import diff

_PATIENCE = 6  # how many later messages a reply's results may come after
_NO_RESULT = "[The file has no result for this call.]"


@dataclass
class PeerReply:
    key: object
    time: float
    text: str = ""
    calls: dict[str, ev.ToolCall] = field(default_factory=dict)  # by their own ids
    results: dict[str, ev.ToolResult] = field(default_factory=dict)


class Reader:
    agent: str

    def __init__(self, folder: str) -> None:
        """`folder` stands for the project's until the file names that."""
        self.root = folder
        self._versions: dict[str, bytes] = {}  # the contents that changes refer to, compressed
        self._queue: deque[PeerReply | ev.Stored] = deque()
        self._time = 0.0
        self._turn_time: float | None = None  # of the open turn's latest event
        self._batches = 0
        self._ids: set[str] = set()
        self._started = False

    @staticmethod
    def knows(record: ev.Json) -> bool:
        """Whether this record can only be from that agent."""
        raise NotImplementedError

    def read(self, record: ev.Json) -> None:
        raise NotImplementedError

    def feed(self, record: ev.Json) -> None:
        with suppress(ValueError):
            self._time = datetime.fromisoformat(str(record.get("timestamp"))).timestamp()
        self.read(record)

    def load(self, version: str) -> bytes:
        if version and version not in self._versions:
            raise FileNotFoundError(version)
        return zlib.decompress(self._versions[version]) if version else b""

    # For the readers

    def start(self, folder: object, certain: bool = True) -> None:
        if folder and isinstance(folder, str) and not self._started:
            self.root, self._started = folder, certain
            self._queue.appendleft(ev.SessionStarted(format=0, id="", cwd=folder, time=self._time))

    def user(self, text: str) -> None:
        if text.strip():
            self._queue.append(ev.UserMessage(text=text.strip(), time=self._time))

    def turn_ended(self) -> None:
        self._queue.append(ev.TurnEnded(outcome="done", time=self._time))

    def summary(self, text: str) -> None:
        if text.strip():
            self._queue.append(ev.Compacted(keep_from=0, summary=text, time=self._time))

    def reply(self, key: object) -> PeerReply:
        found = next((each for each in self._queue if isinstance(each, PeerReply) and each.key == key), None)
        if found is None:
            self._queue.append(found := PeerReply(key, self._time))
        return found

    def call(self, reply: PeerReply, their_id: str, name: str, args: object) -> None:
        if their_id not in reply.calls:
            ours = f"{their_id}-{len(self._ids)}" if their_id in self._ids or not their_id else str(their_id)
            self._ids.add(ours)
            reply.calls[their_id] = ev.ToolCall(id=ours, name=str(name), arguments=json.dumps(args, ensure_ascii=False))

    def awaiting(self, their_id: str) -> tuple[PeerReply, ev.ToolCall] | None:
        replies = (each for each in self._queue if isinstance(each, PeerReply))
        return next(
            ((r, r.calls[their_id]) for r in replies if their_id in r.calls and their_id not in r.results), None
        )

    def result(
        self,
        their_id: str,
        output: str,
        status: ev.Status,
        exit_code: int | None = None,
        changes: tuple[ev.FileChange, ...] = (),
        judged_as: ev.ToolCall | None = None,
    ) -> None:
        """`status` is what that agent said. A command's own output and exit code may say otherwise."""
        if not (found := self.awaiting(their_id)):
            return
        (reply, call), output = found, head_and_tail(output)
        result = ev.ToolResult(call_id=call.id, status=status, output=output, exit_code=exit_code, time=self._time)
        use = use_of(judged_as or call)
        if use.spec.kind == "execute" and status in ("ok", "failed") and (script := use.access.script):
            background = use.text("is_background").lower() == "true"
            outcome = use.spec.outcome(use, status == "ok", exit_code, printable(output))
            outcome = Outcome(True, outcome.verdict) if "<tool_use_error>" in output[:20] else outcome
            checks = () if background or (exit_code is None and judged_as) else checks_by_text(script, outcome)
            result = replace(
                result, status="failed" if outcome.failed else "ok", verdict=outcome.verdict, checks=checks
            )
        reply.results[their_id] = replace(result, changes=changes) if changes and status == "ok" else result

    def _stored(self, text: str, kind: str) -> str:
        data = text.encode(errors="replace")
        self._versions[version := f"{kind}{hashlib.sha256(data).hexdigest()}"] = zlib.compress(data, 1)
        return version

    def _relative(self, path: str) -> str:
        return short_path(
            posixpath.normpath(posixpath.join(self.root, path)) if self.root[:1] == "/" else path, self.root
        )

    def whole_change(self, path: str, before: str | None, after: str | None) -> ev.FileChange:
        old, new = ("" if text is None else self._stored(text, "644:") for text in (before, after))
        return ev.FileChange(self._relative(path), old, new, *diff(self.load(old), self.load(new))[1:])

    def partial_change(self, path: str, patch: str) -> ev.FileChange:
        """From unified hunks. Without line numbers they serve for blame, but make no patch."""
        hunks = re.sub(r"(?s)\A.*?(?=^@@)", "", patch, count=1, flags=re.M).removesuffix("\n") + "\n"
        version = self._stored(hunks, HUNKS)
        counts = (len(re.findall(rf"(?m)^\{sign}", hunks)) for sign in "+-")
        return ev.FileChange(self._relative(path), HUNKS, version, *counts)

    # For whoever reads the file

    def events(self, idle: bool = False, ended: bool = False) -> Iterator[ev.Stored]:
        """Those that are complete. `idle`: nothing more has been written for now. `ended`: nothing more will be."""
        while self._queue:
            head = self._queue[0]
            if isinstance(head, PeerReply) and not ended and len(self._queue) <= _PATIENCE:
                followed = len(self._queue) > 1 or (idle and bool(head.calls))
                if not followed or len(head.results) < len(head.calls):
                    return
            yield from self._events_of(self._queue.popleft())
        if ended:
            yield from self._end_turn()

    def _end_turn(self) -> Iterator[ev.Stored]:
        if self._turn_time is not None:
            ended, self._turn_time = self._turn_time, None
            yield ev.TurnEnded(outcome="done", time=ended)

    def _events_of(self, item: PeerReply | ev.Stored) -> Iterator[ev.Stored]:
        match item:
            case ev.UserMessage():
                yield from self._end_turn()
                self._turn_time = item.time
                yield item
            case ev.TurnEnded():
                yield from self._end_turn()
            case ev.Compacted():
                yield replace(item, keep_from=self._batches + 1)
            case ev.Stored():
                yield item
            case PeerReply() if item.calls or item.text.strip():
                if self._turn_time is None:
                    yield ev.UserMessage(text="(went on)", time=item.time)
                self._turn_time = max([item.time, *(result.time for result in item.results.values())])
                self._batches += bool(item.calls)
                message = ev.AssistantMessage.of(item.text, [*item.calls.values()], self._batches if item.calls else 0)
                yield replace(message, time=item.time)
                for their_id, call in item.calls.items():
                    lost = ev.ToolResult(call_id=call.id, status="interrupted", output=_NO_RESULT, verdict="no result")
                    yield item.results.get(their_id, lost)
                yield from [ev.BatchEnded()] if item.calls else []


def text_of(content: object) -> str:
    """A string, or a list of blocks of which some have text."""
    if isinstance(content, list):
        return "\n".join(str(each["text"]) for each in content if isinstance(each, dict) and each.get("text"))
    return content if isinstance(content, str) else ""


def is_injected(text: str) -> bool:
    """Context that an agent adds as a user's message: one element, such as <environment_context>…</…>."""
    return bool(re.match(r"\s*<[a-z]+[_-][\w-]+[ >]", text)) and text.rstrip().endswith(">")
