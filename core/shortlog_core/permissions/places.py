"""Where a command may be, and which files it may touch there."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from shortlog_core.bash import files
from shortlog_core.bash.script import Script
from shortlog_core.permissions.rules import path_matcher

_MOST_FOLDERS = 32


class Disk(NamedTuple):
    """What a decision needs to know of the file system. The shell supplies it."""

    real: Callable[[str], str]  # follows symbolic links
    matching: Callable[[str], Iterable[str]] = lambda pattern: ()
    under: Callable[[str, bool], Iterable[str]] = lambda folder, visible_only: ()


def matching(disk: Disk, folder: str, glob: str) -> Iterable[str]:
    return disk.matching(posixpath.join(re.sub(r"[*?\[]", r"[\g<0>]", folder), glob))


class Places:
    def __init__(self, script: Script, folder: str, home: str, disk: Disk) -> None:
        self._script = script
        self._home = home
        self._disk = disk
        self.folders = {folder}  # a `cd` may or may not take effect, so all that the shell could be in
        for command in script.commands:
            if len(self.folders) < _MOST_FOLDERS and command.program in ("cd", "pushd"):
                self.folders |= {disk.real(path) for path in self.paths(files.operands(command)[:1] or ["~"])}
            elif len(self.folders) < _MOST_FOLDERS and command.program == "git" and command.core[1:2] == ("-C",):
                self.folders |= {disk.real(path) for path in self.paths(command.core[2:3])}

    def paths(self, words: Iterable[str]) -> Iterator[str]:
        for word in dict.fromkeys(words):
            word = re.sub(r"""^"?(?:~|\$HOME|\$\{HOME\})"?(?=/|$)""", lambda _: self._home, word)
            for folder in self.folders if word and not word.startswith("-") else ():
                yield posixpath.join(folder, word)
                if re.search(r"[*?\[]", word):
                    yield from matching(self._disk, folder, re.sub(r"""["']""", "", word))

    def named(self) -> Iterator[str]:
        script = self._script
        return self.paths([*script.reads, *(word for command in script.commands for word in files.named(command))])

    def swept(self) -> Iterator[str]:
        """The files that its recursive reads reach."""
        for sweep in files.sweeps(self._script):
            only, skipped = ([path_matcher(glob) for glob in globs] for globs in (sweep.only, sweep.skipped))
            for folder in self.paths(sweep.folders):
                for path in self._disk.under(folder, sweep.visible_only):
                    name = path.removeprefix(folder)
                    if (not only or any(has(name) for has in only)) and not any(has(name) for has in skipped):
                        yield path

    def written(self) -> Iterator[str]:
        yield from self.paths(self._script.writes)
        for command in self._script.commands:
            for path in self.paths(files.written(command)):
                yield path
                if command.program in ("rm", "mv") and path not in self.paths(
                    files.operands(command)[-1:] if command.program == "mv" else ()
                ):
                    yield from self._disk.under(path, False)
