"""The decision on a shell command line.

The deny and ask rules are checked first, then each simple command in the line, then any secret files it would read.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence

from shortlog_core.bash.check_commands import is_check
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

_MAY_UNFOLD = r"(?:\[|!|\bif|\bfor)\s"


def decide_command(script: Script, folder: str, policy: Policy, disk: Disk) -> Decision:
    as_written = _decide(script, folder, policy, disk)
    if as_written.verdict == "deny":
        return as_written
    plain = in_simple_commands(script, folder, policy, disk)
    if plain is script:
        return as_written
    as_plain = _decide(plain, folder, policy, disk)
    if as_plain.verdict == "deny" or as_plain.even_in_yolo:
        return as_plain
    if not as_written.asks_by_default:  # a rule says to ask
        return as_written
    if as_plain.asks_by_default:  # what the user may allow is the command that they are shown
        return as_written._replace(reason=as_plain.reason)
    return as_plain


def in_simple_commands(script: Script, folder: str, policy: Policy, disk: Disk) -> Script:
    """The script with `[ … ]`, `if` and `for` unfolded. It is the script itself if that is needless or impossible."""
    if script.understood or script.writes or not re.search(_MAY_UNFOLD, script.source):
        return script
    from shortlog_core.permissions.plain_form import plain_form

    return plain_form(script, folder, policy, disk) or script


def _decide(script: Script, folder: str, policy: Policy, disk: Disk) -> Decision:
    places = Places(script, folder, policy.home, disk)
    restricted = command_restriction(script, places, policy, disk)
    if restricted:
        return restricted

    grant = Grant("command", script.source, place=folder)  # what the user may allow for the rest of the session
    ask_for_exact_command = Decision("ask", grant=grant, grant_text="this exact command")
    if not policy.owns(folder):
        return ask_for_exact_command._replace(reason="it runs outside the project")
    needing_consent = parts_that_ask(script, folder, policy, disk)
    if needing_consent is None:  # the line cannot be judged command by command
        return ask_for_exact_command
    if needing_consent:
        question = _ask_for_check_prefix(needing_consent) or ask_for_exact_command
        return question._replace(rules=_rules_to_save(needing_consent, script))

    secret = next(_secrets_reached(script, places, policy, disk), None)
    if secret:
        return ask_for_exact_command._replace(reason=f"it would read {secret}, which may hold secrets")
    return ALLOW


def _ask_for_check_prefix(needing_consent: Sequence[Command]) -> Decision | None:
    """A question that offers to allow a test, lint or build with any arguments, since it will likely be run again.

    None unless exactly one command needs consent, and that command is a check with a safe prefix such as `cargo test`.
    """
    if len(needing_consent) != 1:
        return None
    prefix = prefix_of(needing_consent[0])
    if not is_check(Command(tuple(prefix.split()))):  # `docker compose run app pytest` is one, but its prefix is not
        return None
    return Decision("ask", grant=Grant("prefix", prefix), grant_text=f"{prefix} with any arguments")


def _rules_to_save(needing_consent: Sequence[Command], script: Script) -> tuple[str, ...]:
    """The rules that the answer `always` would save: one for each command, or none if any command cannot have one."""
    texts = [rule_for(command, script) for command in needing_consent]
    if not all(texts):
        return ()
    return tuple(dict.fromkeys(texts))


def _secrets_reached(script: Script, places: Places, policy: Policy, disk: Disk) -> Iterator[str]:
    """The files that the script would read without naming them, as `grep -r` does, and that need consent to be read."""
    if policy.mode == "yolo" or all(allowed_by_rule(command, script, policy) for command in script.commands):
        return

    def needs_consent(path: str) -> bool:
        return decide_read(path, policy, disk.real).verdict != "allow"

    def is_dangerous_piece(piece: str) -> bool:
        """Whether a piece of a file name, which xargs splits at blanks, is an option or a file that needs consent."""
        is_option = re.match(r"-.", piece) is not None
        return is_option or any(map(needs_consent, places.paths([piece])))

    for sweep in sweeps(script):  # each recursive read of a folder
        for path in places.reached(sweep):
            is_file = not path.endswith("/")
            # Through a symlink, a file with a harmless name may be a secret or lie outside the project.
            is_suspect = is_file and (sweep.follows_links or is_secret_file(path))
            if is_suspect and needs_consent(path):
                yield short_path(posixpath.normpath(path), policy.root)
            if sweep.splits_names:
                for piece in filter(is_dangerous_piece, places.xargs_pieces(path)):
                    yield f"{piece} (part of a file's name)"
    yield from git.secrets_shown(script, places, policy, disk)
