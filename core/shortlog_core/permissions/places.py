"""Which folders a shell command may run in, and which files it may touch there."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from shortlog_core.bash import files
from shortlog_core.bash.arguments import split_git_folder
from shortlog_core.bash.script import Command, Script
from shortlog_core.bash.sweeps import Sweep, sweeps

CHANGE_FOLDER = ("cd", "pushd")

_MOST_FOLDERS = 32
_HOME = r"""^"?(?:~|\$HOME|\$\{HOME\})"?(?=/|$)"""  # ~, $HOME or ${HOME} as the first part of a path
_WILDCARD = r"[*?\[]"
_MISREAD_BY_XARGS = r"""^-|[\s'"\\]"""  # a name like an option, or one with blanks or quoting


class Disk:
    """What a decision needs to know of the file system.

    This base class acts as if every folder were empty. A subclass in the `shortlog` package reads the real disk.
    """

    def __init__(self, real: Callable[[str], str], exists: Callable[[str], bool] = lambda path: True) -> None:
        self.real = real  # like os.path.realpath
        self.exists = exists

    def matching(self, glob: str) -> Iterable[str]:
        """The paths that match an absolute glob."""
        return ()

    def under(self, folder: str, *, follow_links: bool) -> Iterable[str]:
        """All that is in a folder, at any depth. A folder's path ends with a slash."""
        return ()

    def searched(self, folder: str, options: Sequence[str], path: str) -> Iterable[str]:
        """The files that ripgrep, run in `folder` with these options, would search at `path`."""
        return ()

    def git(self, folder: str, words: Sequence[str], *, stdin: str = "", attributes: str = "") -> str | None:
        """What a git command prints, or None if it cannot be run."""
        return ""


def matching(disk: Disk, folder: str, glob: str) -> Iterable[str]:
    """The paths that match a glob relative to `folder`. Wildcard characters in `folder` itself are taken literally."""
    literal_folder = re.sub(_WILDCARD, r"[\g<0>]", folder)  # escapes `*` as `[*]`
    return disk.matching(posixpath.join(literal_folder, glob))


def after_cd(disk: Disk, targets: Iterable[str]) -> set[str]:
    """The folders that a `cd` to one of these paths may end in.

    Bash may resolve `link/..` textually or by following the symlink, so both results are included.
    """
    folders = set()
    for target in targets:
        folders.add(disk.real(posixpath.normpath(target)))
        folders.add(disk.real(target))
    return folders


def split_at_nuls(output: str) -> list[str]:
    """Splits output in which a NUL ends each field, as git prints it with `-z`."""
    return output.split("\0")[:-1]


class Places:
    """The paths that a script's words may refer to. Deny rules rely on this, so it errs towards too many."""

    def __init__(self, script: Script, folder: str, home: str, disk: Disk) -> None:
        self._script = script
        self._home = home
        self._disk = disk
        # Every folder that the shell could be in, since a `cd` may or may not take effect.
        self.shell_folders = {folder}
        self.folders = {folder}  # those, and the folders of `git -C`
        for command in script.commands:
            if command.program in CHANGE_FOLDER and len(self.shell_folders) < _MOST_FOLDERS:
                target = command.operands[:1] or ["~"]
                self.shell_folders |= after_cd(disk, self._paths_from(self.shell_folders, target))
                self.folders |= self.shell_folders
            elif command.program == "git":
                git_folder, _ = split_git_folder(("git", *command.arguments))
                self.folders |= self.folders_of_git(git_folder)

    def folders_of_git(self, folder: str) -> set[str]:
        """The folders in which `git -C FOLDER` may run. `folder` is "" for a git command with no `-C`."""
        if not folder:
            return self.shell_folders
        if folder.startswith("-"):  # it would be taken for an option, and skipped
            folder = f"./{folder}"
        return {self._disk.real(path) for path in self._paths_from(self.shell_folders, [folder])}

    def paths(self, words: Iterable[str]) -> Iterator[str]:
        """Each word joined to each possible working folder and, if the word is a glob, all its matches there."""
        return self._paths_from(self.folders, words)

    def _paths_from(self, folders: set[str], words: Iterable[str]) -> Iterator[str]:
        for as_written in dict.fromkeys(words):
            # The lambda keeps re.sub from reading backslashes in the home path as escapes.
            word = re.sub(_HOME, lambda _: self._home, as_written)
            if not word or word.startswith("-"):
                continue
            for folder in folders:
                yield posixpath.join(folder, word)
                if re.search(_WILDCARD, word):
                    unquoted = re.sub(r"""["']""", "", word)
                    yield from matching(self._disk, folder, unquoted)

    def named(self) -> Iterator[str]:
        """The paths that the script names, and so may read."""
        words = list(self._script.reads)
        for command in self._script.commands:
            words += files.named(command)
        return self.paths(words)

    def swept(self) -> Iterator[str]:
        """The files that the script's recursive reads reach."""
        for sweep in sweeps(self._script):
            yield from (path for path in self.reached(sweep) if not path.endswith("/"))

    def reached(self, sweep: Sweep) -> Iterator[str]:
        """The files and folders that one recursive read reaches. A folder's path ends with a slash."""
        for start in self.paths(sweep.folders):
            yield from self._reached_from(start, sweep)

    def _reached_from(self, start: str, sweep: Sweep) -> Iterator[str]:
        """The paths that a recursive read reaches under `start`."""
        if sweep.git:  # the command reads what `git ls-files` lists, so ask git
            listed = self._disk.git(start, ("ls-files", *sweep.git))
            if listed is not None:
                yield from (posixpath.join(start, name) for name in split_at_nuls(listed))
                return
        if sweep.ripgrep is not None:  # the command skips the files that ripgrep ignores, so ask ripgrep
            for folder in self.folders:
                yield from self._disk.searched(folder, sweep.ripgrep, start)
            return
        for path in self._disk.under(start, follow_links=sweep.follows_links):
            if sweep.reaches(path.removeprefix(start)):
                yield path

    def xargs_pieces(self, path: str) -> Iterator[str]:
        """The words into which xargs would split a file's name.

        Only a name with blanks, quotes or a leading dash yields any, since xargs passes other names on as they are.
        """
        for folder in self.folders:
            name = path.removeprefix(f"{folder}/").removeprefix("./")
            if re.search(_MISREAD_BY_XARGS, name):
                unquoted = re.sub(r"""['"\\]""", "", name)
                yield from unquoted.split()

    def written(self) -> Iterator[str]:
        """The paths that the script visibly changes, including the contents of a folder that it removes or moves."""
        yield from self.paths(self._script.writes)
        for command in self._script.commands:
            for path in self.paths(files.written(command)):
                yield path
                if self._removes_or_moves(command, path):
                    contents = self._disk.under(path, follow_links=False)
                    yield from (inner.rstrip("/") for inner in contents)

    def _removes_or_moves(self, command: Command, path: str) -> bool:
        if command.program == "mv":
            destination = command.operands[-1:]
            return path not in self.paths(destination)  # every other operand is moved
        return command.program == "rm"
