"""Recording what calls change in the project's files, showing it, and taking it back."""

import asyncio
import os
import shutil
import threading
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from shortlog import disk
from shortlog.changes import snapshot
from shortlog.changes.birth_time import brought_in
from shortlog.changes.restore import Restoring, version_at
from shortlog.changes.versions import Versions, expiry
from shortlog_core import events as ev
from shortlog_core.changes import undo, undo_plan
from shortlog_core.tools import file_edits as edits


class Checkpoints:
    def __init__(self, root: str, data: Path, emit: Callable[[ev.Event], None]) -> None:
        self.versions = Versions(data / "checkpoints/versions")
        self.versions.in_use = lambda: self._picture.digests() if self._picture else set()
        self._root = root
        self._data = data
        self._emit = emit
        self._latest = data / "checkpoints/trees" / disk.project_key(root)  # names the last picture, to start from
        self._picture: snapshot.Folder | None = None
        self._unavailable = ""
        self._problem = self._told = ""
        self._watchers = 0
        self._since = 0
        self._store_stamp = -1
        self._lock = threading.Lock()

    @property
    def begun(self) -> bool:
        return self._picture is not None or bool(self._unavailable)

    @asynccontextmanager
    async def watching(self, changes: list[ev.FileChange], needed: bool) -> AsyncIterator[None]:
        """Adds to `changes` the files that changed while the block ran, even if it was interrupted.

        The rest of what an undo needs goes into the log as events.
        """
        if not needed:
            yield
            return
        self._watchers += 1
        try:
            # While a subagent's command runs, what has changed may be its work, and must not be written off.
            changes += await self._sync(report=self._watchers > 1, going_on=True)
            try:
                yield
            finally:
                after = asyncio.ensure_future(self._sync(report=True, going_on=False))
                while not after.done():
                    with suppress(asyncio.CancelledError):
                        await asyncio.shield(after)
                changes += after.result()
        finally:
            self._watchers -= 1

    async def _sync(self, report: bool, going_on: bool) -> list[ev.FileChange]:
        changes, rest = await asyncio.to_thread(self._compare, report)
        if self._problem and self._problem != self._told:
            text = f"/undo covers edits here, but not what commands change: {self._problem}."
            self._emit(ev.Notice(text=text, level="warning"))
        self._told = self._problem
        if report or rest.hashes:
            self._emit(rest)
        if (going_on or self._watchers > 1) and self._picture and self._picture.digest:
            self._emit(ev.Watching(picture=self._picture.digest, root=self._root, since=self._since))
        return changes

    def recover(self, watching: ev.Watching) -> None:
        """Records what has changed since a command began that the program did not outlive."""
        rest = ev.Watched(gap="the program ended during a command, and its checkpoint is gone")
        with suppress(OSError):
            if watching.root == self._root:
                self._picture, self._since = snapshot.load(watching.picture, self.versions), watching.since
                changes, rest = self._compare(report=True)
                rest = replace(rest, changes=(*changes, *rest.changes), late=True)
        self._emit(rest)

    def _compare(self, report: bool) -> tuple[list[ev.FileChange], ev.Watched]:
        with self._lock:
            old, since = self._picture, self._since
            if self._unavailable or (report and not old):
                return [], ev.Watched(gap=self._problem)
            try:
                look, new = self._look(repair=not report)
                if report and old:
                    return self._report(look, old, new, since)
                return [], ev.Watched(hashes=_hashes(list(snapshot.differences(old, new))) if old else ())
            except (snapshot.Unavailable, OSError, RecursionError) as error:
                self._picture, self._problem = None, getattr(error, "strerror", None) or str(error)
                self._unavailable = self._problem if isinstance(error, snapshot.Unavailable) else ""
                return [], ev.Watched(gap=self._problem)

    def _look(self, repair: bool) -> tuple[snapshot.Scan, snapshot.Folder]:
        old = self._picture = self._picture or self._from_last_time()
        missing: set[str] = set()
        if old and repair and (self._problem or self.versions.stamp() != self._store_stamp):
            missing = old.digests() - self.versions.digests()  # the disk was full, or another shortlog pruned them
        look = snapshot.Scan(self._root, os.path.realpath(self._data), self.versions, missing)
        new = look.at(old)
        try:
            snapshot.save(new, self.versions)
        except OSError as error:
            look.problem = str(error.strerror)
        self._problem = look.problem or ("" if repair else self._problem)
        self._picture, self._since, self._store_stamp = new, look.began, self.versions.stamp()
        return look, new

    def _from_last_time(self) -> snapshot.Folder | None:
        for other in self._latest.parent.glob("*"):
            with suppress(OSError):
                if other.stat().st_mtime < expiry():
                    (shutil.rmtree if other.is_dir() else os.unlink)(other)
        with suppress(OSError, ValueError):
            return snapshot.load(self._latest.read_text(), self.versions)
        return None

    def _report(
        self, look: snapshot.Scan, old: snapshot.Folder, new: snapshot.Folder, since: int
    ) -> tuple[list[ev.FileChange], ev.Watched]:
        found = list(snapshot.differences(old, new))
        made = {path for path, before, after in found if undo.is_folder(after.version) and not before.version}
        changed = [(path, before, after) for path, before, after in found if before.version != after.version]
        files, others = [], []
        for path, before, after in changed:
            folders = 0 if before.version else len(list(takewhile(made.__contains__, undo.parents(path))))
            change = ev.FileChange(path, before.version, after.version, folders=folders)
            if undo.is_stored(change.before):
                self.versions.touch(undo.content(change.before))
            if undo.is_plain(change) and not look.ignored(path):
                files.append(self._counted(change))
            else:
                others.append(change)
        return files, ev.Watched(
            changes=tuple(others),
            brought_in=tuple(brought_in(self._root, old, changed, since)),
            replaced=tuple(path for path, before, after in found if before.inode not in (0, after.inode)),
            hashes=_hashes(found),
            gap=f"{', '.join(look.locked)} could not be read" if look.locked else "",
            bulky=tuple(top for top in _bulky(new) if any(path.startswith(top) for path in look.unseen)),
        )

    def _diff(self, change: ev.FileChange) -> edits.Diff:
        return edits.diff(self.versions.load(change.before), self.versions.load(change.after))

    def _counted(self, change: ev.FileChange) -> ev.FileChange:
        with suppress(OSError):
            _, added, removed = self._diff(change)
            return change._replace(added=added, removed=removed)
        return change

    def diffs(self, changes: Sequence[ev.FileChange]) -> Iterator[tuple[ev.FileChange, str]]:
        for change in changes:
            try:
                yield change, self._diff(change).text
            except FileNotFoundError:
                yield change, "(no longer kept)"

    def plan_undo(
        self, trail: Sequence[ev.Watched], hashes: Sequence[ev.Hashed] = (), only: Sequence[str] = ()
    ) -> undo_plan.RestorePlan:
        """`hashes` are the whole session's."""
        trail = undo_plan.completed(trail, hashes)
        net = undo.net_changes(change for step in trail for change in step.changes)
        paths = {each for path in net for each in (path, *undo.parents(path))}
        full = {path: os.path.join(self._root, path) for path in paths}
        now = {path: version_at(full[path], net[path].after if path in net else "", self.versions) for path in paths}
        inside, sizes = {}, {}
        for path in net:
            with suppress(OSError):
                sizes[path] = os.lstat(full[path]).st_size
                inside[path] = os.listdir(full[path]) if undo.is_folder(now[path]) else []
        plan = undo_plan.plan(trail, undo_plan.Present(now, sizes, inside, self.versions.digests()), only)
        return plan._replace(restore=tuple(self._counted(c) if undo.is_plain(c) else c for c in plan.restore))

    def undo(self, plan: undo_plan.RestorePlan) -> tuple[list[ev.FileChange], list[str]]:
        """What was restored, and what was not, with the reason."""
        restoring = Restoring(self._root, self.versions, plan)
        restoring.run()
        return restoring.done, restoring.problems

    def close(self) -> None:
        if self._picture and self._picture.digest:
            with suppress(OSError):
                disk.private_folder(self._latest.parent)
                disk.write_whole(self._latest, self._picture.digest.encode(), 0o600)


def _hashes(found: Sequence[tuple[str, snapshot.FileState, snapshot.FileState]]) -> tuple[ev.Hashed, ...]:
    before = {undo.content(entry.version) for _, entry, _ in found}
    stored = (entry for _, _, entry in found if undo.is_stored(entry.version))
    return tuple(ev.Hashed(entry.identity, undo.content(entry.version)) for entry in stored if entry.identity in before)


def _bulky(folder: snapshot.Folder, path: str = "") -> Iterator[str]:
    for name, below in folder.folders.items():
        if name != ".git":
            yield from [f"{path}{name}/"] if below.bulky else _bulky(below, f"{path}{name}/")
