"""Turning a finished shell command into the result that the model is given."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from shortlog_core import limits
from shortlog_core.bash.inferred_checks import unfinished_checks
from shortlog_core.bash.marks import Mark, mark
from shortlog_core.bash.script import Script
from shortlog_core.bash.trace import Trace
from shortlog_core.events import FileChange, JobEnded, ToolResult
from shortlog_core.text import clip, revealed
from shortlog_core.tools.builtin.job import started

_JOB_TAIL_CHARS = 1500
_JOB_TAIL_LINES = 15
_MOST_NAMED_FILES = 10
_NAME_CHARS = 200
_STILL_RUNNING_NOTE = "A process that it started is still running, unwatched; is_background makes a job"
_SANDBOX_SYMPTOMS = r"(?i)read-only file system|EROFS|network is unreachable|resol(?:ve|ution)|dns error|EAI_AGAIN"
_SANDBOX_NOTE = (
    "It ran in the sandbox, which has no network, and in which only the project and $TMPDIR can be written. If it"
    " needs more, ask the user to run it with ! or to start without --sandbox"
)


class Ran(NamedTuple):
    """The output and exit status of a command that was run."""

    output: str
    exit_code: int | None  # None if it was interrupted, timed out or moved to the background
    timed_out_after: float | None = None  # in seconds
    trace: Trace | None = None  # bash's report of the exit status of each part of the command
    lingers: bool = False  # a process that the command started is still running
    job: int = 0  # its job number if the user has moved it to the background, and otherwise 0

    @property
    def stop_reason(self) -> str:
        """Why a command with no exit code was stopped."""
        if self.timed_out_after is None:
            return "interrupted"
        return f"timed out after {self.timed_out_after:g} s"

    @property
    def text(self) -> str:
        """The output, with a note if the command was stopped."""
        if self.exit_code is not None:
            return self.output
        text = _with_note(self.output, f"{self.stop_reason}; the command was ended")
        if self.timed_out_after and self.timed_out_after < 1:  # the model probably meant seconds
            text += " timeout is in milliseconds."
        return text


def result_of(call_id: str, script: Script, ran: Ran, sandboxed: bool = False) -> ToolResult:
    if ran.job:  # the user has moved the command to the background
        return started(call_id, ran.job, ran.output, by_user=True)
    if ran.exit_code is None:
        return _result_of_stopped(call_id, script, ran)

    command_mark = _mark_of(script, ran, ran.exit_code)
    notes = []
    if ran.exit_code:
        notes.append(f"exit code {ran.exit_code}")
    elif command_mark.hidden:  # a sentence about a part that failed despite exit code 0, as in `pytest | tail`
        notes.append(command_mark.hidden)
    if ran.lingers:
        notes.append(_STILL_RUNNING_NOTE)
    note = ". ".join(notes)
    if sandboxed and command_mark.failed and re.search(_SANDBOX_SYMPTOMS, ran.output):
        note += f". {_SANDBOX_NOTE}"
    return ToolResult(
        call_id=call_id,
        status="failed" if command_mark.failed else "ok",
        output=_with_note(ran.output, note),
        exit_code=ran.exit_code,
        verdict=command_mark.verdict,
        checks=command_mark.checks,
    )


def job_ending(job: int, script: Script, ran: Ran) -> JobEnded:
    if ran.exit_code is None:
        return JobEnded(job=job, command=script.source)
    command_mark = _mark_of(script, ran, ran.exit_code)
    last_lines = ran.output[-_JOB_TAIL_CHARS:].split("\n")[-_JOB_TAIL_LINES:]
    return JobEnded(
        job=job,
        exit_code=ran.exit_code,
        command=script.source,
        failed=command_mark.failed,
        verdict=command_mark.verdict,
        tail="\n".join(last_lines),
        checks=command_mark.checks,
    )


def _result_of_stopped(call_id: str, script: Script, ran: Ran) -> ToolResult:
    """The result of a command that was interrupted or timed out."""
    checks = unfinished_checks(script, ran.stop_reason)
    result = ToolResult(call_id=call_id, status="interrupted", output=ran.text, verdict=ran.stop_reason, checks=checks)
    if ran.timed_out_after is None:
        return result
    return replace(result, status="failed", note=_advice_after_timeout(ran.timed_out_after))


def _advice_after_timeout(seconds: float) -> str:
    if seconds >= limits.COMMAND_MAX_SECONDS:
        return "timeout cannot be raised any further. To run it with no limit, set is_background."
    return (
        f"If it needs longer, raise timeout (milliseconds, up to {limits.COMMAND_MAX_SECONDS * 1000}). "
        "For a server or a very long run, set is_background."
    )


def with_changes(result: ToolResult, changes: Sequence[FileChange], may_name: Callable[[str], bool]) -> ToolResult:
    """The result with the files that the command changed, and a note that names them to the model."""
    named = _changed_files([change for change in changes if may_name(change.path)])
    note = " ".join(sentence for sentence in (named, result.note) if sentence)
    return replace(result, changes=tuple(changes), note=note)


def _changed_files(changes: Sequence[FileChange]) -> str:
    """A sentence such as `Files changed: a.py, b.py (new).`, or "" if there are none."""
    net: dict[str, FileChange] = {}  # a file comes twice if it was recorded while the command still ran
    for change in changes:
        net[change.path] = net.get(change.path, change)._replace(after=change.after)
    changed = [change for change in net.values() if change.before != change.after]
    if not changed:
        return ""
    names = ", ".join(map(_name_and_fate, changed[:_MOST_NAMED_FILES]))
    if len(changed) > _MOST_NAMED_FILES:
        names += f" and {len(changed) - _MOST_NAMED_FILES:,} more"
    return f"Files changed: {names}."


def _name_and_fate(change: FileChange) -> str:
    name = clip(revealed(change.path).replace("\n", "\\n"), _NAME_CHARS)
    if change.is_creation:
        return f"{name} (new)"
    if change.is_deletion:
        return f"{name} (deleted)"
    return name


def _mark_of(script: Script, ran: Ran, exit_code: int) -> Mark:
    if ran.trace is None:  # the statuses of the parts are unknown, so only the exit code and the output count
        return mark(script, runs=[], exit_code=exit_code, output=ran.output, complete=False)
    traced = ran.trace.read(script, exit_code)
    return mark(script, traced.runs, exit_code, ran.output, complete=traced.complete)


def _with_note(output: str, note: str) -> str:
    if not note:
        return output
    return f"{output}\n[{note}]".lstrip("\n")
