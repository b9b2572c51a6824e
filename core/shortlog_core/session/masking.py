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
from shortlog_core.tools.builtin.commits import bears_on_commits
from shortlog_core.tools.builtin.run_shell_command import RunShellCommand
from shortlog_core.tools.calls.registry import use_of
from shortlog_core.tools.spec import Use

_CheckRun = TypeVar("_CheckRun", ev.LastRun, ev.Standing)
_FIRST_LINES = 3
_DEEPEST = 20  # in a call's JSON arguments, anything nested deeper than this is replaced with MASK
# An unknown tool may take a password under any name, such as `text` or `value`. So only these arguments are kept.
_HARMLESS_ARGUMENTS = ("file_path", "filePath", "path", "skill")
# A line such as `DB_URL="…"`, perhaps after the line number that a tool put before it.
_SETTING = re.compile(r"""(?m)^[ \d]*[\t→:]?(?:export )?(?P<name>[A-Z_][A-Z\d_]*) ?= ?["']?(?P<value>[^\s"']+)""")


class Masking:
    """Masks every field that the log's lines and receipts show. It must be given the events in order."""

    def __init__(self, known: Sequence[str]) -> None:
        self._known = set(known)  # secret values, such as the user's API keys
        # Once a model has seen a file of secrets such as .env, any of its prose may quote that file.
        self._has_seen_secrets = False
        # The calls that name such a file, and those calls' batches and jobs. Their output is dropped altogether,
        # because it may quote secrets from the file that no pattern would recognise.
        self._secret_file_calls: set[str] = set()
        self._secret_file_batches: set[int] = set()
        self._secret_file_jobs: set[int] = set()
        self._unknown_calls: set[str] = set()  # the calls of unknown tools, such as an MCP server's
        self._batch_of_call: dict[str, int] = {}  # a subagent's call counts as part of the batch that delegated it

    def masked(self, event: ev.Stored, parent_id: str = "") -> ev.Stored:
        """`parent_id` is set for a subagent's event: it is the call that started the subagent."""
        match event:
            case ev.Nested():
                return replace(event, event=self.masked(event.event, event.parent_id))
            case ev.UserMessage():
                for attachment in event.attachments:
                    if is_secret_file(attachment.name):
                        self._note_secrets(attachment.text)
                return replace(event, text=self.masked_line(event.text), typed=self.masked_line(event.typed))
            case ev.Woken():
                return replace(event, request=self.masked_line(event.request))
            case ev.UserCommand() if _names_secret_file(Use(RunShellCommand(), {"command": event.command})):
                self._note_secrets(event.output)
            case ev.AssistantMessage():
                return self._masked_reply(event, parent_id)
            case ev.ToolResult():
                return self._masked_result(event)
            case ev.Label():
                return replace(event, text=self._masked_truncated_line(event.text))
            case ev.JobStarted() if event.call_id in self._secret_file_calls:
                self._secret_file_jobs.add(event.job)
            case ev.JobEnded():
                return self._masked_job_ending(event)
            case ev.Receipt():
                return self.masked_receipt(event)
        return event

    def _note_secrets(self, contents: str) -> None:
        """Learns the values in a file of secrets, since the model may go on to put them in its commands."""
        self._has_seen_secrets = True
        for name, value in _SETTING.findall(contents):
            is_plain_word = value.isalpha() and value.islower()  # such as "production"
            if is_secret_name(name) or not is_plain_word:
                self._known.add(value)

    def _masked_reply(self, reply: ev.AssistantMessage, parent_id: str) -> ev.AssistantMessage:
        if not reply.calls:
            answer = "" if self._has_seen_secrets else self._masked_text(reply.text)
            return replace(reply, parts=(ev.Text(text=answer),))
        batch = self._batch_of_call.get(parent_id, reply.batch)
        for call in reply.calls:
            self._batch_of_call[call.id] = batch
            use = use_of(call)
            if use.spec.kind == "other":
                self._unknown_calls.add(call.id)
            if _names_secret_file(use):
                self._secret_file_calls.update({call.id, parent_id} - {""})
                self._secret_file_batches.add(batch)
        # The log shows none of the text that comes with calls.
        return replace(reply, parts=tuple(map(self._masked_call, reply.calls)))

    def _masked_call(self, call: ev.ToolCall) -> ev.ToolCall:
        use = use_of(call)
        if call.id in self._unknown_calls:
            args = {name: value for name, value in use.args.items() if name in _HARMLESS_ARGUMENTS}
            return replace(call, name=use.spec.name, arguments=self._masked_arguments(args))
        if call.peer_name:
            call = replace(call, peer_arguments=self._masked_arguments(call.as_written.args))
        return replace(call, arguments=self._masked_arguments(call.args))

    def _masked_job_ending(self, ending: ev.JobEnded) -> ev.JobEnded:
        if ending.job in self._secret_file_jobs:
            self._note_secrets(ending.tail)
            return replace(ending, verdict="", tail="")
        verdict = self._masked_truncated_line(ending.verdict)
        return replace(ending, verdict=verdict, tail=self._masked_output(ending.tail))

    def _masked_result(self, result: ev.ToolResult) -> ev.ToolResult:
        arguments = self._masked_rewritten_arguments(result)
        if result.call_id in self._secret_file_calls and result.status != "refused":  # a refused call read nothing
            self._note_secrets(result.output)
            return replace(result, arguments=arguments, verdict="", output="", diff="")
        if result.call_id in self._unknown_calls and result.status == "failed":  # the error may quote an argument
            return replace(result, arguments=arguments, verdict="", output="")
        return replace(
            result,
            arguments=arguments,
            verdict=self._masked_truncated_line(result.verdict),
            output=self._masked_output(result.output),
            diff=self._masked_text("\n".join(line for line in result.diff.split("\n") if line.startswith("@@"))),
        )

    def _masked_rewritten_arguments(self, result: ev.ToolResult) -> str:
        """The arguments that a hook gave the call, or "" if the log is to use those of the call itself."""
        if not result.arguments or result.call_id in self._unknown_calls:
            return ""
        return self._masked_arguments(ev.ToolCall(id="", name="", arguments=result.arguments).args)

    def _masked_output(self, output: str) -> str:
        """Only the lines that the log may show: the first, which may give an error's cause, and those of commits."""
        lines = output.strip().split("\n")
        commits = filter(bears_on_commits, lines[_FIRST_LINES:])
        return self._masked_text("\n".join([*lines[:_FIRST_LINES], *commits]))

    def masked_receipt(self, receipt: ev.Receipt) -> ev.Receipt:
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
        if self._has_seen_secrets:
            return claim._replace(text=MASK)
        return claim._replace(text=self._masked_truncated_line(claim.text))

    def _masked_arguments(self, args: ev.Json) -> str:
        if self._has_seen_secrets:
            args = {name: value for name, value in args.items() if name != "description"}
        return json.dumps(self._masked_json(args, depth=0))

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

    def masked_line(self, text: str) -> str:
        """The text masked and joined into one line.

        It is masked again after joining, which can bring a name such as `password:` next to its value.
        """
        return self._masked_text(" ".join(self._masked_text(text).split()))

    def _masked_truncated_line(self, text: str) -> str:
        """Masks text that may have been truncated before it was stored.

        A word that ends in `…` may be half a secret, which no pattern would match, so that word is removed.
        """
        return self.masked_line(re.sub(r"(?<!\S)\S+…", "…", text))


def _names_secret_file(use: Use) -> bool:
    return any(is_secret_file(name) for name in use.spec.names(use))
