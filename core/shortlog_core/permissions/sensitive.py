"""Why a command that asks deserves a second look: it names a secret, a protected file or a path outside the project."""

import posixpath
from collections.abc import Iterator

from shortlog_core.bash import files
from shortlog_core.bash.script import Script
from shortlog_core.permissions.places import Disk, Places
from shortlog_core.permissions.policy import Decision, Policy, decide_edit, decide_read
from shortlog_core.text import short_path


def reason_for_care(script: Script, folder: str, policy: Policy, disk: Disk) -> str:
    """The reason to show in the question, or "" if the command's words show no such path."""
    for path, decision in _paths_judged(script, folder, policy, disk):
        is_device = path in ("/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr")
        if decision.reason and not is_device:
            return f"{short_path(posixpath.normpath(path), policy.root)}: {decision.reason}"
    return ""


def _paths_judged(script: Script, folder: str, policy: Policy, disk: Disk) -> Iterator[tuple[str, Decision]]:
    """Each path of the script, with the decision that a file tool would get on it."""
    places = Places(script, folder, policy.home, disk)
    written = list(script.writes)  # not `places.written()`, which walks all of a folder that is to be removed
    for command in script.commands:
        written += files.written(command)
    for path in places.paths(written):
        top_folder = "/" + posixpath.dirname(path).split("/")[1]
        if disk.exists(top_folder):  # otherwise the word only looks like a path, as sed's `/a/d` does
            yield path, decide_edit(path, policy, disk.real, exists=disk.exists(path))
    for path in places.named():
        if disk.exists(path):
            yield path, decide_read(path, policy, disk.real)
