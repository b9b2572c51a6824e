"""The simple commands by which a command line with `[ … ]`, `if` or a `for` loop is judged."""

from functools import partial

from shortlog_core.bash.safe import paths_read
from shortlog_core.bash.script import Script
from shortlog_core.bash.syntax import parse
from shortlog_core.bash.unfolding import unfolded
from shortlog_core.permissions.git import hidden_from_git
from shortlog_core.permissions.places import CHANGE_FOLDER, Disk, Places, matching
from shortlog_core.permissions.policy import Policy


def plain_form(script: Script, folder: str, policy: Policy, disk: Disk) -> Script | None:
    """A script of simple commands that does all that this one may do, or None if there is none."""
    folders = Places(script, folder, policy.home, disk).shell_folders
    result = unfolded(script.source, expand=partial(_expansions, folders, disk))
    if result is None:
        return None
    plain = parse(result.source)
    if not plain.understood:
        return None
    if result.had_loop and not _loops_are_foreseeable(script, plain):
        return None
    # What git hides is worked out from the script as it is written. In `git $subcommand`, that would be nothing.
    if hidden_from_git(script, policy) != hidden_from_git(plain, policy):
        return None
    return plain


def _expansions(folders: set[str], disk: Disk, glob: str) -> list[str]:
    """The words that a glob may become in any of the folders. Where it matches nothing, it stays as it is."""
    words: set[str] = set()
    for folder in folders:
        prefix = "" if glob.startswith("/") else f"{folder}/"
        words.update([path.removeprefix(prefix) for path in matching(disk, folder, glob)] or [glob])
    return sorted(words)


def _loops_are_foreseeable(script: Script, plain: Script) -> bool:
    """Whether the loops get the values that were put in: nothing changes a file, or the folder from round to round."""
    if plain.writes or any(paths_read(plain, index) is None for index in range(len(plain.commands))):
        return False
    return _changes_of_folder(script) == _changes_of_folder(plain)


def _changes_of_folder(script: Script) -> list[tuple[str, ...]]:
    return [command.words for command in script.commands if command.program in CHANGE_FOLDER]
