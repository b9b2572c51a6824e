"""A session's events with their secrets masked, for a log that is meant for sharing.

Masking is done on the events, before the log's lines truncate their text: half a secret would match no pattern.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from shortlog_core import events as ev
from shortlog_core.bash.tallies import counts_tests
from shortlog_core.secrets import MASK, is_secret_file, is_secret_name, mask_secrets
from shortlog_core.text import printable
from shortlog_core.tools.builtin.commits import may_name_commit
from shortlog_core.tools.calls.registry import use_of

_CheckRun = TypeVar("_CheckRun", ev.LastRun, ev.Standing)
_FIRST_LINES = 3
_DEEPEST = 20  # in a call's JSON arguments, anything nested deeper than this is replaced with MASK


class Masking:
    """Masks every field that the log's lines and receipts show. It must be given the events in order."""

    def __init__(self, known: Sequence[str]) -> None:
        self._known = known  # secret values, such as the user's API keys
        # The calls that name a secrets file such as .env, and those calls' batches and jobs. Their output is dropped
        # altogether, because it may quote secrets from the file that no pattern would recognise.
        self._secret_file_calls: set[str] = set()
        self._secret_file_batches: set[int] = set()
        self._secret_file_jobs: set[int] = set()

    def masked(self, event: ev.Stored) -> ev.Stored:
        match event:
            case ev.UserMessage():
                return replace(event, text=self._masked_line(event.text), typed=self._masked_line(event.typed))
            case ev.AssistantMessage():
                return self._masked_reply(event)
            case ev.ToolResult():
                return self._masked_result(event)
            case ev.Label():
                return replace(event, text=self._masked_truncated_line(event.text))
            case ev.JobStarted() if event.call_id in self._secret_file_calls:
                self._secret_file_jobs.add(event.job)
            case ev.JobEnded():
                return self._masked_job_ending(event)
            case ev.Receipt():
                return self._masked_receipt(event)
        return event

    def _masked_reply(self, reply: ev.AssistantMessage) -> ev.AssistantMessage:
        if not reply.calls:
            # Once the model has read a file of secrets, any answer may quote it.
            answer = "" if self._secret_file_calls else self._masked_text(reply.text)
            return replace(reply, parts=(ev.Text(text=answer),))
        for call in filter(_names_secret_file, reply.calls):
            self._secret_file_calls.add(call.id)
            self._secret_file_batches.add(reply.batch)
        calls = map(self._masked_call, reply.calls)
        return replace(reply, parts=tuple(calls))  # the log shows none of the text that comes with calls

    def _masked_call(self, call: ev.ToolCall) -> ev.ToolCall:
        if call.peer_name:
            call = replace(call, peer_arguments=self._masked_arguments(call.peer_arguments))
        return replace(call, arguments=self._masked_arguments(call.arguments))

    def _masked_job_ending(self, ending: ev.JobEnded) -> ev.JobEnded:
        if ending.job in self._secret_file_jobs:
            return replace(ending, verdict="", tail="")
        verdict = self._masked_truncated_line(ending.verdict)
        return replace(ending, verdict=verdict, tail=self._masked_output(ending.tail))

    def _masked_result(self, result: ev.ToolResult) -> ev.ToolResult:
        arguments = self._masked_arguments(result.arguments) if result.arguments else result.arguments
        if result.call_id in self._secret_file_calls and result.status != "refused":  # a refused call read nothing
            return replace(result, arguments=arguments, verdict="", output="", diff="")
        return replace(
            result,
            arguments=arguments,
            verdict=self._masked_truncated_line(result.verdict),
            output=self._masked_output(result.output),
            diff=self._masked_text("\n".join(line for line in result.diff.split("\n") if line.startswith("@@"))),
        )

    def _masked_output(self, output: str) -> str:
        """Only the lines that the log may show: the first, which may give an error's cause, and those of commits."""
        lines = output.strip().split("\n")
        commits = filter(may_name_commit, lines[_FIRST_LINES:])
        return self._masked_text("\n".join([*lines[:_FIRST_LINES], *commits]))

    def _masked_receipt(self, receipt: ev.Receipt) -> ev.Receipt:
        return replace(
            receipt,
            checks=tuple(map(self._masked_run, receipt.checks)),
            standing=tuple(map(self._masked_run, receipt.standing)),
            claims=tuple(map(self._masked_claim, receipt.claims)),
        )

    def _masked_run(self, run: _CheckRun) -> _CheckRun:
        # A failed check's outcome may be a line of its output.
        may_quote_secret_file = run.batch in self._secret_file_batches and not counts_tests(run.outcome)
        outcome = "" if may_quote_secret_file else self._masked_truncated_line(run.outcome)
        return run._replace(command=self._masked_truncated_line(run.command), outcome=outcome)

    def _masked_claim(self, claim: ev.Claim) -> ev.Claim:
        if self._secret_file_calls:  # the answer may quote the file
            return claim._replace(text=MASK)
        return claim._replace(text=self._masked_truncated_line(claim.text))

    def _masked_arguments(self, arguments: str) -> str:
        try:
            return json.dumps(self._masked_json(json.loads(arguments), depth=0))
        except (ValueError, RecursionError):
            return self._masked_text(arguments)

    def _masked_json(self, value: object, depth: int) -> object:
        if depth > _DEEPEST:
            return MASK
        if isinstance(value, dict):
            return {
                self._masked_text(name): MASK if is_secret_name(name) else self._masked_json(item, depth + 1)
                for name, item in value.items()
            }
        if isinstance(value, list):
            return [self._masked_json(item, depth + 1) for item in value]
        return self._masked_text(value) if isinstance(value, str) else value

    def _masked_text(self, text: str) -> str:
        # Shell line continuations are removed first, since one could separate `--token` from its value.
        return mask_secrets(printable(text).replace("\\\n", ""), self._known)

    def _masked_line(self, text: str) -> str:
        """The text masked and joined into one line.

        It is masked again after joining, which can bring a name such as `password:` next to its value.
        """
        return self._masked_text(" ".join(self._masked_text(text).split()))

    def _masked_truncated_line(self, text: str) -> str:
        """Masks text that may have been truncated before it was stored.

        A word that ends in `…` may be half a secret, which no pattern would match, so that word is removed.
        """
        return self._masked_line(re.sub(r"(?<!\S)\S+…", "…", text))


def _names_secret_file(call: ev.ToolCall) -> bool:
    use = use_of(call)
    return any(is_secret_file(name) for name in use.spec.names(use))
