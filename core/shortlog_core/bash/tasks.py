"""Reading the task out of a command of the form `PROGRAM [options] TASK`, whatever the program is."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from shortlog_core.bash.check_words import is_plain_task, kind_of_task
from shortlog_core.bash.script import Command
from shortlog_core.events import CheckKind

# With no target, or with one of _BUILD_TARGETS, these build.
_BUILDERS = {"make", "gmake", "ninja", "cmake", "xcodebuild", "mvn", "mvnw"}
_BUILD_TARGETS = {"all", "package", "--build"}
_MAVEN = ("mvn", "mvnw")  # its `install` builds, unlike make's
# What `check` means for programs that check only one thing.
_MEANING_OF_CHECK: dict[str, CheckKind] = {"ruff": "lint", "biome": "lint", "cargo": "types", "ty": "types"}
_TOOLS_AS_SUBCOMMANDS = ("vet", "clippy", "credo")
_TASK = r":?[A-Za-z][\w:#@-]*"  # not a path, nor a file's name
_TASK_OF_A_MODULE = r"^[^/]+\.(?:test|testOnly|compile|assembly)$"  # `mill core.test`
_DOTTED_TASK = r"(?:test|lint)\.(?:all|ci|[a-z]{5,}|\w+\.[\w.]+)"  # `mix test.coverage`, but not the file test.py
_ALIAS_OPTION = r"-[AMTX]:"  # `clj -M:test`


class NamedCheck(NamedTuple):
    """What a command's words say of the check that it runs."""

    kind: CheckKind
    name: str  # the word that says so: `pytest`, `test:ci` or `vet`
    arguments: tuple[str, ...] = ()  # the words after it
    leading: tuple[str, ...] = ()  # the words between the program and it, such as `--filter web`
    is_tool: bool = False  # `name` is one checker, and not a task that may run any


def looks_like_a_task(word: str) -> bool:
    return re.fullmatch(_TASK, word) is not None


def check_of_task(command: Command) -> NamedCheck | None:
    """The check of `PROGRAM [options] TASK`, such as `nx test app` or `pnpm --filter web test`."""
    arguments = command.arguments
    if command.program == "cmake":  # with no --build it only configures, perhaps into a folder named build
        return None
    if command.program in ("npm", "pnpm", "cargo") and arguments[:1] == ("t",):
        return NamedCheck("test", "test", arguments[1:])
    if arguments and re.match(_ALIAS_OPTION, arguments[0]):
        arguments = (arguments[0].partition(":")[2], *arguments[1:])
    index = _index_of_task(arguments)
    if index is None:
        return None
    installs = "install" in arguments[: index + 2] or (command.program in ("npm", "pnpm") and arguments[index] == "ci")
    if installs and command.program not in _MAVEN:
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
    """The kind of a task, which may come with its project, its arguments or other tasks."""
    task, space, _ = word.partition(" ")
    if space:  # `sbt "core/testOnly a.B"`
        task = task.rpartition("/")[2]
    if "," in task:  # `nx affected -t build,test`
        return "check" if all(map(is_plain_task, task.split(","))) else None
    if re.search(_TASK_OF_A_MODULE, task):
        task = task.rpartition(".")[2]
    elif re.fullmatch(_DOTTED_TASK, task):
        task = task.replace(".", ":")
    return kind_of_task(task) if looks_like_a_task(task) else None


def _index_of_task(arguments: Sequence[str]) -> int | None:
    """Where the arguments name a check as the thing to do, or None if they name something else first."""
    index = first_operand(arguments)
    while index < len(arguments) and arguments[index] in ("clean", "fmt", "format"):  # `mvn clean test`
        index += 1 + first_operand(arguments[index + 1 :])
    if index < len(arguments) and _kind_of(arguments[index]):
        return index
    # What seemed to be the value of an option may be the task, as in `cargo -q test`.
    is_last = index == len(arguments)
    for earlier in range(1, index):
        follows_long_option = arguments[earlier - 1].startswith("--")  # those mostly do take a value
        is_task = all(map(is_plain_task, arguments[earlier].split(",")))
        if is_task and (is_last or not follows_long_option):
            return earlier
    return None


def first_operand(arguments: Sequence[str]) -> int:
    """The index of the first word that is neither an option nor perhaps an option's value."""
    may_be_a_value = False
    for index, word in enumerate(arguments):
        is_option = word.startswith(("-", "+"))  # `cargo +nightly`
        if not is_option and not may_be_a_value and "=" not in word:
            return index
        may_be_a_value = word.startswith("-") and word != "--" and "=" not in word
    return len(arguments)


def plain_build(command: Command) -> NamedCheck | None:
    """The check of a build tool with no task of a check's name, such as `make -j4` or `mvn package`."""
    if command.program not in _BUILDERS:
        return None
    arguments = command.arguments
    has_no_target = first_operand(arguments) == len(arguments) and "clean" not in arguments
    builds_by_default = has_no_target and command.program not in (*_MAVEN, "cmake")
    installs_by_maven = command.program in _MAVEN and "install" in arguments
    if builds_by_default or installs_by_maven or _BUILD_TARGETS.intersection(arguments):
        return NamedCheck("build", "build")
    return None
