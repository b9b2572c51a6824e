"""Making one commit. `git commit` runs on a private index, so the user's hooks, signing and identity hold.

The user's index gets the commit's changes first, and loses them again if git refuses. So a kill at any moment leaves at
worst the agent's change staged. In the other order, it would leave staged the removal of what was just committed.
"""

import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from shortlog.changes.versions import read_contents
from shortlog.commits.files import GIT_MODES
from shortlog.commits.repository import GitEntry, Repository
from shortlog_core.changes.pool import VersionPool
from shortlog_core.commits.plan import PlannedCommit
from shortlog_core.errors import UserError
from shortlog_core.events import FileChange
from shortlog_core.file_version import ABSENT, Version

_MOST_OUTPUT_BYTES = 8_000
_Entries = dict[str, GitEntry | None]


class Attempt(NamedTuple):
    hash: str  # "" if no commit was made
    output: str  # the end of what git and its hooks printed
    altered: Sequence[str] = ()  # the paths at which a hook made the commit differ from the plan
    stays_staged: bool = False  # no commit was made, and the index could not be put back
    rewritten: Sequence[str] = ()  # no commit was made, and a hook has changed these files of the work tree


class CommitMaker:
    def __init__(
        self, repository: Repository, head: str, index: Mapping[str, GitEntry], pool: VersionPool, *, has_terminal: bool
    ) -> None:
        """`head` and `index` are what the plan was made from. Git can ask for a passphrase if it `has_terminal`."""
        self.interrupted = False
        self._repository = repository
        self._head = head
        self._index: _Entries = dict(index)
        self._pool = pool
        self._has_terminal = has_terminal
        self._git: subprocess.Popen[bytes] | None = None

    def interrupt(self) -> None:
        """Stops the commit that is being made. It may be called from another thread."""
        self.interrupted = True
        if self._git and self._git.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self._git.pid, signal.SIGINT)

    def make(self, planned: PlannedCommit, message: str) -> Attempt:
        """Raises UserError if HEAD or the index are no longer as planned, or git cannot write the index."""
        self._check_is_as_planned({change.path for change in (*planned.changes, *planned.staged)})
        with tempfile.TemporaryDirectory(prefix="shortlog-commit-") as folder:
            scratch = Path(folder)
            committed, staged = self._entries(planned, scratch)
            self._copy_index(scratch / "original")
            if staged:
                self._repository.set_entries(staged)
            self._copy_index(scratch / "staged")
            output = ""
            on_disk = self._on_disk(committed)
            try:
                self._write_private_index(committed, scratch / "private")
                output = self._run_git_commit(message, scratch)
            finally:
                new_head = self._repository.head()
                is_made = self._is_commit_of(committed, new_head)
                stays_staged = bool(staged) and not is_made and not self._put_index_back(scratch)
        if not is_made:
            rewritten = [path for path, version in self._on_disk(committed).items() if version != on_disk[path]]
            return Attempt("", output, stays_staged=stays_staged, rewritten=rewritten)
        return self._settle(new_head, committed, staged, output)

    def _on_disk(self, paths: Iterable[str]) -> dict[str, Version]:
        contents = {path: read_contents(os.path.join(self._repository.top, path)) for path in paths}
        return {path: found.version if found else ABSENT for path, found in contents.items()}

    def _check_is_as_planned(self, paths: set[str]) -> None:
        head = self._repository.start_reading_head()
        now = self._repository.index_entries(paths).entries
        if head.text != self._head or any(now.get(path) != self._index.get(path) for path in paths):
            raise UserError("HEAD or the index has changed since the commits were planned. Try again.")

    def _entries(self, planned: PlannedCommit, scratch: Path) -> tuple[_Entries, _Entries]:
        """Stores the new contents in the repository. Returns the entries for the commit, and for the user's index."""
        versions = list({change.after for change in (*planned.changes, *planned.staged) if change.after.exists})
        names = self._repository.add_blobs([self._pool.load(version) for version in versions], scratch)
        entries = {
            version: GitEntry(GIT_MODES[version.mode], name) for version, name in zip(versions, names, strict=True)
        }

        def entries_of(changes: Sequence[FileChange]) -> _Entries:
            return {change.path: entries.get(change.after) for change in changes}

        return entries_of(planned.changes), entries_of(planned.staged)

    def _copy_index(self, copy: Path) -> None:
        with suppress(FileNotFoundError):  # a new repository has none
            shutil.copy2(self._repository.index_file, copy)  # with its time, by which git tells what to read again

    def _differences(self, index: Path) -> dict[str, tuple[GitEntry | None, GitEntry | None]]:
        base = self._head or self._repository.empty_tree()
        return self._repository.differences("diff-index", "--cached", base, index=index)

    def _write_private_index(self, committed: _Entries, private: Path) -> None:
        """Corrects a copy of the user's index. One read from HEAD would have git hash every file of the work tree."""
        self._copy_index(private)
        differences = self._differences(private)
        wanted = {path: in_head for path, (in_head, _) in differences.items()} | committed
        as_wanted = {path for path, (_, in_index) in differences.items() if in_index and in_index == wanted[path]}
        corrections = {path: entry for path, entry in wanted.items() if path not in as_wanted}
        if corrections:
            self._repository.set_entries(corrections, private)

    def _run_git_commit(self, message: str, scratch: Path) -> str:
        (scratch / "message").write_bytes(message.encode(errors="replace"))
        # A file, and not a pipe, which a hook's background process could keep open.
        with (scratch / "output").open("w+b") as output:
            self._git = subprocess.Popen(
                ["git", "commit", "--quiet", "--cleanup=whitespace", "--file", scratch / "message"],
                cwd=self._repository.top,
                env=self._repository.environment | {"GIT_INDEX_FILE": str(scratch / "private")},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=not self._has_terminal,
            )
            if self.interrupted:  # it came too early to find the process
                self.interrupt()
            try:
                self._git.wait()
            except KeyboardInterrupt:  # the terminal has sent it to git too
                self.interrupted = True
                self._git.wait()
            output.seek(max(0, output.seek(0, os.SEEK_END) - _MOST_OUTPUT_BYTES))
            return output.read().decode(errors="replace").strip()

    def _is_commit_of(self, committed: _Entries, new_head: str) -> bool:
        """Whether our commit was made. Git may be stopped just after it, and someone else may have moved HEAD."""
        if self._git is None or new_head == self._head:
            return False
        return self._git.returncode == 0 or self._changes_up_to(new_head) == committed

    def _changes_up_to(self, new_head: str) -> _Entries:
        differences = self._repository.differences("diff-tree", self._head or self._repository.empty_tree(), new_head)
        return {path: new for path, (_, new) in differences.items()}

    def _put_index_back(self, scratch: Path) -> bool:
        """Restores the index byte for byte, unless someone has staged something since. Returns whether it did."""
        index = self._repository.index_file
        lock = index.with_name(f"{index.name}.lock")  # git's own protocol
        try:
            lock.touch(exist_ok=False)
        except FileExistsError:
            return False
        with ExitStack() as unlocking:
            unlocking.callback(lock.unlink)
            if self._differences(index) != self._differences(scratch / "staged"):
                return False
            if (scratch / "original").exists():
                shutil.copy2(scratch / "original", lock)
                lock.replace(index)
                unlocking.pop_all()  # a lock that is there now is someone else's
            else:
                index.unlink()
        return True

    def _settle(self, new_head: str, committed: _Entries, staged: _Entries, output: str) -> Attempt:
        """If a hook has changed the commit, the index follows, wherever the user had nothing else staged."""
        in_commit = self._changes_up_to(new_head)
        altered = sorted({path for path, _ in in_commit.items() ^ committed.items()})
        if altered:
            unstaged = self._unstaged_among(altered, committed)
            actual = self._repository.tree_entries(new_head, unstaged)
            self._repository.set_entries({path: actual.get(path) for path in unstaged})
        self._head = new_head
        self._index |= staged
        return Attempt(new_head, output, altered)

    def _unstaged_among(self, paths: Sequence[str], committed: _Entries) -> set[str]:
        """The paths at which the index has just what the commit was meant to have."""
        meant = {**self._repository.tree_entries(self._head, set(paths)), **committed}
        in_index = self._repository.index_entries(set(paths)).entries
        return {path for path in paths if in_index.get(path) == meant.get(path)}
