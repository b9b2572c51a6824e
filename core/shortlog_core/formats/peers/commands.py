"""Judging another agent's commands by shortlog's rules."""

from dataclasses import replace

from shortlog_core import events as ev
from shortlog_core.bash.marks import Mark, untraced_mark
from shortlog_core.bash.script import Script
from shortlog_core.text import printable
from shortlog_core.tools import error_wording
from shortlog_core.tools.builtin import job
from shortlog_core.tools.builtin.run_shell_command import in_background
from shortlog_core.tools.calls.registry import use_of


def script_in(call: ev.ToolCall) -> Script | None:
    """The script that the call runs, or None if the call is not a shell command."""
    use = use_of(call)
    return use.access.script if use.spec.kind == "execute" else None


def judged(result: ev.ToolResult, call: ev.ToolCall, known: dict[str, Mark]) -> ev.ToolResult:
    """A command's result with our own status, verdict (like "2 failed") and checks.

    The result of any other tool, or of a command that was refused or interrupted, is returned unchanged.
    Reading an output is the slow part of reading a session, so its mark is taken from `known`, or added to it.
    """
    script = script_in(call)
    if script is None or result.status not in ("ok", "failed"):
        return result
    if error_wording.is_tagged(result.output):  # Claude Code could not run it
        return replace(result, status="failed", unwatched=False)
    if result.status == "ok" and in_background(use_of(call)):
        return job.going_on(result)  # the file does not record its end
    exit_code = result.exit_code
    if exit_code is None and result.status == "failed":  # the file does not say with which code
        exit_code = 1
    key = f"{call.id} {exit_code} {len(result.output)}"
    if key not in known:
        known[key] = untraced_mark(script, exit_code, printable(result.output))
    mark = known[key]
    return replace(result, status="failed" if mark.failed else "ok", verdict=mark.verdict, checks=mark.checks)
