"""The Agent Client Protocol, version 1: our events as its updates, and our questions as its requests."""

import posixpath
from collections.abc import Iterator, Sequence
from contextlib import suppress

from shortlog_core import events as ev
from shortlog_core.changes.log import Load
from shortlog_core.events import Json
from shortlog_core.permissions.questions import Question
from shortlog_core.screen.log import receipt_row
from shortlog_core.session.batch import Batch, Step
from shortlog_core.session.headers import header
from shortlog_core.text import printable
from shortlog_core.tools.builtin import job
from shortlog_core.tools.calls.registry import use_of
from shortlog_core.tools.file_edits import is_binary
from shortlog_core.tools.spec import SearchSpec

STOP_REASONS = {"interrupted": "cancelled", "max_turns": "max_turn_requests", "max_tokens": "max_tokens"}
_KINDS = {"read": "read", "edit": "edit", "execute": "execute", "fetch": "fetch", "delegate": "think", "steer": "think"}
_MOST_DIFFS = 20


def permission(question: Question, root: str, own_id: str) -> Json:
    """An option's id is the answer's choice."""
    options = [("once", "Allow", "allow_once")]
    options += (
        [("session", f"Allow {question.for_session} for this session", "allow_always")] if question.for_session else []
    )
    options += [("always", f"Always allow {', '.join(question.rules)}", "allow_always")] if question.rules else []
    reason, preview = f" ({question.reason})" if question.reason else "", question.preview
    content = [_diff(posixpath.join(root, path), old, new) for path, old, new in preview.files]
    call = {"toolCallId": question.call_id or own_id, "title": printable(f"Allow {question.text}?{reason}")}
    return {
        "toolCall": call | ({"content": content or [_content(_fenced(preview.text))]} if preview.text else {}),
        "options": [
            {"optionId": i, "name": name, "kind": kind} for i, name, kind in (*options, ("no", "Refuse", "reject_once"))
        ],
    }


def choice(title: str, options: Sequence[str], own_id: str) -> Json:
    """The protocol has no other way to ask. An option's id is its index."""
    offered = [{"optionId": str(at), "name": name, "kind": "allow_once"} for at, name in enumerate(options)]
    none = {"optionId": "no", "name": "None of these", "kind": "reject_once"}
    return {"toolCall": {"toolCallId": own_id, "title": title}, "options": [*offered, none]}


def chunk(text: str, kind: str = "agent_message") -> Json:
    return {"sessionUpdate": f"{kind}_chunk", "content": {"type": "text", "text": text}}


def remark(text: str) -> Json:
    return chunk(f"\n\n{_fenced(printable(text))}\n\n")


def _fenced(text: str) -> str:
    fence = "`" * 3
    while fence in text:
        fence += "`"
    return f"{fence}\n{text}\n{fence}"


def _content(text: str) -> Json:
    return {"type": "content", "content": {"type": "text", "text": text}}


def _diff(path: str, old: bytes | None, new: bytes | None) -> Json:
    if is_binary(old or b"") or is_binary(new or b""):
        return _content(f"{path} is binary.")
    before, after = (None if side is None else side.decode(errors="replace") for side in (old, new))
    return {"type": "diff", "path": path, "oldText": before, "newText": after or ""}


class Updates:
    def __init__(self, root: str, load: Load) -> None:
        self._root, self._load = root, load
        self._calls: dict[str, ev.ToolCall] = {}
        self._streamed = False
        self._thought = 0  # how much of it has been sent

    def of(self, event: ev.Event, replaying: bool = False) -> Iterator[Json]:
        match event:
            case ev.UserMessage() if replaying:
                yield chunk(event.typed or event.text, "user_message")
            case ev.TextDelta():
                self._streamed = True
                yield chunk(event.text)
            case ev.Activity() if event.thought[self._thought :]:
                new, self._thought = event.thought[self._thought :], len(event.thought)
                yield chunk(new, "agent_thought")
            case ev.Activity() if event.call_id in self._calls:
                lines = {"content": [_content(_fenced("\n".join(event.lines)))]} if any(event.lines) else {}
                yield _update(event.call_id, status="in_progress", **lines)
            case ev.AssistantMessage():
                yield from [chunk(event.text)] if event.text and not self._streamed else []
                self._streamed, self._thought = False, 0
                yield from self._begun(event)
            case ev.Nested(event=ev.AssistantMessage() as inner):
                yield from self._begun(inner)
            case ev.ToolResult() | ev.Nested(event=ev.ToolResult()):
                yield from self._ended(event.event if isinstance(event, ev.Nested) else event)
            case ev.Label() if event.text:
                yield _update(event.call_ids[0], title=event.text)
            case ev.TodosSet():
                yield {
                    "sessionUpdate": "plan",
                    "entries": [{**each._asdict(), "priority": "medium"} for each in event.todos],
                }
            case ev.ModeSet() if not replaying:
                yield {"sessionUpdate": "current_mode_update", "currentModeId": event.mode}
            case ev.Receipt():
                yield remark(receipt_row(event).text)
            case ev.Notice() | ev.JobEnded(failed=True):
                yield remark((job.notice(event) if isinstance(event, ev.JobEnded) else event).text)
            case ev.Retrying():
                yield remark(f"{event.reason} Retrying.")

    def _begun(self, message: ev.AssistantMessage) -> Iterator[Json]:
        for call in message.calls:
            use, self._calls[call.id] = use_of(call), call
            paths = (*use.access.reads, *use.access.writes)
            yield from [chunk(f"\n\n{text}\n\n")] if (text := use.spec.prose(use)) else []
            yield {
                "sessionUpdate": "tool_call",
                "toolCallId": call.id,
                "title": header([Batch((Step(call),), root=self._root)]),
                "kind": "search" if isinstance(use.spec, SearchSpec) else _KINDS.get(use.spec.kind, "other"),
                "status": "pending",
                "locations": [{"path": posixpath.normpath(posixpath.join(self._root, path))} for path in paths],
                "rawInput": call.args,
            }

    def _ended(self, result: ev.Stored) -> Iterator[Json]:
        if isinstance(result, ev.ToolResult) and (call := self._calls.pop(result.call_id, None)):
            content = [_content(_fenced(result.output))] if result.output and not result.diff else []
            for change in result.changes[:_MOST_DIFFS]:
                with suppress(OSError):
                    sides = (self._load(version) if version else None for version in (change.before, change.after))
                    content.append(_diff(posixpath.join(self._root, change.path), *sides))
            title = header([Batch((Step(call, result),), root=self._root)])
            yield _update(
                call.id, status="completed" if result.status == "ok" else "failed", title=title, content=content
            )


def _update(call_id: str, **fields: object) -> Json:
    return {"sessionUpdate": "tool_call_update", "toolCallId": call_id, **fields}
