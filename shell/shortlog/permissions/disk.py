"""The file system, as the policy asks about it."""

import glob
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence

from shortlog.disk import real_path
from shortlog_core import limits
from shortlog_core.bash.environment import with_git_attributes
from shortlog_core.permissions.places import Disk


def _under(folder: str, follow_links: bool) -> Iterator[str]:
    walked = set()
    for at, folders, names in os.walk(folder, followlinks=follow_links):
        if follow_links:
            real = os.path.realpath(at)
            if real in walked:
                folders.clear()
                continue
            walked.add(real)
        yield from (os.path.join(at, name) for name in names)
        yield from (os.path.join(at, name, "") for name in folders)


def _searched(folder: str, options: Sequence[str], path: str) -> Iterator[str]:
    ripgrep = shutil.which("rg")
    if not ripgrep or not os.path.isdir(folder) or not os.path.isdir(path):
        return _under(path, follow_links=False)
    command = [ripgrep, "--files", "--null", *options, "--", os.path.normpath(path)]
    listed = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
    return filter(None, os.fsdecode(listed.stdout).split("\0"))


def _git(folder: str, words: Sequence[str], given: str, attributes: str) -> str | None:
    """The attributes reach git as they reach the model's commands, so a git that ignores them does so here too."""
    try:
        with tempfile.NamedTemporaryFile(buffering=0) as file:
            file.write(os.fsencode(attributes))
            done = subprocess.run(
                ["git", "-c", "core.fsmonitor=", *words],
                cwd=folder,
                env=os.environ | with_git_attributes(os.environ, file.name),
                input=os.fsencode(given),
                capture_output=True,
                timeout=limits.SEARCH_SECONDS,
            )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return os.fsdecode(done.stdout)


DISK = Disk(real_path, glob.iglob, _under, _searched, _git, os.path.lexists)
