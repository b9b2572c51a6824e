"""The setting `receipt.checks`: commands that the user knows to be checks, and their kinds."""

from shortlog_core import events as ev
from shortlog_core.bash import programs
from shortlog_core.bash.check_commands import name_of
from shortlog_core.bash.script import Command, Script
from shortlog_core.checks.log import CommandRun, OwnChecks


def with_own_checks(
    checks: tuple[ev.Check, ...], run: CommandRun, script: Script, own_checks: OwnChecks
) -> tuple[ev.Check, ...]:
    """The checks, with the kinds that the user has set, and with the commands that only the user knows to be checks."""
    for command in script.commands:
        kind = _own_kind(command, own_checks)
        if kind is None:
            continue
        name = name_of(command)
        if any(check.command == name for check in checks):
            checks = tuple(check._replace(kind=kind) if check.command == name else check for check in checks)
        else:
            checks += (ev.Check(name, run.status == "ok", run.verdict, kind, _status_is_its_own(run, script)),)
    return checks


def _status_is_its_own(run: CommandRun, script: Script) -> bool:
    """Whether the whole script's status says how one check in it ended."""
    if any(pipeline.handled for pipeline in script.pipelines):  # as in `./check || true`
        return False
    if run.status == "failed":
        return len(programs.main_commands(script)) == 1
    return run.status == "ok"


def _own_kind(command: Command, own_checks: OwnChecks) -> ev.CheckKind | None:
    spellings = [command.words, command.core]  # with and without a wrapper such as `timeout 60`
    if programs.is_interpreter(command):
        spellings.append(command.arguments)
    for start, kind in own_checks.items():
        wanted = _plain(start.split())
        if wanted and any(_plain(words[: len(wanted)]) == wanted for words in spellings):
            return kind
    return None


def _plain(words: tuple[str, ...] | list[str]) -> list[str]:
    return [word.removeprefix("./") for word in words]
