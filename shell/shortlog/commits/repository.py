"""Reading a git repository, and adding objects to it. Paths start at its top, and every call blocks."""

import os
import subprocess
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from shortlog import disk
from shortlog.environment import user_environment
from shortlog_core.errors import UserError
from shortlog_core.text import one_line

_UNDER_WAY = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase or `git am`",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "`git revert`",
}
_MOST_PATHSPECS = 500  # with more, it is quicker to list everything, and the command line might be too long
_RECENT_SUBJECTS = 12


class GitEntry(NamedTuple):
    """What a tree or an index has at a path."""

    mode: str  # such as "100644"
    object: str


class IndexListing(NamedTuple):
    entries: dict[str, GitEntry]
    overlooked: set[str]  # marked as assume-unchanged or skip-worktree
    unmerged: set[str]


class Repository:
    def __init__(self, root: str) -> None:
        """Raises UserError if `root` is not in a repository's work tree."""
        self.environment = user_environment()
        self.top = root
        found = self.run("rev-parse", "--show-toplevel", "--absolute-git-dir", "--git-path", "index")
        if found.returncode:
            cause = _fatal_line(found.stderr)
            if not disk.git_folders(root):
                cause = "this folder is not in a git repository. `git init` makes one"
            raise UserError(f"Nothing can be committed: {cause}.")
        top, git_folder, index = os.fsdecode(found.stdout).removesuffix("\n").split("\n")
        self.top = os.path.realpath(top)
        self.index_file = Path(root, index)
        self._git_folder = Path(git_folder)

    def run(self, *words: str, stdin: bytes = b"", index: Path | None = None) -> subprocess.CompletedProcess[bytes]:
        environment = self.environment | {"GIT_INDEX_FILE": str(index)} if index else self.environment
        command = ["git", "--literal-pathspecs", *words]
        try:
            return subprocess.run(command, cwd=self.top, env=environment, input=stdin, capture_output=True)
        except FileNotFoundError as error:
            raise UserError("Nothing can be committed: git is not installed.") from error

    def output(self, *words: str, stdin: bytes = b"", index: Path | None = None) -> bytes:
        """Raises UserError, with git's words, if the command fails."""
        done = self.run(*words, stdin=stdin, index=index)
        if done.returncode:
            raise UserError(f"git {words[0]} failed: {_fatal_line(done.stderr)}.")
        return done.stdout

    def _text(self, *words: str) -> str:
        """The command's output, or "" if it fails."""
        done = self.run(*words)
        return "" if done.returncode else done.stdout.decode(errors="replace").strip()

    def check_nothing_is_under_way(self) -> None:
        for name, operation in _UNDER_WAY.items():
            if (self._git_folder / name).exists():
                raise UserError(f"Nothing can be committed: a {operation} is in progress. Finish or abort it first.")

    def check_identity(self) -> None:
        if not (self._text("var", "GIT_AUTHOR_IDENT") and self._text("var", "GIT_COMMITTER_IDENT")):
            raise UserError(
                "Nothing can be committed: git has no identity. Set user.name and user.email with git config."
            )

    def head(self) -> str:
        """HEAD's hash, or "" if the branch has no commit yet."""
        return self._text("rev-parse", "--quiet", "--verify", "HEAD")

    def branch(self) -> str:
        return self._text("symbolic-ref", "--quiet", "--short", "HEAD")

    def recent_subjects(self) -> list[str]:
        options = (f"-{_RECENT_SUBJECTS}", "--no-merges", "--no-show-signature", "--encoding=UTF-8", "--format=%s")
        return self._text("log", *options).splitlines()

    def descends_from(self, commit: str) -> bool:
        return self.run("merge-base", "--is-ancestor", "--end-of-options", commit, "HEAD").returncode == 0

    def core_setting(self, name: str) -> str:
        return self._text("config", "--type=bool-or-str", f"core.{name}")

    def tree_entries(self, commit: str, paths: Collection[str]) -> dict[str, GitEntry]:
        """The entries, of files and folders, that the commit has for these paths."""
        if not commit:
            return {}
        which = ["--", *paths] if len(paths) <= _MOST_PATHSPECS else ["-r"]
        entries = {}
        for (mode, _, name), path in _records(self.output("ls-tree", "-z", "-t", commit, *which)):
            if path in paths:
                entries[path] = GitEntry(mode, name)
        return entries

    def index_entries(self, paths: Collection[str]) -> IndexListing:
        which = paths if len(paths) <= _MOST_PATHSPECS else ()
        listing = IndexListing({}, set(), set())
        for (tag, mode, name, stage), path in _records(self.output("ls-files", "-z", "-v", "--stage", "--", *which)):
            if path in paths:
                listing.entries[path] = GitEntry(mode, name)
                if stage != "0":
                    listing.unmerged.add(path)
                if tag == "S" or tag.islower():
                    listing.overlooked.add(path)
        return listing

    def blobs(self, names: Iterable[str]) -> dict[str, bytes]:
        wanted = list(dict.fromkeys(names))
        if not wanted:
            return {}
        printed = self.output("cat-file", "--batch", stdin="".join(f"{name}\n" for name in wanted).encode())
        blobs = {}
        position = 0
        for name in wanted:
            start = printed.index(b"\n", position) + 1
            size = printed[position:start].split()[-1]  # the line is "NAME blob SIZE", or "NAME missing"
            if not size.isdigit():
                raise UserError(f"Nothing can be committed: the repository lacks the object {name}.")
            blobs[name] = printed[start : start + int(size)]
            position = start + int(size) + 1
        return blobs

    def add_blobs(self, contents: Sequence[bytes], scratch: Path) -> list[str]:
        """Stores the contents as they are, and returns the objects' names."""
        for number, data in enumerate(contents):
            (scratch / f"blob-{number}").write_bytes(data)
        paths = b"".join(os.fsencode(scratch / f"blob-{number}") + b"\n" for number in range(len(contents)))
        return self.output("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=paths).decode().split()

    def attributes(self, paths: Iterable[str]) -> dict[str, set[str]]:
        """The names of the attributes that are on for each path."""
        names = b"".join(os.fsencode(path) + b"\0" for path in paths)
        fields = os.fsdecode(self.output("check-attr", "-z", "--all", "--stdin", stdin=names)).split("\0")[:-1]
        attributes: dict[str, set[str]] = {}
        for path, name, value in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
            if value != "unset":
                attributes.setdefault(path, set()).add(name)
        return attributes

    def cleaned(self, path: str, data: bytes) -> bytes:
        """The contents as `git add` would store them at this path."""
        name = self.output("hash-object", "-w", "--stdin", f"--path={path}", stdin=data).decode().strip()
        return self.blobs([name])[name]

    def set_entries(self, entries: Mapping[str, GitEntry | None], index: Path | None = None) -> None:
        """Changes the user's index, or another. None removes an entry."""
        lines = [f"{entry.mode} {entry.object}\t{path}\0" for path, entry in entries.items() if entry]
        removed = [path for path, entry in entries.items() if entry is None]
        if removed:
            no_object = "0" * len(self.empty_tree())  # as long as this repository's hashes
            lines = [*(f"0 {no_object}\t{path}\0" for path in removed), *lines]
        self.output("update-index", "-z", "--index-info", stdin=os.fsencode("".join(lines)), index=index)

    def empty_tree(self) -> str:
        return self.output("hash-object", "-t", "tree", "--stdin").decode().strip()

    def differences(self, *what: str, index: Path | None = None) -> dict[str, tuple[GitEntry | None, GitEntry | None]]:
        """Each differing path's old and new entry. `what` is `diff-index` or `diff-tree` with its arguments."""
        command, *arguments = what
        options = ("-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none")
        fields = os.fsdecode(self.output(command, *options, *arguments, "--", index=index)).split("\0")[:-1]
        found = {}
        for facts, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old_name, new_name, _ = facts.removeprefix(":").split()
            found[path] = (_entry(old_mode, old_name), _entry(new_mode, new_name))
        return found


def _entry(mode: str, name: str) -> GitEntry | None:
    return GitEntry(mode, name) if int(mode) else None


def _records(listing: bytes) -> Iterable[tuple[list[str], str]]:
    """The fields and the path of each record in `FIELD FIELD<tab>PATH<nul>`."""
    for record in os.fsdecode(listing).split("\0")[:-1]:
        fields, _, path = record.partition("\t")
        yield fields.split(), path


def _fatal_line(stderr: bytes) -> str:
    lines = stderr.decode(errors="replace").strip().split("\n")
    fatal = next((line for line in lines if line.startswith("fatal: ")), lines[-1])
    return one_line(fatal.removeprefix("fatal: ").rstrip("."), 300)
