"""Reading a git repository, and adding objects to it. Paths start at its top, and every call blocks."""

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from shortlog import disk
from shortlog.commits.git_run import GitRun
from shortlog.environment import user_environment
from shortlog_core.errors import UserError

_UNDER_WAY = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase or `git am`",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "`git revert`",
}
_MOST_PATHSPECS = 500  # with more, it is quicker to list everything, and the command line might be too long
_MOST_COMMITS = 200
_RAW = ("-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none")
_SUBJECTS_ONLY = ("-12", "--no-merges", "--no-show-signature", "--encoding=UTF-8", "--format=%s")


class GitEntry(NamedTuple):
    """What a tree or an index has at a path."""

    mode: str  # such as "100644"
    object: str


_Differences = dict[str, tuple[GitEntry | None, GitEntry | None]]  # each differing path's old and new entry


class IndexListing(NamedTuple):
    entries: dict[str, GitEntry]
    overlooked: set[str]  # marked as assume-unchanged or skip-worktree
    unmerged: set[str]


class Repository:
    def __init__(self, root: str) -> None:
        """Raises UserError if `root` is not in a repository's work tree."""
        self.environment = user_environment()
        self.top = root
        places = self.start("rev-parse", "--show-toplevel", "--absolute-git-dir", "--git-path", "index")
        self._identity = self.start("var", "GIT_COMMITTER_IDENT")
        self._branch = self.start("symbolic-ref", "--quiet", "--short", "HEAD")
        self._subjects = self.start("log", *_SUBJECTS_ONLY)
        self._settings = self.start("config", "--type=bool-or-str", "--get-regexp", r"^core\.(autocrlf|filemode)$")
        if places.failure:
            cause = places.failure if disk.git_folders(root) else "this folder is not in a git repository"
            raise UserError(f"Nothing can be committed: {cause}.")
        top, git_folder, index = os.fsdecode(places.output).removesuffix("\n").split("\n")
        self.top = os.path.realpath(top)
        self.index_file = Path(root, index)
        self._git_folder = Path(git_folder)

    def start(self, *words: str, stdin: bytes = b"", index: Path | None = None) -> GitRun:
        environment = self.environment | {"GIT_INDEX_FILE": str(index)} if index else self.environment
        return GitRun(words, self.top, environment, stdin)

    def output(self, *words: str, stdin: bytes = b"", index: Path | None = None) -> bytes:
        return self.start(*words, stdin=stdin, index=index).output

    def check_nothing_is_under_way(self) -> None:
        for name, operation in _UNDER_WAY.items():
            if (self._git_folder / name).exists():
                raise UserError(f"Nothing can be committed: a {operation} is in progress. Finish or abort it first.")

    def check_identity(self) -> None:
        if self._identity.failure:
            raise UserError("Nothing can be committed: git has no identity. Set its user.name and user.email.")

    def head(self) -> str:
        """HEAD's hash, or "" if the branch has no commit yet."""
        return self.start_reading_head().text

    def start_reading_head(self) -> GitRun:
        return self.start("rev-parse", "--quiet", "--verify", "HEAD")

    @property
    def branch(self) -> str:
        return self._branch.text

    @property
    def recent_subjects(self) -> list[str]:
        return self._subjects.text.splitlines()

    @property
    def converts_line_ends(self) -> bool:
        """Whether it does so even for files that have no attribute."""
        return self._setting("core.autocrlf") not in (None, "false")

    @property
    def ignores_modes(self) -> bool:
        return self._setting("core.filemode") == "false"

    def _setting(self, name: str) -> str | None:
        return dict(line.partition(" ")[::2] for line in self._settings.text.splitlines()).get(name)  # the last wins

    def descends_from(self, commit: str) -> bool:
        return not self.start("merge-base", "--is-ancestor", "--end-of-options", commit, "HEAD").failure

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

    def commits_since(self, time: float, paths: Collection[str]) -> list[tuple[int, _Differences]]:
        """The time of each commit in HEAD's history since then, and what it did to these paths."""
        which = _pathspecs(paths)
        options = (
            "--first-parent",
            "-m",
            "--root",
            "--no-show-signature",
            f"-{_MOST_COMMITS}",
            f"--since=@{int(time) - 1}",
        )
        printed = self.output("-c", "log.follow=false", "log", *options, *_RAW, "--format=%x01%ct", "--", *which)
        commits = []
        for record in re.split(r"(?:^|(?<=\0))\x01(?=\d+\0)", os.fsdecode(printed))[1:]:
            commit_time, _, listing = record.partition("\0")
            differences = _differences_in(listing.lstrip("\n"))
            commits.append((int(commit_time), {path: pair for path, pair in differences.items() if path in paths}))
        return commits

    def index_entries(self, paths: Collection[str]) -> IndexListing:
        which = _pathspecs(paths)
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

    def differences(self, command: str, *arguments: str, index: Path | None = None) -> _Differences:
        """`command` is `diff-index` or `diff-tree`."""
        return _differences_in(os.fsdecode(self.output(command, *_RAW, *arguments, "--", index=index)))


def _pathspecs(paths: Collection[str]) -> Collection[str]:
    """None at all, so that git lists everything, if there are too many."""
    if len(paths) > _MOST_PATHSPECS:
        return ()
    return paths


def _differences_in(listing: str) -> _Differences:
    fields = listing.split("\0")[:-1]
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
