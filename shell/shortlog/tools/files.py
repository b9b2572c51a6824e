"""The code that `edit`, `write_file` and `apply_patch` share. A call changes either all of its files or none."""

import asyncio
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from shortlog import disk
from shortlog.changes.ignored import Ignored
from shortlog.changes.versions import FileContents, Versions, mode_at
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
from shortlog_core.tools.definitions import with_definitions
from shortlog_core.tools.file_edits import in_place

T = TypeVar("T")
Rewrite = Callable[[bytes | None, str], bytes]  # (the old bytes or None, the file's name) -> the new bytes
_QUICK_BYTES = 32 * 1024  # work on no more bytes than this is not worth a thread
_PLACEHOLDER_MODE = "644"  # for a planned version; the real mode is read once the file is written


class Change(NamedTuple):
    """A file's present and planned contents. In `stamp`, `before` and `after`, None means that there is no file."""

    path: str  # absolute
    name: str  # as it is shown and logged: relative to the project, unless the file is outside
    stamp: Identity | None  # the inode, mtime and size that the file had when it was read
    before: bytes | None
    after: bytes | None = None
    mode: int | None = None  # the permissions to give it, if it is the target of a move
    ignored: bool = False  # by git

    @property
    def verb(self) -> str:
        if self.after is None:
            return "Deleted"
        return "Created" if self.before is None else "Changed"


def stamp_of(path: str, name: str) -> Identity | None:
    """The file's inode, mtime and size, or None if it does not exist. Raises ToolError if it is not a regular file."""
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
    """A call's changes, held in memory. Nothing is written until every change has been worked out."""

    def __init__(self, task: Task) -> None:
        self.files: dict[str, Change] = {}
        self._task = task
        self._is_ignored = Ignored(task.workspace.root)

    def is_quick(self) -> bool:
        """Whether the call needs no thread: its files are small, in the project, and match no ignore rule.

        If a rule matches, git must be run to learn whether it tracks the file anyway.
        """
        size = 0
        for path in _paths_to_write(self._task):
            name = short_path(path, self._task.workspace.root)
            if os.path.isabs(name) or self._is_ignored.matches_rule(name):
                return False
            with suppress(OSError):
                size += os.path.getsize(path)
        return size + sum(len(str(value)) for value in self._task.args.values()) <= _QUICK_BYTES

    def open(self, path: str, *, link_itself: bool = False) -> Change:
        """The draft's entry for a file, which is read on first use. With `link_itself`, a symlink is not followed."""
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
        self._task.seen.check_unchanged(name, data)  # raises if the file has changed since the model last saw it
        return data

    def put(self, file: Change, data: bytes, mode: int | None = None) -> None:
        if len(data) > limits.EDIT_BYTES:
            limit = limits.size(limits.EDIT_BYTES)
            raise ToolError(f"This would take {file.name} past the limit of {limit} for edits. It was left unchanged.")
        self.files[file.path] = file._replace(after=data, mode=mode or file.mode)

    def delete(self, file: Change) -> None:
        self.files[file.path] = file._replace(after=None)


def _paths_to_write(task: Task) -> Iterator[str]:
    """The absolute paths of the files that the call would change."""
    return map(task.place, task.use.access.writes)


async def plan_change(task: Task, rewrite: Rewrite, *, shows_lines: bool = False) -> Plan:
    """Plans a call that changes one file: the one in its `file_path` argument."""

    def work(draft: Draft) -> None:
        file = draft.open(task.path("file_path"))
        draft.put(file, rewrite(file.before, file.name))

    return await plan_changes(task, work, shows_lines=shows_lines)


async def plan_changes(task: Task, work: Callable[[Draft], None], *, shows_lines: bool) -> Plan:
    """Plans a call that changes files. `work` makes the changes in a Draft; nothing is written until the plan is run.

    With `shows_lines`, the result shows the model the new lines, numbered and with their context.
    """
    draft = Draft(task)
    try:
        diffs = await _run(partial(_apply_and_diff, draft, work), is_quick=draft.is_quick())
    except (ToolError, OSError) as error:
        unreadable = _unreadable_names(task)
        if unreadable:
            return _failing_plan(unreadable, error)
        raise
    contents = tuple((file.path, file.before, file.after) for file in diffs)
    first_file = next(iter(diffs))
    preview = Preview(_as_text(diffs), diff=True, path=first_file.name, files=contents)
    return Plan(partial(_carry_out, task, diffs, shows_lines=shows_lines), preview)


async def _run(work: Callable[[], T], *, is_quick: bool) -> T:
    """Runs long work in a thread. For quick work, handing it over would take longer than doing it."""
    return work() if is_quick else await asyncio.to_thread(work)


def _apply_and_diff(draft: Draft, work: Callable[[Draft], None]) -> dict[Change, Diff]:
    work(draft)
    return {file: _diff_of(file) for file in draft.files.values()}


def _diff_of(file: Change) -> Diff:
    after = file.after or b""
    difference = diff(file.before or b"", after)
    return difference._replace(text=with_definitions(difference.text, file.name, after.decode(errors="replace")))


def _as_text(diffs: dict[Change, Diff]) -> str:
    """The diffs as one text. If there are several files, each diff comes under its file's name."""
    parts = []
    for file, difference in diffs.items():
        if len(diffs) > 1:
            parts.append(f"# {file.name} (deleted)" if file.after is None else f"# {file.name}")
        parts.append(difference.text)
    return "\n".join(parts)


def _model_may_read(path: str, task: Task) -> bool:
    """Whether the permission rules let the model see the file's contents without asking the user."""
    return may_print(path, task.policy.root, task.policy, os.path.realpath)


def _unreadable_names(task: Task) -> str:
    """The names of the call's files that the model may not read, joined by commas; "" if there are none."""
    names = []
    for path in _paths_to_write(task):
        is_new_project_file = not os.path.lexists(path) and task.policy.owns(os.path.realpath(path))
        if is_new_project_file:  # it has no contents that an error could reveal
            continue
        if not _model_may_read(path, task):
            names.append(short_path(path, task.policy.root))
    return ", ".join(names)


def _failing_plan(unreadable: str, error: Exception) -> Plan:
    """The plan for an edit that failed on files that the model may not read.

    The real error could reveal what is in those files, so only the user sees it, in the permission question. If the
    user allows the edit, the model gets a generic error.
    """

    async def fail() -> ev.ToolResult:
        raise ToolError(f"Nothing was changed: this does not fit {unreadable} as it is. Read that first.")

    return Plan(fail, Preview(f"This edit does not fit. If you allow it, the model is told so, but not why:\n{error}"))


async def _carry_out(task: Task, diffs: dict[Change, Diff], *, shows_lines: bool) -> ev.ToolResult:
    checkpoints = task.workspace.checkpoints
    size = sum(len(file.before or b"") + len(file.after or b"") for file in diffs)
    planned = await _run(partial(_store_versions, diffs, checkpoints.versions), is_quick=size <= _QUICK_BYTES)
    async with checkpoints.between_changes():  # holds a lock, so that no snapshot is taken during the writes
        for file in diffs:
            _check_untouched(file)
        write = partial(_write_all, task.id, planned, checkpoints.versions)
        record = checkpoints.edit(task.id, list(planned.values()), write)
    lines = []
    for file, difference in diffs.items():
        lines.append(f"{file.verb} {file.name}: +{difference.added} -{difference.removed} lines.")
        if shows_lines and file.verb == "Changed" and difference.text and _model_may_read(file.path, task):
            lines.append(in_place(difference.text))  # the new lines and their context, numbered
    seen = []
    for file in diffs:
        if file.after is not None:
            # If the file was missing or empty, the model wrote all of its contents, which counts as having read them.
            was_missing_or_empty = not file.before
            seen.append(ev.Seen(file.name, version_of(file.after), read=was_missing_or_empty))
    return ev.ToolResult(
        call_id=task.id,
        status="ok",
        output="\n".join(line for line in lines if line),
        diff=head_and_tail(_as_text(diffs)),
        changes=record.changes,
        seen=tuple(seen),
    )


def _store_versions(diffs: dict[Change, Diff], versions: Versions) -> dict[Change, ev.FileChange]:
    """Stores each file's old and new contents. Returns the changes in the order of writing: deletions come last."""
    planned = {}
    for file in sorted(diffs, key=lambda file: file.after is None):
        try:
            before = ABSENT if file.before is None else versions.put(FileContents(mode_at(file.path), file.before))
            after = ABSENT if file.after is None else versions.put(FileContents(_PLACEHOLDER_MODE, file.after))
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
        if change.path in moved:  # a pure rename counts no added or removed lines
            planned[file] = change._replace(added=0, removed=0)
    return planned


def _check_untouched(file: Change) -> None:
    """Raises ToolError if the file has changed since it was read, or if its path now leads through a symlink."""
    # A file to delete may itself be a symlink, so only its folder is checked.
    place = os.path.dirname(file.path) if file.after is None else file.path
    if stamp_of(file.path, file.name) != file.stamp or os.path.realpath(place) != place:
        raise ToolError(f"{file.name} changed while the edit waited. Read it again first.")


def _write_all(call_id: str, planned: dict[Change, ev.FileChange], versions: Versions) -> ev.Changed:
    """Writes every file, and returns the event to log. If one write fails, the earlier ones are rolled back."""
    made = {}
    with ExitStack() as rollback:
        for file, change in planned.items():
            try:
                missing_count = disk.missing_folders(file.path)
                missing_folders = parents(file.path)[:missing_count]  # the nearest first
                for folder in reversed(missing_folders):
                    os.mkdir(folder)
                    rollback.callback(os.rmdir, folder)
                after = _write(file, change.after)
            except OSError as error:
                which = file.name if len(planned) == 1 else "Every file"
                cause = f"{error.strerror} ({error.filename or file.name})"
                raise ToolError(f"{which} was left unchanged: {cause}.") from error
            rollback.callback(versions.restore, file.path, change.before)
            if after != change.before:
                made[file] = change._replace(after=after)
        rollback.pop_all()  # all went well, so the callbacks are dropped
    return _record_of(call_id, made)


def _record_of(call_id: str, made: dict[Change, ev.FileChange]) -> ev.Changed:
    """The event that logs the edit.

    Snapshots do not hash every file: in a large git-ignored folder, they record only the stamp (inode, mtime and size).
    So `hashes` pairs stamps with hashes. `replaced` lists the files that got a new inode.
    """
    hashes = []
    replaced = []
    for file, change in made.items():
        new_stamp = stamp_of(file.path, file.name)
        # A stamp is None if there is no file. For a symlink, it describes the target, so it does not go with the hash.
        if file.stamp and not change.before.is_link:
            hashes.append(ev.Hashed(str(file.stamp), change.before.content))
        if new_stamp and change.ignored:
            hashes.append(ev.Hashed(str(new_stamp), change.after.content))
        if file.stamp and new_stamp and new_stamp.inode != file.stamp.inode:
            replaced.append(change.path)
    changes = tuple(made.values())
    return ev.Changed(by="edit", changes=changes, call_id=call_id, replaced=tuple(replaced), hashes=tuple(hashes))


def _write(file: Change, planned: Version) -> Version:
    """Writes or deletes the file. Returns the planned version with the file's real mode, or ABSENT for a deletion."""
    if file.after is None:
        Path(file.path).unlink(missing_ok=True)
        return ABSENT
    disk.write_whole(file.path, file.after, file.mode)
    return Version.stored(mode_at(file.path), planned.content)
