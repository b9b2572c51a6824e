"""The decision on a command: first the deny and ask rules, then each of its parts, then the secrets it would reach."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from shortlog_core.bash import programs
from shortlog_core.bash.script import Command, Script
from shortlog_core.bash.sweeps import sweeps
from shortlog_core.permissions import git
from shortlog_core.permissions.parts import allowed_by_rule, parts_that_ask
from shortlog_core.permissions.places import Disk, Places
from shortlog_core.permissions.policy import ALLOW, Decision, Grant, Policy, decide_read
from shortlog_core.permissions.restrictions import command_restriction
from shortlog_core.permissions.saved_rules import prefix_of, rule_for
from shortlog_core.secrets import is_secret_file
from shortlog_core.text import short_path


def decide_command(script: Script, folder: str, policy: Policy, disk: Disk) -> Decision:
    places = Places(script, folder, policy.home, disk)
    restricted = command_restriction(script, places, policy, disk)
    if restricted:
        return restricted

    grant = Grant("command", script.source, place=folder)
    about_this_command = Decision("ask", grant=grant, grant_text="this exact command")
    if not policy.owns(folder):
        return about_this_command._replace(reason="it runs outside the project")
    asking = parts_that_ask(script, folder, policy, disk)
    if asking is None:
        return about_this_command
    if asking:
        question = _about_a_check(asking) or about_this_command
        return question._replace(rules=_rules_to_save(asking, script))

    secret = next(_secrets_reached(script, places, policy, disk), None)
    if secret:
        return about_this_command._replace(reason=f"it would read {secret}, which may hold secrets")
    return ALLOW


def _about_a_check(asking: Sequence[Command]) -> Decision | None:
    """The wider question for a lone test, lint or build, which is likely to be run again with other arguments."""
    if len(asking) != 1 or not programs.is_check(asking[0]):
        return None
    prefix = prefix_of(asking[0])
    if not prefix:
        return None
    return Decision("ask", grant=Grant("prefix", prefix), grant_text=f"{prefix} with any arguments")


def _rules_to_save(asking: Sequence[Command], script: Script) -> tuple[str, ...]:
    """A rule for each of these commands, or none at all if one of them can have none."""
    texts = [rule_for(command, script) for command in asking]
    if not all(texts):
        return ()
    return tuple(dict.fromkeys(texts))


def _secrets_reached(script: Script, places: Places, policy: Policy, disk: Disk) -> Iterator[str]:
    """What the script would read without naming it, and could not read by name without asking."""
    if policy.mode == "yolo" or all(allowed_by_rule(command, script, policy) for command in script.commands):
        return

    def asks(path: str) -> bool:
        return decide_read(path, policy, disk.real).verdict != "allow"

    def misleads(piece: str) -> bool:
        is_option = re.match(r"-.", piece) is not None
        return is_option or any(map(asks, places.paths([piece])))

    for sweep in sweeps(script):
        for path in places.reached(sweep):
            is_file = not path.endswith("/")
            if is_file and (sweep.follows_links or is_secret_file(path)) and asks(path):
                yield short_path(posixpath.normpath(path), policy.root)
            if sweep.splits_names:
                for piece in filter(misleads, places.pieces(path)):
                    yield f"{piece} (part of a file's name)"
    yield from git.secrets_shown(script, places, policy, disk)
