"""The tool `run_shell_command`. The bash parser and the wording of commands are imported lazily, for start-up."""

import re
from collections.abc import Sequence

from shortlog_core import limits
from shortlog_core.bash import programs
from shortlog_core.bash.script import Script
from shortlog_core.bash.verdicts import Outcome
from shortlog_core.errors import ToolError
from shortlog_core.text import short_path
from shortlog_core.tools import wording
from shortlog_core.tools.builtin.apply_patch import ApplyPatch
from shortlog_core.tools.builtin.edit import Edit
from shortlog_core.tools.builtin.write_file import WriteFile
from shortlog_core.tools.spec import Access, Commit, Quote, Spec, Use, parameters
from shortlog_core.tools.wording import Verb
from shortlog_core.values import Json

_PATCH_PROGRAMS = ("apply_patch", "applypatch")
# The parts of a command that add nothing to a label.
_NOISE = (
    r"^cd \S+ && "  # a change of folder at the start
    r"| 2>&1| 2>/dev/null"  # redirections of stderr
    r"| \| (?:head|tail)[ \dn-]*$"  # a final `| head` or `| tail`
)
_EVIDENCE_CHARS = 200
_EVIDENCE_PROGRAMS_CHARS = 100
_NAME_SEPARATORS = r"""[\s"'<>|;&=():*]+"""


class RunShellCommand(Spec):
    name = "run_shell_command"
    title = "Shell"
    description = "Run a bash command, with no input, in a new shell that starts in the project folder."
    parameters = parameters(
        command="string",
        optional={
            "timeout": "integer: Milliseconds; default 120000",
            "is_background": "boolean: For servers and long runs: returns at once with a job id",
            "directory": "string",
            "description": "string: What it is for, in a few words",
        },
    )
    aliases = ("Bash", "shell", "ShellTool", "shell_command", "exec_command")
    argument_aliases = {
        "cmd": "command",
        "timeout_ms": "timeout",
        "run_in_background": "is_background",
        "workdir": "directory",
        "dir_path": "directory",
    }
    kind = "execute"
    rule = "Bash"
    verb = wording.RUN
    excerpt = "tail"  # the screen shows the last lines of the output
    cuts_own_output = True

    def access(self, use: Use) -> Access:
        from shortlog_core.bash.syntax import parse

        return Access(script=parse(use.text("command")), folder=use.text("directory"))

    def check(self, args: Json) -> None:
        check_length(args["command"])

    def only_looks(self, use: Use) -> bool:
        return programs.script_only_looks(script_of(use))

    def action(self, use: Use, root: str) -> tuple[Verb, str]:
        from shortlog_core.tools.builtin.command_wording import command_action

        verb, target = command_action(script_of(use), root)
        if in_background(use) and verb is wording.RUN:
            verb = wording.START
        return verb, target

    def subject(self, use: Use, root: str) -> str:
        from shortlog_core.tools.builtin.command_wording import without_noise

        command = without_noise(use.text("command")[: limits.COMMAND_CHARS].strip())
        command = command.removeprefix(f"cd {root} && ").removeprefix(f"cd {root}/ && ")
        folder = short_path(use.text("directory"), root)
        if folder == ".":  # the project's folder, which is the default
            return wording.shown(command)
        return f"{wording.shown(command)} (in {wording.shown(folder)})"

    def asking(self, use: Use, root: str) -> str:
        """The words after "Allow" in a permission question."""
        what = "this command"
        if in_background(use):
            what += " in the background"
        folder = use.text("directory")
        if folder:
            what += f" in {wording.shown(folder)}"
        return what

    def in_full(self, use: Use) -> str:
        """The text to show below a permission question."""
        return use.text("command")

    def purpose(self, use: Use) -> str:
        return use.text("description")

    def means(self, use: Use) -> str:
        from shortlog_core.tools.builtin.command_wording import programs_in

        return programs_in(script_of(use))

    def commits(self, use: Use, output: str, *, ok: bool) -> list[Commit]:
        if "git" not in use.text("command"):  # saves parsing the command
            return []
        from shortlog_core.tools.builtin.command_wording import programs_besides_commit
        from shortlog_core.tools.builtin.commits import commits_made

        script = script_of(use)
        commits = commits_made(script, output, ok=ok)
        return [commit._replace(besides=programs_besides_commit(script)) for commit in commits]

    def evidence(self, use: Use, quote: Quote) -> str:
        """A short account of the call, for the model that writes the label."""
        if len(use.text("command")) > limits.COMMAND_CHARS:  # masking its secrets would take seconds
            return "Tried a command that was too long to run"
        if quote.hidden:  # the command names a file of secrets, so only its programs are given
            program_names = ", ".join(command.program for command in programs.main_commands(script_of(use)))
            return f"Ran {quote(program_names, _EVIDENCE_PROGRAMS_CHARS)} on a file of secrets"
        masked = quote.masked(use.text("command")).strip()
        return "Ran: " + quote(re.sub(_NOISE, "", masked), _EVIDENCE_CHARS, tail=50)

    def names(self, use: Use) -> Sequence[str]:
        """The words of the command, any of which may name a file of secrets."""
        return re.split(_NAME_SEPARATORS, use.text("command")[: limits.COMMAND_CHARS])

    def outcome(self, use: Use, ok: bool, exit_code: int | None, output: str) -> Outcome:
        from shortlog_core.bash.outcomes import judge_command

        if exit_code is None and not ok:  # the record says that the command failed, but not with which code
            exit_code = 1
        return judge_command(script_of(use), exit_code, output)


def check_length(command: str) -> None:
    if len(command.encode(errors="replace")) > limits.COMMAND_CHARS:
        raise ToolError(f"The command is over {limits.COMMAND_CHARS:,} bytes long. Put it in a file and run that.")


def patch_program_in(script: Script) -> str:
    """The name `apply_patch` or `applypatch` if the script runs it as a program, and otherwise "".

    Models trained for OpenAI's Codex agent try this, because Codex provides `apply_patch` as a program.
    """
    return next((command.program for command in script.commands if command.program in _PATCH_PROGRAMS), "")


def not_a_program_error(program: str, offered: Sequence[str]) -> ToolError:
    """The error for running `apply_patch` in the shell. It names the offered tools that can make the change instead."""
    message = f"{program} is not a program here, so nothing ran."
    editing_tools = [spec.name for spec in (ApplyPatch, Edit, WriteFile) if spec.name in offered]
    if editing_tools:
        message += f" Make the change with the tool {' or '.join(editing_tools)}."
    return ToolError(message)


def script_of(use: Use) -> Script:
    assert use.access.script
    return use.access.script


def in_background(use: Use) -> bool:
    # The arguments are not validated yet, so the value may be either a boolean or a string.
    return use.text("is_background").lower() == "true"


def seconds_allowed(args: Json) -> float:
    milliseconds: int = args.get("timeout") or limits.COMMAND_SECONDS * 1000
    if milliseconds < 0:
        raise ToolError(f"timeout must be a number of milliseconds, 0 or more, not {milliseconds}.")
    return min(milliseconds / 1000, limits.COMMAND_MAX_SECONDS)
