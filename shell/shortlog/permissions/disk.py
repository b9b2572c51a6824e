"""The real file system, ripgrep and git, behind the `Disk` interface through which permission decisions see them."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from glob import iglob

from shortlog.disk import real_path
from shortlog_core import limits
from shortlog_core.bash.environment import with_git_attributes
from shortlog_core.permissions.places import Disk


class _RealDisk(Disk):
    def matching(self, glob: str) -> Iterator[str]:
        return iglob(glob)

    def under(self, folder: str, *, follow_links: bool) -> Iterator[str]:
        """Every path under `folder`, at any depth. A folder's path ends with a slash."""
        walked = set()
        for parent, subfolders, files in os.walk(folder, followlinks=follow_links):
            if follow_links:  # symlinks may form a cycle
                real_parent = os.path.realpath(parent)
                if real_parent in walked:
                    subfolders.clear()
                    continue
                walked.add(real_parent)
            yield from (os.path.join(parent, name) for name in files)
            yield from (os.path.join(parent, name) + "/" for name in subfolders)

    def searched(self, folder: str, options: Sequence[str], path: str) -> Iterable[str]:
        """The files that ripgrep, run in `folder`, would search at `path`. Without ripgrep, everything under `path`."""
        ripgrep = shutil.which("rg")
        if not ripgrep or not os.path.isdir(folder) or not os.path.isdir(path):
            return self.under(path, follow_links=False)
        command = [ripgrep, "--files", "--null", *options, "--", os.path.normpath(path)]
        process = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
        return [name for name in os.fsdecode(process.stdout).split("\0") if name]

    def git(self, folder: str, words: Sequence[str], *, stdin: str = "", attributes: str = "") -> str | None:
        """What a git command prints, or None if it cannot be run. `attributes` is the text of a gitattributes file."""
        # The attributes are passed through the environment, exactly as for the model's commands. An old git ignores
        # them in both cases, so this query shows what the model's command would really get.
        try:
            with tempfile.NamedTemporaryFile(buffering=0) as attributes_file:
                attributes_file.write(os.fsencode(attributes))
                process = subprocess.run(
                    ["git", "-c", "core.fsmonitor=", *words],  # fsmonitor is turned off, since it can run any program
                    cwd=folder,
                    env=os.environ | with_git_attributes(os.environ, attributes_file.name),
                    input=os.fsencode(stdin),
                    capture_output=True,
                    timeout=limits.SEARCH_SECONDS,
                )
        except (OSError, subprocess.TimeoutExpired):
            return None
        return os.fsdecode(process.stdout)


DISK = _RealDisk(real_path, exists=os.path.lexists)
