"""A session's events with their secrets masked, for a log that is meant for sharing.

Events are masked, not finished lines: a line cuts long text short, and half a secret matches no pattern.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import replace

from shortlog_core import events as ev
from shortlog_core.secrets import MASK, is_secret_file, is_secret_name, mask_secrets
from shortlog_core.text import printable
from shortlog_core.tools.calls.registry import use_of

_DEEPEST = 20  # levels of a call's arguments; what lies deeper is masked whole


class Masking:
    """Masks every field that the log's lines and receipts show. It must be given the events in order."""

    def __init__(self, known: Sequence[str]) -> None:
        self._known = known
        # What names a file of secrets may quote it, and a line of such a file has no telling shape.
        self._quoting_calls: set[str] = set()
        self._quoting_batches: set[int] = set()
        self._quoting_jobs: set[int] = set()

    def masked(self, event: ev.Stored) -> ev.Stored:
        match event:
            case ev.UserMessage():
                return replace(event, text=self._line(event.text), typed=self._line(event.typed))
            case ev.AssistantMessage():
                for call in filter(_names_secret_file, event.calls):
                    self._quoting_calls.add(call.id)
                    self._quoting_batches.add(event.batch)
                calls = (replace(call, arguments=self._arguments(call.arguments)) for call in event.calls)
                return replace(event, parts=tuple(calls))
            case ev.ToolResult():
                return self._result(event)
            case ev.Label():
                return replace(event, text=self._stored_line(event.text))
            case ev.JobStarted() if event.call_id in self._quoting_calls:
                self._quoting_jobs.add(event.job)
            case ev.JobEnded():
                verdict = "" if event.job in self._quoting_jobs else self._stored_line(event.verdict)
                return replace(event, verdict=verdict)
            case ev.Receipt():
                return replace(event, checks=tuple(map(self._check, event.checks)))
        return event

    def _result(self, result: ev.ToolResult) -> ev.ToolResult:
        arguments = self._arguments(result.arguments) if result.arguments else result.arguments
        if result.call_id in self._quoting_calls and result.status != "refused":
            return replace(result, arguments=arguments, verdict="", output="")
        first_line = result.output.strip().partition("\n")[0]  # the log shows no more of an output
        verdict = self._stored_line(result.verdict)
        return replace(result, arguments=arguments, verdict=verdict, output=self._text(first_line))

    def _check(self, check: ev.LastRun) -> ev.LastRun:
        may_quote = not check.ok and check.batch in self._quoting_batches
        outcome = "" if may_quote else self._stored_line(check.outcome)
        return check._replace(command=self._stored_line(check.command), outcome=outcome)

    def _arguments(self, arguments: str) -> str:
        try:
            return json.dumps(self._value(json.loads(arguments), depth=0))
        except (ValueError, RecursionError):
            return self._text(arguments)

    def _value(self, value: object, depth: int) -> object:
        if depth > _DEEPEST:
            return MASK
        if isinstance(value, dict):
            return {
                self._text(name): MASK if is_secret_name(name) else self._value(item, depth + 1)
                for name, item in value.items()
            }
        if isinstance(value, list):
            return [self._value(item, depth + 1) for item in value]
        return self._text(value) if isinstance(value, str) else value

    def _text(self, text: str) -> str:
        # A continued line would part `--token` from its value.
        return mask_secrets(printable(text).replace("\\\n", ""), self._known)

    def _line(self, text: str) -> str:
        """Text that is shown on one line. Joining the lines can put a value behind its name, so it is masked twice."""
        return self._text(" ".join(self._text(text).split()))

    def _stored_line(self, text: str) -> str:
        """Text that may have been cut before it was stored. The word at the cut may be half a secret, and goes."""
        return self._line(re.sub(r"(?<!\S)\S+…", "…", text))


def _names_secret_file(call: ev.ToolCall) -> bool:
    use = use_of(call)
    return any(is_secret_file(name) for name in use.spec.names(use))
