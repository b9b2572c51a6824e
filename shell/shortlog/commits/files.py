"""A session's files as git sees them: with git's modes, and after its filters and its conversion of line ends."""

import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

from shortlog.commits.repository import GitEntry, Repository
from shortlog.session.whole_files import present_version
from shortlog_core.changes.deltas import Delta
from shortlog_core.changes.paths import parents
from shortlog_core.changes.pool import VersionPool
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
        paths: Collection[str],
        pool: VersionPool,
    ) -> None:
        self._repository = repository
        self._paths = paths
        self._pool = pool
        with_folders = {*paths, *(folder for path in paths for folder in parents(path))}
        in_head = repository.tree_entries(commit, with_folders)
        entries = [*in_head.values(), *index.values()]
        self._blobs = repository.blobs(entry.object for entry in entries if entry.mode in _OUR_MODES)
        self._head = {path: self._version_of(in_head.get(path)) for path in with_folders}
        self._index = {path: self._version_of(index.get(path)) for path in paths}
        self._attributes = repository.attributes(paths)
        self._setting = cache(repository.core_setting)
        self._as_git_has_it = cache(self._converted)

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
        return GitFiles(self._head, self._index, work_tree)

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
        mode = "755" if version.permissions & _OWNER_EXECUTE_BIT else "644"
        known_mode = "755" if self._index[path].mode == "755" else "644"
        if mode != known_mode and self._setting("fileMode") == "false":
            return known_mode
        return mode

    def _may_be_changed_by_git(self, path: str, version: Version) -> bool:
        """This spares most files two runs of git for each version."""
        attributes = self._attributes.get(path, set())
        if attributes & _FILTERS:
            return True
        if not attributes & _LINE_ENDS and self._setting("autocrlf") in ("", "false"):
            return False
        # `git add` leaves the line ends of a file that was committed with CRLF, but `hash-object` would not know.
        was_committed_with_crlf = self._head[path].is_stored and b"\r\n" in self._pool.load(self._head[path])
        return b"\r\n" in self._pool.load(version) and not was_committed_with_crlf
