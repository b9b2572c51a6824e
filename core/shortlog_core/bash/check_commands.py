"""Whether a command's words say that it runs a check: a test, a type check, a lint or a build.

There is no list of task runners. A command is a check if the program, or the task, script or subcommand that it
starts, is named like one. A word in any other place only names something, as in `pip install pytest`.
"""

import posixpath
import re
import shlex
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from shortlog_core.bash import programs
from shortlog_core.bash.check_words import is_chore, is_plain_task, kind_of_program, kind_of_task
from shortlog_core.bash.script import Command
from shortlog_core.events import CheckKind
from shortlog_core.text import one_line

# The operands of these programs are files or other things, and never tasks: `mkdir build`, `git checkout test`.
_TAKE_NO_TASK = {
    *("mkdir", "rmdir", "rm", "cp", "mv", "ln", "touch", "chmod", "chown", "tee", "tar", "zip", "unzip", "rsync"),
    *("git", "gh", "curl", "wget", "ssh", "open", "kill", "pkill", "killall", "man", "mktemp", "sed", "find"),
}
# After one of these words comes a task or a whole command, perhaps with the name of a container or package first.
_STARTS_SOMETHING = {"run", "run-script", "run-many", "exec", "x", "dlx", "tool", "task", "workspace", "compose"}
# These say that what follows is a command even under an unknown wrapper, as in `xvfb-run npm test`.
_TOOLCHAINS = {"npm", "npx", "pnpm", "yarn", "bun", "deno", "node", "go", "cargo", "make", "python", "python3", "uv"}
_SHELLS = ("sh", "bash", "zsh", "dash")
# With no target, or with one of _BUILD_TARGETS, these build.
_BUILDERS = {"make", "gmake", "ninja", "cmake", "xcodebuild", "mvn", "mvnw"}
_BUILD_TARGETS = {"all", "package", "--build"}
_MAVEN = ("mvn", "mvnw")  # its `install` builds, unlike make's
# What `check` means for programs that check only one thing.
_MEANING_OF_CHECK: dict[str, CheckKind] = {"ruff": "lint", "biome": "lint", "cargo": "types", "ty": "types"}
_TOOLS_AS_SUBCOMMANDS = ("vet", "clippy", "credo")
_FORMATTER = r"fmt|format|prettier|black|isort"
_ONLY_REPORTS = {"--check", "--check-only", "--verify-no-changes", "--dry-run", "-l"}  # a formatter's options
_OPTIONS_THAT_RUN_NOTHING = {"--version", "--help", "--collect-only", "--co", "--dry-run", "--list", "--listTests"}
_CHORES_OF_A_CHECKER = {"version", "help", "config", "cache", "install", "init", "list", "sync", "open", "fmt"}
_TASK = r":?[A-Za-z][\w:#@-]*"  # not a path, nor a file's name
_SCRIPT_FILE = r"\.(?:sh|bash|py|[cm]?[jt]s|rb|pl|php|ps1)$"
_ECHOED_COMMAND = r"^(?:\[[\w:-]+\] )?[$>] (\w.{0,200})$"
_MOST_ECHOED = 30
_MOST_LAYERS = 4  # of commands that start other commands


class NamedCheck(NamedTuple):
    """What a command's words say of the check that it runs."""

    kind: CheckKind
    name: str  # the word that says so: `pytest`, `test:ci` or `vet`
    arguments: tuple[str, ...] = ()  # the words after it
    leading: tuple[str, ...] = ()  # the words between the program and it, such as `--filter web`
    is_tool: bool = False  # `name` is one checker, and not a task that may run any


def name_of(command: Command) -> str:
    """The command as it could be typed, on one line. This is the name that identifies a check."""
    words = [word if word in command.expanded else shlex.quote(word) for word in command.words]
    return one_line(" ".join(words))


def is_check(command: Command) -> bool:
    return named_check(command) is not None


def named_check(command: Command) -> NamedCheck | None:
    return _check_in(command, _MOST_LAYERS)


def may_run_a_check(command: Command) -> bool:
    """Whether the command runs code of the project, so that a tool's summary in its output is its own."""
    if command.program == "git":
        return programs.subcommand(command) in ("commit", "push")  # through hooks
    starts_a_task = command.program in _TOOLCHAINS or not _STARTS_SOMETHING.isdisjoint(command.operands[:2])
    return command.program not in _TAKE_NO_TASK and (starts_a_task or programs.runs_code(command))


def echoed_kinds(output: str) -> list[CheckKind]:
    """The kinds of check that a task runner or a git hook announced in the output, as in `$ tsc --noEmit`."""
    commands = re.findall(_ECHOED_COMMAND, output, re.MULTILINE)[:_MOST_ECHOED]
    checks = (check for source in commands for check in _in_shell_code(source, _MOST_LAYERS))
    return list(dict.fromkeys(check.kind for check in checks))


def _check_in(command: Command, layers_left: int) -> NamedCheck | None:
    if not command.words or not layers_left:
        return None
    if command.program in _TAKE_NO_TASK or programs.only_looks(command):
        return None
    if _is_format_check(command):
        return NamedCheck("lint", command.program, command.arguments, is_tool=True)
    if _OPTIONS_THAT_RUN_NOTHING.intersection(command.arguments):
        return None
    kind = kind_of_program(command.program)
    if kind:
        return _checker(kind, command)
    if programs.is_interpreter(command):
        return _interpreted(command, layers_left)
    return _task_of(command) or _script(command.core) or _started_by(command, layers_left) or _plain_build(command)


def _is_format_check(command: Command) -> bool:
    """Whether it is a formatter that only reports, as in `cargo fmt --check` and `gofmt -l .`."""
    formats = any(re.search(_FORMATTER, word) for word in (command.program, *command.operands[:2]))
    return formats and not _ONLY_REPORTS.isdisjoint(command.arguments) and "-w" not in command.arguments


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
    if "--check" in options or (command.program in _SHELLS and "-n" in options):  # these check the syntax
        return NamedCheck("lint", command.program, rest, is_tool=True)
    if not rest:
        return None
    if any(re.fullmatch(r"-\w*[ce]", option) for option in options):  # the operand is code
        checks = _in_shell_code(rest[0], layers_left) if command.program in _SHELLS else []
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
    if "/" not in path:
        return None
    folder, _, name = path.rpartition("/")
    is_script_file = re.search(_SCRIPT_FILE, name)
    if "." in name and not is_script_file:  # as in `go run /tmp/a_test.go`
        return None
    has_subcommand = arguments and re.fullmatch(_TASK, arguments[0])
    if has_subcommand and not is_script_file:  # a program that was built for a trial: `/tmp/app-test status`
        return None
    if has_subcommand and is_chore(arguments[0]):
        return None
    kind = kind_of_task(name)
    if kind is None and posixpath.basename(folder) == "lint":
        kind = "lint"
    return NamedCheck(kind, name, tuple(arguments)) if kind else None


def _task_of(command: Command) -> NamedCheck | None:
    """The check of `PROGRAM [options] TASK`, such as `nx test app` or `pnpm --filter web test`."""
    arguments = command.arguments
    if command.program in ("npm", "pnpm") and arguments[:1] == ("ci",):  # it installs
        return None
    if command.program in ("npm", "pnpm", "cargo") and arguments[:1] == ("t",):
        return NamedCheck("test", "test", arguments[1:])
    index = _index_of_task(arguments)
    if index is None:
        return None
    tasks = list(takewhile(_kind_of, arguments[index:]))
    if tasks[0] == "test":  # what follows are names of tests, as in `cargo test build`
        tasks = ["test"]
    kind = _kind_of_all(tasks)
    rest = arguments[index + len(tasks) :]
    if kind == "check" and command.program in _MEANING_OF_CHECK:
        return NamedCheck(_MEANING_OF_CHECK[command.program], command.program, rest, is_tool=True)
    return NamedCheck(kind, tasks[-1], rest, leading=arguments[:index], is_tool=tasks[-1] in _TOOLS_AS_SUBCOMMANDS)


def _kind_of_all(tasks: Sequence[str]) -> CheckKind:
    """The kind of a run of these tasks. It is "check" for a mixture, as in `make lint test`."""
    kinds = {kind for kind in map(_kind_of, tasks) if kind}
    if kinds == {"build", "test"}:  # as in `zig build test`
        return "test"
    return kinds.pop() if len(kinds) == 1 else "check"


def _kind_of(word: str) -> CheckKind | None:
    task = word.partition(" ")[0]  # as in `sbt "testOnly a.B"`
    return kind_of_task(task) if re.fullmatch(_TASK, task) else None


def _index_of_task(arguments: Sequence[str]) -> int | None:
    """Where the arguments name a check as the thing to do, or None if they name something else first."""
    index = _first_operand(arguments)
    while index < len(arguments) and arguments[index] in ("clean", "fmt", "format"):  # `mvn clean test`
        index += 1 + _first_operand(arguments[index + 1 :])
    if index < len(arguments) and _kind_of(arguments[index]):
        return index
    # What seemed to be the value of an option may be the task, as in `cargo -q test`.
    is_last = index == len(arguments)
    for earlier in range(1, index):
        follows_short_option = not arguments[earlier - 1].startswith("--")
        if is_plain_task(arguments[earlier]) and (follows_short_option or is_last):
            return earlier
    return None


def _first_operand(arguments: Sequence[str]) -> int:
    """The index of the first word that is neither an option nor perhaps an option's value."""
    may_be_a_value = False
    for index, word in enumerate(arguments):
        is_option = word.startswith(("-", "+"))  # `cargo +nightly`
        if not is_option and not may_be_a_value and "=" not in word:
            return index
        may_be_a_value = word.startswith("-") and word != "--" and "=" not in word
    return len(arguments)


def _started_by(command: Command, layers_left: int) -> NamedCheck | None:
    """The check that the command starts in turn, as in `mise run test` and `docker compose run app pytest`."""
    arguments = command.arguments
    index = _first_operand(arguments)
    for position, word in enumerate(arguments[: index + 1]):
        if word in _STARTS_SOMETHING:
            found = _after_starting_word(arguments[position:], layers_left)
            return found and found._replace(leading=(*arguments[:position], *found.leading))
        if word in _TOOLCHAINS or word in _SHELLS or kind_of_program(word):
            return _check_in(Command(arguments[position:]), layers_left - 1)
    for position, word in enumerate(arguments[:-1]):
        if word in ("--", "-c", "--command") and arguments[position + 1] in _TOOLCHAINS:  # `nix develop -c cargo test`
            return _check_in(Command(arguments[position + 1 :]), layers_left - 1)
    return None


def _after_starting_word(words: tuple[str, ...], layers_left: int) -> NamedCheck | None:
    """The check in words such as `run test:ci`, `exec -- go test` or `run --rm app pytest`."""
    if "--" in words[:-1] and words[0] != "run":  # after `run TASK --` come the task's own arguments
        return _check_in(Command(words[words.index("--") + 1 :]), layers_left - 1)
    as_a_program = Command(words)
    found = _task_of(as_a_program) or _started_by(as_a_program, layers_left)
    if found and not kind_of_program(found.name):
        return found
    # The command comes first, or after options and one name. An option may or may not have a value, so try each place.
    last_place = _first_operand(words[1:]) + 2
    for place in range(1, min(last_place + 1, len(words))):
        inner = Command(words[place:])
        if inner.program.startswith("-"):
            continue
        if inner.program in _TAKE_NO_TASK or programs.only_looks(inner) or inner.program in ("install", "add"):
            return None
        if check := _check_in(inner, layers_left - 1):
            return check
    return None


def _plain_build(command: Command) -> NamedCheck | None:
    """The check of a build tool with no task of a check's name, such as `make -j4` or `mvn package`."""
    if command.program not in _BUILDERS:
        return None
    arguments = command.arguments
    has_no_target = _first_operand(arguments) == len(arguments) and "clean" not in arguments
    installs_by_maven = command.program in _MAVEN and "install" in arguments
    if has_no_target or installs_by_maven or _BUILD_TARGETS.intersection(arguments):
        return NamedCheck("build", "build")
    return None
