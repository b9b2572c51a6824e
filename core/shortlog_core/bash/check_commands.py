"""Whether a command's words say that it runs a check: a test, a type check, a lint or a build.

There is no list of task runners. A command is a check if the program, or the task, script or subcommand that it
starts, is named like one. A word in any other place only names something, as in `pip install pytest`.
"""

import posixpath
import re
import shlex
from collections.abc import Sequence
from itertools import takewhile

from shortlog_core.bash import programs, tasks
from shortlog_core.bash.check_words import is_chore, is_plain_task, kind_of_program, kind_of_task
from shortlog_core.bash.script import Command
from shortlog_core.bash.tasks import NamedCheck
from shortlog_core.events import CheckKind
from shortlog_core.text import one_line

# The operands of these programs are files or other things, and never tasks: `mkdir build`, `git checkout test`.
_TAKE_NO_TASK = {
    *("mkdir", "rmdir", "rm", "cp", "mv", "ln", "touch", "chmod", "chown", "tee", "tar", "zip", "unzip", "rsync"),
    *("git", "gh", "curl", "wget", "ssh", "open", "kill", "pkill", "killall", "man", "mktemp", "sed", "find"),
}
# After one of these words comes a task or a whole command, perhaps with the name of a container or package first.
_STARTS_SOMETHING = {
    *("run", "run-script", "run-many", "affected", "exec", "x", "dlx"),
    *("tool", "task", "workspace", "compose", "flake"),
}
# These say that what follows is a command even under an unknown wrapper, as in `xvfb-run npm test`.
_TOOLCHAINS = {"npm", "npx", "pnpm", "yarn", "bun", "deno", "node", "go", "cargo", "make", "python", "python3", "uv"}
_RUN_THEIR_PACKAGES = ("pnpm", "yarn", "bun")
_INSTALLS = ("install", "add", "i", "remove")
_FORMATTER = r"fmt|format|fixer|prettier|black|isort"
_CHECK_OPTION = r"--?check(?:-only|-formatted)?|--(?:mode=|syntax-)check|--verify-no-changes|--set-exit-if-changed"
_OPTIONS_OF_A_DRY_RUN = {"--dry-run", "-l"}  # a formatter's
_RUNS_NOTHING = r"-h|--(?:version|help|collect-only|co|fixtures|no-run|dry-run|list\S*)"  # options
_CHORES_OF_A_CHECKER = {"version", "help", "config", "cache", "install", "init", "list", "sync", "open", "fmt"}
_SCRIPT_FILE = r"\.(?:sh|bash|py|[cm]?[jt]s|rb|pl|php|ps1)$"
_SHOWS_OTHER_OUTPUT = r"(?:logs?|capture|show|view|status|tail|attach|read|get|list)\b"  # `tmux capture-pane`
_ECHOED_COMMAND = r"^(?:\[[\w:-]+\] )?[$>] (\w.{0,200})$"
_MOST_ECHOED = 30
_MOST_WORDS_BEFORE_A_COMMAND = 16
_MOST_LAYERS = 4  # of commands that start other commands


def name_of(command: Command) -> str:
    """The command as it could be typed, on one line. This is the name that identifies a check."""
    words = [word if word in command.expanded else shlex.quote(word) for word in command.words]
    return one_line(" ".join(words))


def is_check(command: Command) -> bool:
    return named_check(command) is not None


def named_check(command: Command) -> NamedCheck | None:
    return _check_in(command, _MOST_LAYERS)


def may_run_a_check(command: Command) -> bool:
    """Whether a tool's summary in the command's output is its own, and not one that it only displays."""
    if command.program == "git":
        return programs.subcommand(command) in ("commit", "push")  # through hooks
    if not command.words or command.program in _TAKE_NO_TASK or programs.only_looks(command):
        return False
    return not any(re.match(_SHOWS_OTHER_OUTPUT, word) for word in command.operands[:2])


def echoed_kinds(output: str) -> list[CheckKind]:
    """The kinds of check that a task runner or a git hook announced in the output, as in `$ tsc --noEmit`."""
    commands = re.findall(_ECHOED_COMMAND, output, re.MULTILINE)[:_MOST_ECHOED]
    checks = (check for source in commands for check in _in_shell_code(source, _MOST_LAYERS))
    return list(dict.fromkeys(check.kind for check in checks))


def _check_in(command: Command, layers_left: int) -> NamedCheck | None:
    if not command.words or not layers_left:
        return None
    is_own_script = command.core[0].startswith(".")  # `./test` is not the shell's `test`
    if not is_own_script and (command.program in _TAKE_NO_TASK or programs.only_looks(command)):
        return None
    if _only_reports(command):
        return NamedCheck(
            "lint",
            f"{command.program} --check",
            tuple(word for word in command.operands if word not in ("fmt", "format")),
            is_tool=True,
        )
    is_dry_run_of_make = command.program == "make" and "-n" in command.arguments
    if is_dry_run_of_make or any(re.fullmatch(_RUNS_NOTHING, word) for word in command.arguments):
        return None
    kind = kind_of_program(command.program)
    if kind:
        return _checker(kind, command)
    if programs.is_interpreter(command):
        return _interpreted(command, layers_left)
    return (
        tasks.check_of_task(command)
        or _script(command.core)
        or _started_by(command, layers_left)
        or tasks.plain_build(command)
    )


def _only_reports(command: Command) -> bool:
    """Whether it is a program that would rewrite files, but is told to report, as in `black --check` and `gofmt -l`."""
    arguments = command.arguments
    if command.program == "sbt":  # it takes a task and its options as one word
        arguments = tuple(" ".join(arguments).split())
    if any(re.fullmatch(_CHECK_OPTION, word) for word in arguments):
        return True
    formats = any(re.search(_FORMATTER, word) for word in (command.program, *command.operands[:2]))
    return formats and not _OPTIONS_OF_A_DRY_RUN.isdisjoint(arguments) and "-w" not in arguments


def _checker(kind: CheckKind, command: Command) -> NamedCheck | None:
    if _CHORES_OF_A_CHECKER.intersection(command.arguments[:1]):
        return None
    return NamedCheck(kind, command.program, command.arguments, is_tool=True)


def _interpreted(command: Command, layers_left: int) -> NamedCheck | None:
    """The check of `node --test`, `bash ci/test.sh`, `python manage.py test` or `sh -c "make test"`."""
    options = list(takewhile(lambda word: word.startswith("-"), command.arguments))
    rest = command.arguments[len(options) :]
    if "--test" in options:
        return NamedCheck("test", "test", rest)
    if command.program in programs.SHELLS and "-n" in options:  # it checks the syntax
        return NamedCheck("lint", command.program, rest, is_tool=True)
    if not rest:
        return None
    if any(re.fullmatch(r"-\w*[ce]", option) for option in options):  # the operand is code
        if command.program not in programs.SHELLS:
            return None
        checks = _in_shell_code(rest[0], layers_left)
        tests = [check for check in checks if check.kind == "test"]
        return next(iter(tests or checks), None)
    return _check_in(Command((f"./{rest[0]}", *rest[1:])), layers_left - 1)


def _in_shell_code(source: str, layers_left: int) -> list[NamedCheck]:
    from shortlog_core.bash.syntax import parse

    checks = (_check_in(command, layers_left - 1) for command in parse(source).commands)
    return [check for check in checks if check]


def _script(words: Sequence[str]) -> NamedCheck | None:
    """The check of a script that is named like one, such as `./scripts/run-tests.sh` or `tasks/lint/go`."""
    path, *arguments = words
    folder, _, name = path.rpartition("/")
    is_script_file = re.search(_SCRIPT_FILE, name)
    is_plain_program = "/" in path and "." not in name  # unlike the file in `go run /tmp/a_test.go`
    if not is_script_file and not is_plain_program:
        return None
    has_subcommand = arguments and tasks.looks_like_a_task(arguments[0])
    if has_subcommand and not is_script_file:  # a program that was built for a trial: `/tmp/app-test status`
        return None
    if has_subcommand and is_chore(arguments[0]):
        return None
    kind = kind_of_task(name)
    if kind is None and posixpath.basename(folder) == "lint":
        kind = "lint"
    return NamedCheck(kind, name, tuple(arguments)) if kind else None


def _started_by(command: Command, layers_left: int) -> NamedCheck | None:
    """The check that the command starts in turn, as in `mise run test` and `docker compose run app pytest`."""
    arguments = command.arguments
    index = tasks.first_operand(arguments)
    for position, word in enumerate(arguments[: index + 1]):
        if word in _STARTS_SOMETHING:
            found = _after_starting_word(arguments[position:], layers_left)
            return found and found._replace(leading=(*arguments[:position], *found.leading))
        if word in _TOOLCHAINS or word in programs.SHELLS or kind_of_program(word):
            return _check_in(Command(arguments[position:]), layers_left - 1)
    if command.program in _RUN_THEIR_PACKAGES and _names_a_program(arguments[index:]):
        return _check_in(Command(arguments[index:]), layers_left - 1)
    for position, word in enumerate(arguments[:-1]):
        if word in ("--", "-c", "--command") and arguments[position + 1] in _TOOLCHAINS:  # `nix develop -c cargo test`
            return _check_in(Command(arguments[position + 1 :]), layers_left - 1)
    return None


def _names_a_program(words: Sequence[str]) -> bool:
    """Whether a package manager's operands are a program and its task, as in `pnpm playwright test`."""
    if len(words) < 2 or words[0] in _INSTALLS:
        return False
    return is_plain_task(words[1]) or words[1] in _STARTS_SOMETHING


def _after_starting_word(words: tuple[str, ...], layers_left: int) -> NamedCheck | None:
    """The check in words such as `run test:ci`, `exec -- go test` or `run --rm app pytest`."""
    if not layers_left:
        return None
    if "--" in words[:-1] and words[0] != "run":  # after `run TASK --` come the task's own arguments
        after_dashes = _check_in(Command(words[words.index("--") + 1 :]), layers_left - 1)
        if after_dashes:
            return after_dashes
    as_a_program = Command(words)
    found = tasks.check_of_task(as_a_program) or _started_by(as_a_program, layers_left - 1)
    if found and not kind_of_program(found.name):
        return found
    # The command comes first, or after options and one name. An option may or may not have a value, so try each place.
    rest = words[1:]
    place_after_a_name = tasks.first_operand(rest) + 1
    for place in range(min(place_after_a_name + 1, len(rest), _MOST_WORDS_BEFORE_A_COMMAND)):
        inner = Command(rest[place:])
        if inner.program.startswith("-"):
            continue
        if inner.program in _TAKE_NO_TASK or programs.only_looks(inner) or inner.program in _INSTALLS:
            return None
        if check := _check_in(inner, layers_left - 1):
            return check
    return None
