"""Where a command may be, and which files it may touch there."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from shortlog_core.bash import files
from shortlog_core.bash.script import Script
from shortlog_core.bash.sweeps import Sweep, sweeps

_MOST_FOLDERS = 32


class Disk(NamedTuple):
    """What a decision needs to know of the file system. The shell supplies it."""

    real: Callable[[str], str]  # follows symbolic links
    matching: Callable[[str], Iterable[str]] = lambda pattern: ()
    # All that is in a folder and, if asked, behind its links. A folder's path ends with a slash.
    under: Callable[[str, bool], Iterable[str]] = lambda folder, follow_links: ()
    # The files that ripgrep, run in a folder with some options, would search at a path.
    searched: Callable[[str, Sequence[str], str], Iterable[str]] = lambda folder, options, path: ()
    # What a git command prints, given its folder, words, input and attributes. None if it cannot be run.
    git: Callable[[str, Sequence[str], str, str], str | None] = lambda folder, words, given, attributes: ""
    exists: Callable[[str], bool] = lambda path: True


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
                self.folders |= {disk.real(path) for path in self.paths(command.operands[:1] or ["~"])}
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
        reached = (path for sweep in sweeps(self._script) for path in self.reached(sweep))
        return (path for path in reached if not path.endswith("/"))

    def pieces(self, path: str) -> Iterator[str]:
        """The words that xargs would make of a name with blanks or quotes in it."""
        for folder in self.folders:
            name = path.removeprefix(f"{folder}/").removeprefix("./")
            if re.search(r"""^-|[\s'"\\]""", name):
                yield from re.sub(r"""['"\\]""", "", name).split()

    def reached(self, sweep: Sweep) -> Iterator[str]:
        """Its files, and its folders, whose paths end with a slash."""
        for start in self.paths(sweep.folders):
            listed = self._disk.git(start, ("ls-files", *sweep.git), "", "") if sweep.git else None
            if listed is not None:
                yield from (posixpath.join(start, name) for name in listed.split("\0")[:-1])
            elif sweep.ripgrep is None:
                found = self._disk.under(start, sweep.follows_links)
                yield from (path for path in found if sweep.reaches(path.removeprefix(start)))
            else:
                for folder in self.folders:
                    yield from self._disk.searched(folder, sweep.ripgrep, start)

    def written(self) -> Iterator[str]:
        yield from self.paths(self._script.writes)
        for command in self._script.commands:
            for path in self.paths(files.written(command)):
                yield path
                if command.program in ("rm", "mv") and path not in self.paths(
                    command.operands[-1:] if command.program == "mv" else ()
                ):
                    yield from (each.rstrip("/") for each in self._disk.under(path, False))
