"""The Agent Client Protocol (ACP), version 1: converting shortlog's events to `session/update` notifications."""

import posixpath
from collections.abc import Iterator
from contextlib import suppress

from shortlog_core import events as ev
from shortlog_core.changes.net_diff import Load
from shortlog_core.events import Json
from shortlog_core.file_version import ABSENT, Version
from shortlog_core.formats import acp_content
from shortlog_core.screen.receipt import receipt_text
from shortlog_core.session.batch import Batch, Step
from shortlog_core.session.headers import header
from shortlog_core.text import printable
from shortlog_core.tools.builtin import job
from shortlog_core.tools.calls.registry import use_of
from shortlog_core.tools.spec import SearchSpec, Spec

# From a turn's outcome to ACP's `stopReason`. Other outcomes have no `stopReason` of their own.
STOP_REASONS = {"interrupted": "cancelled", "max_turns": "max_turn_requests", "max_tokens": "max_tokens"}
# From shortlog's kinds of tool to ACP's.
_KINDS = {"read": "read", "edit": "edit", "execute": "execute", "fetch": "fetch", "delegate": "think", "steer": "think"}
_MOST_DIFFS = 20  # for one call


class Updates:
    """Converts one session's events, given in order, into the updates that are sent to the editor."""

    def __init__(self, root: str, load: Load) -> None:
        self._root = root
        self._load = load  # returns the contents of a file version
        self._running: dict[str, ev.ToolCall] = {}  # by id
        # How much of the reply that is streaming has already been sent to the editor.
        self._text_was_sent = False
        self._thought_chars_sent = 0

    def of(self, event: ev.Event, replaying: bool = False) -> Iterator[Json]:
        """The updates for one event. `replaying` means that the event is from a saved session that is being loaded."""
        match event:
            case ev.UserMessage() if replaying:  # a live message was typed in the editor, which already shows it
                yield _chunk(event.typed or event.text, kind="user_message")
            case ev.Woken():  # only in a session that the REPL wrote
                yield remark(f"{job.why_woken(event)}.")
            case ev.TextDelta():
                self._text_was_sent = True
                yield _chunk(event.text)
            case ev.Activity():
                yield from self._of_activity(event)
            case ev.AssistantMessage():
                yield from self._of_reply(event)
            case ev.Nested(event=ev.AssistantMessage() as reply):  # from a subagent: only its calls are shown
                yield from self._of_calls(reply)
            case (ev.ToolResult() as result) | ev.Nested(event=ev.ToolResult() as result):
                yield from self._of_result(result)
            case ev.Label() if event.text:  # ACP has no batches, so the label becomes the first call's title
                yield _call_update(event.call_ids[0], title=event.text)
            case ev.TodosSet():
                yield {"sessionUpdate": "plan", "entries": [_plan_entry(todo) for todo in event.todos]}
            case ev.ModeSet() if not replaying:
                yield {"sessionUpdate": "current_mode_update", "currentModeId": event.mode}
            case ev.Receipt():
                yield remark(receipt_text(event))
            case ev.Notice():
                yield remark(event.text)
            case ev.JobEnded(failed=True):
                yield remark(job.notice(event).text)
            case ev.Retrying():
                yield remark(f"{event.reason} Retrying.")

    def _of_activity(self, activity: ev.Activity) -> Iterator[Json]:
        # `thought` is all of the reply's reasoning so far, and the editor needs only the new part.
        new_thought = activity.thought[self._thought_chars_sent :]
        if new_thought:
            self._thought_chars_sent = len(activity.thought)
            yield _chunk(new_thought, kind="agent_thought")
        elif activity.call_id in self._running:
            update = _call_update(activity.call_id, status="in_progress")
            if any(activity.lines):  # the call's latest output, unless every line is empty
                update["content"] = [acp_content.code("\n".join(activity.lines))]
            yield update

    def _of_reply(self, reply: ev.AssistantMessage) -> Iterator[Json]:
        if reply.text and not self._text_was_sent:
            yield _chunk(reply.text)
        self._text_was_sent = False
        self._thought_chars_sent = 0
        yield from self._of_calls(reply)

    def _of_calls(self, reply: ev.AssistantMessage) -> Iterator[Json]:
        for call in reply.calls:
            self._running[call.id] = call
            use = use_of(call)
            prose = use.spec.prose(use)  # text in the call that is meant for the user, such as a plan
            if prose:
                yield _chunk(f"\n\n{prose}\n\n")
            paths = [posixpath.join(self._root, path) for path in (*use.access.reads, *use.access.writes)]
            yield {
                "sessionUpdate": "tool_call",
                "toolCallId": call.id,
                "title": self._title(Step(call)),
                "kind": _kind(use.spec),
                "status": "pending",
                "locations": [{"path": posixpath.normpath(path)} for path in paths],
                "rawInput": call.args,
            }

    def _of_result(self, result: ev.ToolResult) -> Iterator[Json]:
        call = self._running.pop(result.call_id, None)
        if call is None:
            return
        content = []
        if result.output and not result.diff:  # an edit is shown by its diffs alone
            content.append(acp_content.code(result.output))
        for change in result.changes[:_MOST_DIFFS]:
            with suppress(OSError):  # a version may no longer be stored
                content.append(self._diff(change))
        status = "completed" if result.status == "ok" else "failed"
        yield _call_update(call.id, status=status, title=self._title(Step(call, result)), content=content)

    def _title(self, step: Step) -> str:
        return header([Batch(steps=(step,), root=self._root)])

    def _diff(self, change: ev.FileChange) -> Json:
        old = self._contents(change.before)
        new = self._contents(change.after)
        return acp_content.file_diff(posixpath.join(self._root, change.path), old, new)

    def _contents(self, version: Version) -> bytes | None:
        """The file's contents, or None if the file did not exist."""
        if version == ABSENT:
            return None
        return self._load(version)


def remark(text: str) -> Json:
    """A message from shortlog itself. It is put in a code block, to set it apart from the model's text."""
    return _chunk(f"\n\n{acp_content.fenced(printable(text))}\n\n")


def _chunk(text: str, kind: str = "agent_message") -> Json:
    return {"sessionUpdate": f"{kind}_chunk", "content": {"type": "text", "text": text}}


def _call_update(call_id: str, **fields: object) -> Json:
    return {"sessionUpdate": "tool_call_update", "toolCallId": call_id, **fields}


def _plan_entry(todo: ev.Todo) -> Json:
    return {"content": todo.content, "status": todo.status, "priority": "medium"}


def _kind(spec: Spec) -> str:
    if isinstance(spec, SearchSpec):
        return "search"
    return _KINDS.get(spec.kind, "other")
