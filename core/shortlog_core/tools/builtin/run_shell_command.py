"""`run_shell_command`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from shortlog_core import limits
from shortlog_core.bash import programs
from shortlog_core.bash.marks import checks_by_text, mark
from shortlog_core.bash.outcomes import judge_command
from shortlog_core.bash.script import Script
from shortlog_core.bash.syntax import parse
from shortlog_core.bash.trace import Trace, Traced
from shortlog_core.bash.verdicts import Outcome
from shortlog_core.errors import ToolError
from shortlog_core.events import JobEnded, Status, ToolResult
from shortlog_core.text import short_path
from shortlog_core.tools import wording
from shortlog_core.tools.builtin.apply_patch import ApplyPatch
from shortlog_core.tools.builtin.command_wording import command_action
from shortlog_core.tools.builtin.edit import Edit
from shortlog_core.tools.builtin.job import started
from shortlog_core.tools.builtin.write_file import WriteFile
from shortlog_core.tools.spec import Access, Quote, Spec, Use, parameters
from shortlog_core.tools.wording import Verb
from shortlog_core.values import Json

_PATCHERS = ("apply_patch", "applypatch")
_HELD_BACK = r"(?i)read-only file system|EROFS|network is unreachable|resol(?:ve|ution)|dns error|EAI_AGAIN"
_SANDBOX = (
    " It ran in the sandbox, which has no network, and in which only the project and $TMPDIR can be written. If it"
    " needs more, ask the user to run it with ! or to start without --sandbox"
)


class RunShellCommand(Spec):
    name = "run_shell_command"
    title = "Shell"
    description = "Run a bash command, with no input, in a new shell that starts in the project folder."
    parameters = parameters(
        command="string",
        optional={
            "timeout": "integer: Milliseconds; default 120000",
            "is_background": "boolean: For servers and watchers: returns at once with a job id",
            "directory": "string",
            "description": "string: What it is for, in a few words",
        },
    )
    aliases = ("Bash", "shell", "ShellTool", "shell_command", "exec_command")
    argument_aliases = {
        "cmd": "command",
        "timeout_ms": "timeout",
        "run_in_background": "is_background",
        **dict.fromkeys(("workdir", "dir_path"), "directory"),
    }
    kind = "execute"
    rule = "Bash"
    verb = wording.RUN
    excerpt = "tail"
    cuts_own_output = True

    def access(self, use: Use) -> Access:
        return Access(script=parse(use.text("command")), folder=use.text("directory"))

    def check(self, args: Json) -> None:
        check_length(args["command"])

    def only_looks(self, use: Use) -> bool:
        return programs.script_only_looks(script_of(use))

    def action(self, use: Use, root: str) -> tuple[Verb, str]:
        verb, thing = command_action(script_of(use), root)
        return wording.START if _in_background(use) else verb, thing

    def subject(self, use: Use, root: str) -> str:
        command = re.sub(rf"^cd {re.escape(root)}/? && | 2>&1", "", use.text("command").strip())
        folder = short_path(use.text("directory"), root)
        return wording.shown(command) + ("" if folder == "." else f" (in {wording.shown(folder)})")

    def asking(self, use: Use, root: str) -> str:
        what = "this command in the background" if _in_background(use) else "this command"
        return f"{what} in {wording.shown(use.text('directory'))}" if use.text("directory") else what

    def in_full(self, use: Use) -> str:
        return use.text("command")

    def purpose(self, use: Use) -> str:
        return use.text("description")

    def evidence(self, use: Use, quote: Quote, worked: bool) -> str:
        if len(use.text("command")) > limits.COMMAND_CHARS:  # masking it would take seconds
            return "Tried a command that was too long to run"
        if quote.hidden:
            main = ", ".join(command.program for command in programs.main_commands(script_of(use)))
            return f"Ran {quote(main, 100)} on a file of secrets"
        noise = r"^cd \S+ && | 2>&1| 2>/dev/null| \| (?:head|tail)[ \dn-]*$"
        return "Ran: " + quote(re.sub(noise, "", quote.masked(use.text("command")).strip()), 200, tail=50)

    def falls_short_of_intent(self, use: Use) -> bool:
        return not use.only_looks

    def names(self, use: Use) -> Sequence[str]:
        return re.split(r"""[\s"'<>|;&=():*]+""", use.text("command")[: limits.COMMAND_CHARS])

    def outcome(self, use: Use, ok: bool, exit_code: int | None, output: str) -> Outcome:
        return judge_command(script_of(use), 1 if exit_code is None and not ok else exit_code, output)


def check_length(command: str) -> None:
    if len(command.encode(errors="replace")) > limits.COMMAND_CHARS:
        raise ToolError(f"The command is over {limits.COMMAND_CHARS:,} bytes long. Put it in a file and run that.")


def borrowed_program(script: Script) -> str:
    """Models that know Codex run its tool for patches as a program."""
    return next((command.program for command in script.commands if command.program in _PATCHERS), "")


def sent_to_a_tool(program: str, offered: Sequence[str]) -> ToolError:
    editing = [spec.name for spec in (ApplyPatch, Edit, WriteFile) if spec.name in offered]
    advice = f" Make the change with the tool {' or '.join(editing)}." if editing else ""
    return ToolError(f"{program} is not a program here, so nothing ran.{advice}")


def script_of(use: Use) -> Script:
    assert use.access.script
    return use.access.script


def _in_background(use: Use) -> bool:
    return use.text("is_background").lower() == "true"


def seconds_allowed(args: Json) -> float:
    milliseconds: int = args.get("timeout") or limits.COMMAND_SECONDS * 1000
    return min(milliseconds / 1000, limits.COMMAND_MAX_SECONDS)


class Ran(NamedTuple):
    output: str
    exit_code: int | None  # None: it was ended
    timed_out_after: float | None = None
    trace: Trace | None = None
    lingers: bool = False  # something that it started is still running
    job: int = 0  # as which it goes on, if the user has moved it to the background

    @property
    def stopped(self) -> str:
        return "interrupted" if self.timed_out_after is None else f"timed out after {self.timed_out_after:g} s"

    @property
    def text(self) -> str:
        ended = f"{self.output}\n[{self.stopped}; the command was ended]".lstrip("\n")
        ended += " timeout is in milliseconds." if (self.timed_out_after or 1) < 1 else ""
        return ended if self.exit_code is None else self.output


def result_of(call_id: str, script: Script, ran: Ran, sandboxed: bool = False) -> ToolResult:
    if ran.job:
        return started(call_id, ran.job, ran.output, by_user=True)
    if ran.exit_code is None:
        status: Status = "interrupted" if ran.timed_out_after is None else "failed"
        checks = checks_by_text(script, Outcome(True, ran.stopped))
        return ToolResult(call_id=call_id, status=status, output=ran.text, verdict=ran.stopped, checks=checks)
    traced = ran.trace.read(script, ran.exit_code) if ran.trace else Traced([], complete=False)
    found = mark(script, traced.runs, ran.exit_code, ran.output, complete=traced.complete)
    ending = f"exit code {ran.exit_code}" if ran.exit_code else found.hidden
    if ran.lingers:
        ending += f"{ending and '. '}A process that it started is still running, unwatched; is_background makes a job"
    if sandboxed and found.failed and re.search(_HELD_BACK, ran.output):
        ending += "." + _SANDBOX
    return ToolResult(
        call_id=call_id,
        status="failed" if found.failed else "ok",
        output=f"{ran.output}\n[{ending}]".lstrip("\n") if ending else ran.output,
        exit_code=ran.exit_code,
        verdict=found.verdict,
        checks=found.checks,
    )


def job_ending(job: int, script: Script, ran: Ran) -> JobEnded:
    if ran.exit_code is None:
        return JobEnded(job=job, command=script.source)
    result = result_of("", script, ran)
    return JobEnded(
        job=job,
        exit_code=ran.exit_code,
        command=script.source,
        failed=result.status == "failed",
        verdict=result.verdict,
        tail="\n".join(ran.output[-1500:].split("\n")[-15:]),
        checks=result.checks,
    )
