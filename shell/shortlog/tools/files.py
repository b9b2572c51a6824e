"""Changing files, all or none: what `edit`, `write_file` and `apply_patch` share."""

import asyncio
import os
import stat
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from shortlog import disk
from shortlog.changes.ignored import Ignored
from shortlog.changes.versions import FileContents, Versions
from shortlog.tools.task import Plan, Task
from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.bash.output import head_and_tail
from shortlog_core.changes.line_diff import Diff, diff
from shortlog_core.changes.net_diff import moved_paths
from shortlog_core.changes.paths import parents
from shortlog_core.errors import ToolError
from shortlog_core.file_version import ABSENT, Identity, Version
from shortlog_core.permissions.policy import may_print
from shortlog_core.permissions.questions import Preview
from shortlog_core.session.seen import version_of
from shortlog_core.text import short_path
from shortlog_core.tools.file_edits import in_place

T = TypeVar("T")
Rewrite = Callable[[bytes | None, str], bytes]  # from the file's bytes, if it exists, and its name
_QUICK_BYTES = 32 * 1024
_USUAL_MODE = "644"  # a new file's real mode is known only once it is written


class Change(NamedTuple):
    """A file as it is and as it would be. None stands for a file that does not exist."""

    path: str
    name: str
    stamp: Identity | None
    before: bytes | None
    after: bytes | None = None
    mode: int | None = None  # of a file that is moved here
    ignored: bool = False

    @property
    def verb(self) -> str:
        if self.after is None:
            return "Deleted"
        return "Created" if self.before is None else "Changed"


def stamp_of(path: str, name: str) -> Identity | None:
    """What shows whether the file has changed, or None if there is no such file."""
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return None
    if stat.S_ISDIR(status.st_mode):
        raise ToolError(f"{name} is a folder. Use list_directory.")
    if not stat.S_ISREG(status.st_mode):
        raise ToolError(f"{name} is a pipe, socket or device, not a regular file.")
    return Identity(status.st_ino, status.st_mtime_ns, status.st_size)


class Draft:
    """Files as they would be. Nothing is written before every change has been worked out."""

    def __init__(self, task: Task) -> None:
        self.files: dict[str, Change] = {}
        self._task = task
        self._is_ignored = Ignored(task.workspace.root)

    def is_quick(self) -> bool:
        """Whether the call's files are small, and so plainly not ignored that git need not be asked."""
        size = 0
        for path in map(self._task.place, self._task.use.access.writes):
            name = short_path(path, self._task.workspace.root)
            if os.path.isabs(name) or self._is_ignored.is_named(name):
                return False
            with suppress(OSError):
                size += os.path.getsize(path)
        return size + sum(len(str(value)) for value in self._task.args.values()) <= _QUICK_BYTES

    def open(self, path: str, *, link_itself: bool = False) -> Change:
        is_link = link_itself and os.path.islink(path)
        if is_link:
            real_path = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
        else:
            real_path = os.path.realpath(path)
        if real_path not in self.files:
            name = short_path(real_path, self._task.workspace.root)
            stamp = stamp_of(real_path, name)
            before = os.readlink(os.fsencode(real_path)) if is_link else self._read(real_path, name, stamp)
            ignored = not os.path.isabs(name) and self._is_ignored(name)
            self.files[real_path] = Change(real_path, name, stamp, before=before, after=before, ignored=ignored)
        return self.files[real_path]

    def _read(self, path: str, name: str, stamp: Identity | None) -> bytes | None:
        if stamp is None:
            return None
        if stamp.size > limits.EDIT_BYTES:
            raise ToolError(f"{name} is larger than the limit of {limits.size(limits.EDIT_BYTES)} for edits.")
        if not os.access(path, os.W_OK):
            raise ToolError(f"{name} is read-only.")
        with open(path, "rb") as file:
            data = file.read()
        self._task.seen.check_unchanged(name, data)
        return data

    def put(self, file: Change, data: bytes, mode: int | None = None) -> None:
        if len(data) > limits.EDIT_BYTES:
            limit = limits.size(limits.EDIT_BYTES)
            raise ToolError(f"This would take {file.name} past the limit of {limit} for edits. It was left unchanged.")
        self.files[file.path] = file._replace(after=data, mode=mode or file.mode)

    def delete(self, file: Change) -> None:
        self.files[file.path] = file._replace(after=None)


async def plan_change(task: Task, rewrite: Rewrite, *, shows_lines: bool = False) -> Plan:
    """The plan of a tool that changes the one file `file_path`."""

    def work(draft: Draft) -> None:
        file = draft.open(task.path("file_path"))
        draft.put(file, rewrite(file.before, file.name))

    return await plan_changes(task, work, shows_lines=shows_lines)


async def plan_changes(task: Task, work: Callable[[Draft], None], *, shows_lines: bool) -> Plan:
    """`work` makes the changes in a draft. With `shows_lines`, the model is shown them in place afterwards."""
    draft = Draft(task)
    try:
        diffs = await _run(partial(_worked_out, draft, work), is_quick=draft.is_quick())
    except (ToolError, OSError) as error:
        unreadable = _unreadable(task)
        if unreadable:
            return _failing(unreadable, error)
        raise
    sides = tuple((file.path, file.before, file.after) for file in diffs)
    first_file = next(iter(diffs))
    preview = Preview(_as_text(diffs), diff=True, brief=True, path=first_file.name, files=sides)
    return Plan(partial(_carry_out, task, diffs, shows_lines=shows_lines), preview)


async def _run(work: Callable[[], T], *, is_quick: bool) -> T:
    """Runs long work in a thread. For quick work, handing it over would take longer than doing it."""
    return work() if is_quick else await asyncio.to_thread(work)


def _worked_out(draft: Draft, work: Callable[[Draft], None]) -> dict[Change, Diff]:
    work(draft)
    return {file: diff(file.before or b"", file.after or b"") for file in draft.files.values()}


def _as_text(diffs: dict[Change, Diff]) -> str:
    """The hunks. Where there are several files, each file's stand under its name."""
    parts = []
    for file, difference in diffs.items():
        if len(diffs) > 1:
            parts.append(f"# {file.name} (deleted)" if file.after is None else f"# {file.name}")
        parts.append(difference.text)
    return "\n".join(parts)


def _is_readable(path: str, task: Task) -> bool:
    return may_print(path, task.policy.root, task.policy, os.path.realpath)


def _unreadable(task: Task) -> str:
    """The names of the call's files that the model may not read."""
    names = []
    for path in map(task.place, task.use.access.writes):
        # A file that is yet to be made in the project has nothing to tell.
        may_tell = os.path.lexists(path) or not task.policy.owns(os.path.realpath(path))
        if may_tell and not _is_readable(path, task):
            names.append(short_path(path, task.policy.root))
    return ", ".join(names)


def _failing(unreadable: str, error: Exception) -> Plan:
    """A plan that fails once it is allowed. Even a failure tells of what is in a file, so only the user sees why."""

    async def fail() -> ev.ToolResult:
        raise ToolError(f"Nothing was changed: this does not fit {unreadable} as it is. Read that first.")

    return Plan(fail, Preview(f"This edit does not fit. If you allow it, the model is told so, but not why:\n{error}"))


async def _carry_out(task: Task, diffs: dict[Change, Diff], *, shows_lines: bool) -> ev.ToolResult:
    checkpoints = task.workspace.checkpoints
    size = sum(len(file.before or b"") + len(file.after or b"") for file in diffs)
    planned = await _run(partial(_with_copies_kept, diffs, checkpoints.versions), is_quick=size <= _QUICK_BYTES)
    async with checkpoints.between_changes():
        for file in diffs:
            _check_untouched(file)
        write = partial(_write_all, task.id, planned, checkpoints.versions)
        record = checkpoints.edit(task.id, list(planned.values()), write)
    lines = []
    for file, difference in diffs.items():
        lines.append(f"{file.verb} {file.name}: +{difference.added} -{difference.removed} lines.")
        if shows_lines and file.verb == "Changed" and difference.text and _is_readable(file.path, task):
            lines.append(in_place(difference.text))
    seen = (
        ev.Seen(file.name, version_of(file.after), read=not file.before) for file in diffs if file.after is not None
    )
    return ev.ToolResult(
        call_id=task.id,
        status="ok",
        output="\n".join(line for line in lines if line),
        diff=head_and_tail(_as_text(diffs)),
        changes=record.changes,
        seen=tuple(seen),
    )


def _with_copies_kept(diffs: dict[Change, Diff], versions: Versions) -> dict[Change, ev.FileChange]:
    """Stores each file's old and new contents. Returns the changes in the order of writing: deletions come last."""
    planned = {}
    for file in sorted(diffs, key=lambda file: file.after is None):
        try:
            before = versions.keep(file.path)
            after = ABSENT if file.after is None else versions.put(FileContents(_USUAL_MODE, file.after))
        except OSError as error:
            raise ToolError(
                f"Nothing was changed, since a copy for /undo cannot be kept in {versions.folder}: {error.strerror}."
            ) from error
        planned[file] = ev.FileChange(
            file.name,
            before,
            after,
            added=diffs[file].added,
            removed=diffs[file].removed,
            folders=disk.missing_folders(file.path),
            ignored=file.ignored,
        )
    moved = moved_paths(planned.values())
    for file, change in planned.items():
        if change.path in moved:
            planned[file] = change._replace(added=0, removed=0)
    return planned


def _check_untouched(file: Change) -> None:
    # Only the folder of a file to delete must be real, since the file itself may be a link.
    place = os.path.dirname(file.path) if file.after is None else file.path
    if stamp_of(file.path, file.name) != file.stamp or os.path.realpath(place) != place:
        raise ToolError(f"{file.name} changed while the edit waited. Read it again first.")


def _write_all(call_id: str, planned: dict[Change, ev.FileChange], versions: Versions) -> ev.Changed:
    """Writes every file or, if one fails, puts the others back. The record has the files' real modes."""
    made = {}
    with ExitStack() as way_back:
        for file, change in planned.items():
            try:
                for folder in reversed(parents(file.path)[: disk.missing_folders(file.path)]):
                    os.mkdir(folder)
                    way_back.callback(os.rmdir, folder)
                after = _write(file, change.after)
            except OSError as error:
                which = file.name if len(planned) == 1 else "Every file"
                cause = f"{error.strerror} ({error.filename or file.name})"
                raise ToolError(f"{which} was left unchanged: {cause}.") from error
            way_back.callback(versions.restore, file.path, change.before)
            if after != change.before:
                made[file] = change._replace(after=after)
        way_back.pop_all()
    return _record_of(call_id, made)


def _record_of(call_id: str, made: dict[Change, ev.FileChange]) -> ev.Changed:
    """A snapshot may know a file only by its identity, so the record says which hash goes with that."""
    hashes = []
    replaced = []
    for file, change in made.items():
        new_stamp = stamp_of(file.path, file.name)
        if file.stamp and not change.before.is_link:
            hashes.append(ev.Hashed(str(file.stamp), change.before.content))
        if new_stamp and change.ignored:
            hashes.append(ev.Hashed(str(new_stamp), change.after.content))
        if file.stamp and new_stamp and new_stamp.inode != file.stamp.inode:
            replaced.append(change.path)
    changes = tuple(made.values())
    return ev.Changed(by="edit", changes=changes, call_id=call_id, replaced=tuple(replaced), hashes=tuple(hashes))


def _write(file: Change, planned: Version) -> Version:
    if file.after is None:
        Path(file.path).unlink(missing_ok=True)
        return ABSENT
    disk.write_whole(file.path, file.after, file.mode)
    return Version.stored(f"{stat.S_IMODE(os.stat(file.path).st_mode):o}", planned.content)
