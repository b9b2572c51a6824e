"""A session's files as git sees them: with git's modes, and after its filters and its conversion of line ends."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

from shortlog.commits.repository import GitEntry, Repository
from shortlog.session.whole_files import present_version
from shortlog_core.changes.deltas import Delta
from shortlog_core.changes.paths import parents
from shortlog_core.changes.pool import VersionPool
from shortlog_core.commits.pending import FileCommit
from shortlog_core.commits.plan import GitFiles
from shortlog_core.file_version import ABSENT, LINK, SOME_FOLDER, Version

GIT_MODES = {"644": "100644", "755": "100755", LINK: "120000"}
_OUR_MODES = {git_mode: mode for mode, git_mode in GIT_MODES.items()}
_TREE = "040000"
_OWNER_EXECUTE_BIT = 0o100
_FILTERS = {"filter", "ident", "working-tree-encoding"}
_LINE_ENDS = {"text", "eol", "crlf"}


class FilesInGit:
    def __init__(
        self,
        repository: Repository,
        commit: str,
        index: Mapping[str, GitEntry],
        deltas: Sequence[Delta],
        pool: VersionPool,
    ) -> None:
        self._repository = repository
        self._paths = {delta.path for delta in deltas}
        self._pool = pool
        with_folders = {*self._paths, *(folder for path in self._paths for folder in parents(path))}
        in_head = repository.tree_entries(commit, with_folders)
        began = min((delta.time for delta in deltas if delta.time), default=0)
        commits = []
        if commit and began:
            commits = repository.commits_since(began, self._paths)
        entries = [*in_head.values(), *(entry for path, entry in index.items() if path in self._paths)]
        entries += (entry for _, differences in commits for pair in differences.values() for entry in pair if entry)
        self._blobs = repository.blobs(entry.object for entry in entries if entry.mode in _OUR_MODES)
        self._head = {path: self._version_of(in_head.get(path)) for path in with_folders}
        self._index = {path: self._staged_version(path, index.get(path)) for path in self._paths}
        self._history: dict[str, list[FileCommit]] = {}
        for time, differences in commits:
            for path, (old, new) in differences.items():
                self._history.setdefault(path, []).append(
                    FileCommit(time, self._version_of(old), self._version_of(new))
                )
        self._attributes = repository.attributes(self._paths)
        self._as_git_has_it = cache(self._converted)

    def _staged_version(self, path: str, entry: GitEntry | None) -> Version:
        is_only_announced = entry and not self._head[path].exists and self._blobs.get(entry.object) == b""  # `add -N`
        return ABSENT if is_only_announced else self._version_of(entry)

    def _version_of(self, entry: GitEntry | None) -> Version:
        if entry is None or entry.mode == _TREE:
            return ABSENT
        if entry.mode not in _OUR_MODES:  # a submodule
            return SOME_FOLDER
        return self._pool.put(_OUR_MODES[entry.mode], self._blobs[entry.object])

    def versions(self) -> GitFiles:
        work_tree = {}
        for path in self._paths:
            full_path = os.path.join(self._repository.top, path)
            is_behind_link = os.path.realpath(os.path.dirname(full_path)) != os.path.dirname(full_path)
            present = ABSENT if is_behind_link else present_version(full_path, self._pool)
            work_tree[path] = self._as_git_has_it(path, present)
        return GitFiles(self._head, self._index, work_tree, self._history)

    def converted(self, deltas: Sequence[Delta]) -> list[Delta]:
        """The deltas as git sees them. Those that it would not notice are left out."""
        converted = []
        for delta in deltas:
            before = self._as_git_has_it(delta.path, delta.before)
            after = self._as_git_has_it(delta.path, delta.after)
            if before != after:
                converted.append(replace(delta, before=before, after=after))
        return converted

    def _converted(self, path: str, version: Version) -> Version:
        if not version.exists or version.is_link or version.is_hunks:
            return version
        mode = self._mode(path, version)
        with suppress(OSError):  # if the contents are gone and turn out to be needed, the plan says so
            if self._may_be_changed_by_git(path, version):
                return self._pool.put(mode, self._repository.cleaned(path, self._pool.load(version)))
        return Version.stored(mode, version.content)

    def _mode(self, path: str, version: Version) -> str:
        is_executable = version.permissions & _OWNER_EXECUTE_BIT
        if self._repository.ignores_modes:
            is_executable = self._index[path].mode == "755"
        return "755" if is_executable else "644"

    def _may_be_changed_by_git(self, path: str, version: Version) -> bool:
        """This spares most files two runs of git for each version."""
        attributes = self._attributes.get(path, set())
        if attributes & _FILTERS:
            return True
        if not attributes & _LINE_ENDS and not self._repository.converts_line_ends:
            return False
        # `git add` leaves the line ends of a file that git already has with CRLF, but `hash-object` would not know.
        in_git = (self._pool.load(known) for known in (self._head[path], self._index[path]) if known.is_stored)
        return b"\r\n" in self._pool.load(version) and not any(b"\r\n" in data for data in in_git)
