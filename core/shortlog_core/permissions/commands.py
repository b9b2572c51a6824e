"""The decision on a command, from its parts."""

import posixpath
import re
from collections.abc import Container, Iterator, Sequence
from itertools import chain

from shortlog_core.bash import programs
from shortlog_core.bash.safe import paths_read
from shortlog_core.bash.script import Command, Script
from shortlog_core.bash.sweeps import sweeps
from shortlog_core.bash.syntax import parse
from shortlog_core.permissions import git, rules
from shortlog_core.permissions.places import Disk, Places, matching
from shortlog_core.permissions.policy import (
    ALLOW,
    Decision,
    Policy,
    RealPath,
    by_path_rules,
    by_rules,
    decide_read,
)
from shortlog_core.permissions.rules import Rule, inside
from shortlog_core.permissions.saved_rules import is_all_in_its_words, prefix_of, rule_for
from shortlog_core.secrets import is_secret_file
from shortlog_core.text import short_path

_UNPARSED = "it cannot be checked against the deny rules"


def decide_command(script: Script, folder: str, policy: Policy, disk: Disk) -> Decision:
    real = disk.real
    forms = set(_forms(script, depth=3))
    if policy.ignores_case:  # there, `RM` finds rm
        forms |= {(form[0].lower(), *form[1:]) for form in forms if form}
    places = Places(script, folder, policy.home, disk)
    restrictions = [
        by_rules(policy._replace(allow=()), lambda rule, _: any(rules.covers_command(rule, f) for f in forms)),
        *_file_restrictions(places, policy._replace(allow=()), real),
    ]
    for verdict in ("deny", "ask"):
        if found := next((each for each in restrictions if each and each.verdict == verdict), None):
            return found
        if script.broken and any(rules.may_cover_text(rule, script.source) for rule in policy.deny):
            return Decision("ask", _UNPARSED, even_in_yolo=True)
    if shown := git.denied_file_shown(script, places, policy, disk):
        return Decision("ask", f"git would not hide {shown}, which a rule denies", even_in_yolo=True)
    exact = ("command", script.source, folder), "this exact command"
    if (asking := parts_that_ask(script, folder, policy, disk)) is None:
        return Decision("ask", "" if policy.owns(folder) else "it runs outside the project", *exact)
    if not asking:
        secret = next(_secrets_reached(script, places, policy, disk), "")
        return Decision("ask", f"it would read {secret}, which may hold secrets", *exact) if secret else ALLOW
    saved = tuple(dict.fromkeys(rule_for(command, script) for command in asking))
    saved = saved if all(saved) else ()
    if len(asking) == 1 and programs.is_check(asking[0]) and (prefix := prefix_of(asking[0])):
        return Decision("ask", "", ("prefix", prefix), f"{prefix} with any arguments", saved)
    return Decision("ask", "", *exact, saved)


def _secrets_reached(script: Script, places: Places, policy: Policy, disk: Disk) -> Iterator[str]:
    """What it would read without naming it, and could not read by name without asking."""
    if policy.mode == "yolo" or all(_allowed_by_rule(command, script, policy) for command in script.commands):
        return

    def asks(path: str) -> bool:
        return decide_read(path, policy, disk.real).verdict != "allow"

    def misleads(piece: str) -> bool:
        return bool(re.match(r"-.", piece)) or any(map(asks, places.paths([piece])))

    for sweep in sweeps(script):
        for path in places.reached(sweep):
            if not path.endswith("/") and (sweep.follows_links or is_secret_file(path)) and asks(path):
                yield short_path(posixpath.normpath(path), policy.root)
            if sweep.splits_names:
                yield from (f"{piece} (part of a file's name)" for piece in places.pieces(path) if misleads(piece))
    yield from git.secrets_shown(script, places, policy, disk)


def _forms(script: Script, depth: int) -> Iterator[tuple[str, ...]]:
    """Every way to read the commands that a deny rule should catch: behind `sudo` or a path, and inside `sh -c`."""
    for command in script.commands:
        words = command.words
        yield (*command.assignments, *words)
        wrapped = command.core != words or command.program == "find"
        for start in range(min(len(words), 20) if wrapped else min(len(words), 1)):
            yield words[start:]
            yield from _past_options(posixpath.basename(words[start]), words[start + 1 :])
        if depth and re.fullmatch(r"eval|(?:ba|da|z)?sh", command.program):
            inner = [word for word in command.core[1:] if not word.startswith("-")]
            yield from _forms(parse(" ".join(inner) if command.program == "eval" else "".join(inner[:1])), depth - 1)


def _past_options(program: str, arguments: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """`git -C . push` is a push. Nothing says which options take a value, so each may."""
    yield (program, *arguments)
    for at, word in enumerate(arguments[:20]):
        if not word.startswith(("-", "+")) and not (at and arguments[at - 1].startswith("-")):
            return
        yield (program, *arguments[at + 1 :])


def _file_restrictions(places: Places, policy: Policy, real: RealPath) -> Iterator[Decision | None]:
    """Read and Edit rules hold for the files that a command plainly touches."""
    for kind in (rules.READ, rules.EDIT):
        deny, ask = (
            tuple(rule for rule in some if rule.kind == kind and (rule.pattern or kind == rules.EDIT))
            for some in (policy.deny, policy.ask)
        )
        if deny or ask:
            named = list(places.named() if kind == rules.READ else places.written())
            inner = (f"{path}/\x7f" for path in named if kind == rules.READ)  # a folder counts with its files
            swept = places.swept() if kind == rules.READ else ()
            only = policy._replace(deny=deny, ask=ask)
            yield from filter(None, (by_path_rules(kind, path, only, real) for path in chain(named, inner, swept)))


def parts_that_ask(script: Script, folder: str, policy: Policy, disk: Disk) -> list[Command] | None:
    """None if the command cannot be judged by its parts."""
    if not script.understood or script.writes or not policy.owns(folder):
        return None
    # A `cd` may or may not take effect, so paths must be fine from every folder that the shell could be in.
    folders, asking, real = {folder}, [], disk.real

    def readable(words: Sequence[str], globs: Container[str] = ()) -> bool:
        paths = [posixpath.join(at, word) for at in folders for word in words]
        matched = [path for at in folders for word in words if word in globs for path in matching(disk, at, word)]
        like_option = any("/-" in path.removeprefix(policy.root) for path in matched)
        return not like_option and all(decide_read(p, policy, real).verdict == "allow" for p in (*paths, *matched))

    hidden_files = any(rule.kind == rules.READ for rule in (*policy.deny, *policy.ask))
    for number, command in enumerate(script.commands):
        paths = paths_read(script, number, hidden_files)
        trusted_place = command.words[:1] != ("git",) or not any(
            _in_other_repository(at, policy, disk) for at in folders
        )
        looks = paths is not None and trusted_place and readable(paths, command.expanded)
        if not looks and not _allowed_by_rule(command, script, policy):
            asking.append(command)
        if command.words[:1] in (("cd",), ("pushd",)):
            if paths is None or len(folders) > 16:
                return None
            targets = [posixpath.join(at, paths[0]) for at in folders]
            folders |= {real(form) for target in targets for form in (target, posixpath.normpath(target))}
            if not all(map(policy.owns, folders)):
                return None
    return asking if readable(script.reads) else None


def _in_other_repository(folder: str, policy: Policy, disk: Disk) -> bool:
    """A folder in the project can be a repository of its own, whose config names programs for git to run."""
    while inside(folder, policy.root) and folder != policy.root:
        if any(list(matching(disk, folder, name)) for name in (".git", "HEAD")):
            return True
        folder = posixpath.dirname(folder)
    return folder not in (policy.root, *policy.added)


def _allowed_by_rule(command: Command, script: Script, policy: Policy) -> bool:
    granted = [Rule(rules.BASH, f"{grant[1]} *", "") for grant in policy.granted if grant[0] == "prefix"]
    words = (*command.assignments, *command.words)
    covering = (rule for rule in (*policy.allow, *granted) if rules.covers_command(rule, words))
    return any(not rule.exact or _is_that_command(rule, command, script) for rule in covering)


def _is_that_command(rule: Rule, command: Command, script: Script) -> bool:
    """Whether a rule with the command's very words also says what it will do."""
    if rule.saved:
        return is_all_in_its_words(command, script)
    return not (script.feeds(command) and programs.runs_its_input(command))
