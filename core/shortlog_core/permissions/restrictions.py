"""Applying the deny and ask rules to a shell command: to its words, and to the files that it reads and writes."""

import posixpath
import re
from collections.abc import Iterator

from shortlog_core.bash.script import Command, Script
from shortlog_core.bash.syntax import parse
from shortlog_core.permissions import git, rules
from shortlog_core.permissions.places import Disk, Places
from shortlog_core.permissions.policy import Decision, Policy, RealPath, path_restriction, restriction
from shortlog_core.permissions.rules import Rule

_MOST_NESTED_SHELLS = 3
_MOST_WORDS_SKIPPED = 20  # how many words of wrappers or options are skipped in search of the real command
_RUNS_A_STRING = r"eval|(?:ba|da|z)?sh"
_ANY_NAME = "\x7f"  # a made-up file name, which only a wildcard can match


def command_restriction(script: Script, places: Places, policy: Policy, disk: Disk) -> Decision | None:
    """The strictest decision that a deny or ask rule calls for, or None if no such rule applies to the script."""
    decisions = [
        *_bash_rule_decisions(script, policy),
        *_read_rule_decisions(places, policy, disk.real),
        *_edit_rule_decisions(places, policy, disk.real),
    ]
    for decision in decisions:
        if decision.verdict == "deny":
            return decision
    # After a syntax error, the parse may have missed a denied command.
    if script.broken and any(rules.may_cover_text(rule, script.source) for rule in policy.deny):
        return Decision("ask", "it cannot be checked against the deny rules", even_in_yolo=True)
    if decisions:  # none is a denial, so they all come from ask rules
        return decisions[0]
    shown = git.denied_file_shown(script, places, policy, disk)
    if shown:
        return Decision("ask", f"git would not hide {shown}, which a rule denies", even_in_yolo=True)
    return None


def _bash_rule_decisions(script: Script, policy: Policy) -> Iterator[Decision]:
    """The decision of a Bash rule on the script's commands, if one matches."""
    forms = set(_forms(script, depth=_MOST_NESTED_SHELLS))
    if policy.ignores_case:  # on a case-insensitive file system, `RM` runs rm
        forms |= {(form[0].lower(), *form[1:]) for form in forms if form}

    def covers(rule: Rule) -> bool:
        return any(rules.covers_command(rule, form) for form in forms)

    if decision := restriction(policy, covers):
        yield decision


def _forms(script: Script, depth: int) -> Iterator[tuple[str, ...]]:
    """Each form of the script's commands that a rule is matched against, as a tuple of words.

    So `Bash(rm *)` also catches `sudo rm`, `/bin/rm`, `find -exec rm` and, up to `depth` levels deep, `sh -c 'rm …'`.
    """
    for command in script.commands:
        yield (*command.assignments, *command.words)
        has_a_wrapper = command.core != command.words  # `core` is the words without a wrapper such as `sudo`
        if has_a_wrapper or command.program == "find":  # any of the words may be the real program
            possible_programs = command.words[:_MOST_WORDS_SKIPPED]
        else:
            possible_programs = command.words[:1]
        for index, program in enumerate(possible_programs):
            arguments = command.words[index + 1 :]
            yield (program, *arguments)
            yield from _without_leading_options(posixpath.basename(program), arguments)
        if depth > 0 and re.fullmatch(_RUNS_A_STRING, command.program):
            yield from _forms(parse(_string_run_by(command)), depth - 1)


def _string_run_by(command: Command) -> str:
    """The source that `eval` or `sh -c` is given."""
    operands = [word for word in command.core[1:] if not word.startswith("-")]
    if command.program != "eval":  # eval joins all its operands, but `sh -c` runs only the first
        operands = operands[:1]
    return " ".join(operands)


def _without_leading_options(program: str, arguments: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """The command, and then the command without its first option, its first two, and so on.

    This lets a rule on `git push` catch `git -C . push`.
    """
    yield (program, *arguments)
    previous = ""
    for index, word in enumerate(arguments[:_MOST_WORDS_SKIPPED]):
        is_option = word.startswith(("-", "+"))
        may_be_a_value = previous.startswith("-")  # any option might take a value
        if not is_option and not may_be_a_value:
            return
        yield (program, *arguments[index + 1 :])
        previous = word


def _read_rule_decisions(places: Places, policy: Policy, real: RealPath) -> Iterator[Decision]:
    """The decisions of Read rules on the paths that the script reads.

    A bare `Read` rule, with no pattern, is left out: it restricts the reading tools, and not shell commands.
    """
    deny = tuple(rule for rule in policy.deny if rule.kind == rules.READ and rule.pattern)
    ask = tuple(rule for rule in policy.ask if rule.kind == rules.READ and rule.pattern)
    if not deny and not ask:
        return
    narrowed = policy._replace(deny=deny, ask=ask)
    for path in _paths_read(places):
        if decision := path_restriction(rules.READ, path, narrowed, real):
            yield decision


def _paths_read(places: Places) -> Iterator[str]:
    named = list(places.named())
    yield from named
    # Each path may be a folder, so a made-up file inside it is tried too. That way `secrets/**` catches `ls secrets`.
    yield from (f"{path}/{_ANY_NAME}" for path in named)
    yield from places.swept()  # the files under a recursive read, such as `grep -r`


def _edit_rule_decisions(places: Places, policy: Policy, real: RealPath) -> Iterator[Decision]:
    if not any(rule.kind == rules.EDIT for rule in (*policy.deny, *policy.ask)):
        return
    for path in places.written():
        if decision := path_restriction(rules.EDIT, path, policy, real):
            yield decision
