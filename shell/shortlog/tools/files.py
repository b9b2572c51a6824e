"""Changing files, all or none: what `edit`, `write_file` and `apply_patch` share."""

import asyncio
import os
import stat
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

from shortlog import disk
from shortlog.tools.task import Plan, Task
from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.bash.output import head_and_tail
from shortlog_core.errors import ToolError
from shortlog_core.permissions.policy import may_print
from shortlog_core.permissions.questions import Preview
from shortlog_core.session.seen import version_of
from shortlog_core.text import short_path
from shortlog_core.tools.file_edits import Diff, diff, in_place

FileStamp = tuple[int, int, int] | None
Rewrite = Callable[[bytes | None, str], bytes]  # from the file's bytes, if it exists, and its name


class Change(NamedTuple):
    path: str
    name: str
    stamp: FileStamp
    before: bytes | None
    after: bytes | None = None
    mode: int | None = None  # of a file that is moved here


def stamp_of(path: str, name: str) -> FileStamp:
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return None
    if stat.S_ISDIR(status.st_mode):
        raise ToolError(f"{name} is a folder. Use list_directory.")
    if not stat.S_ISREG(status.st_mode):
        raise ToolError(f"{name} is a pipe, socket or device, not a regular file.")
    return status.st_size, status.st_mtime_ns, status.st_ino


class Draft:
    """Files as they would be. Nothing is written before every change has been worked out."""

    def __init__(self, task: Task) -> None:
        self.files: dict[str, Change] = {}
        self._task = task

    def open(self, path: str, link_itself: bool = False) -> Change:
        link = link_itself and os.path.islink(path)
        real = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
        real = real if link else os.path.realpath(real)
        if real not in self.files:
            name = short_path(real, self._task.workspace.root)
            stamp = stamp_of(real, name)
            before = os.readlink(os.fsencode(real)) if link else self._read(real, name, stamp[0]) if stamp else None
            self.files[real] = Change(real, name, stamp, before, before)
        return self.files[real]

    def _read(self, path: str, name: str, size: int) -> bytes:
        if size > limits.EDIT_BYTES:
            raise ToolError(f"{name} is larger than the limit of {limits.size(limits.EDIT_BYTES)} for edits.")
        if not os.access(path, os.W_OK):
            raise ToolError(f"{name} is read-only.")
        with open(path, "rb") as file:
            self._task.seen.check_unchanged(name, data := file.read())
        return data

    def put(self, file: Change, data: bytes | None, mode: int | None = None) -> None:
        self.files[file.path] = file._replace(after=data, mode=mode or file.mode)


async def plan_change(task: Task, rewrite: Rewrite, shows_lines: bool = False) -> Plan:
    def work(draft: Draft) -> None:
        file = draft.open(task.path("file_path"))
        draft.put(file, rewrite(file.before, file.name))

    return await plan_changes(task, work, shows_lines)


async def plan_changes(task: Task, work: Callable[[Draft], None], shows_lines: bool) -> Plan:
    def worked_out() -> dict[Change, Diff]:
        work(draft := Draft(task))
        return {file: diff(file.before or b"", file.after or b"") for file in draft.files.values()}

    try:
        changes = await asyncio.to_thread(worked_out)
    except (ToolError, OSError) as error:
        if unreadable := _unreadable(task):
            return _failing(unreadable, error)
        raise
    named = (f"# {file.name}{' (deleted)' if file.after is None else ''}\n{d.text}" for file, d in changes.items())
    first, text = next(iter(changes)), "\n".join(named if len(changes) > 1 else (d.text for d in changes.values()))
    preview = Preview(
        text, diff=True, brief=True, path=first.name, files=tuple((f.path, f.before, f.after) for f in changes)
    )
    return Plan(partial(_carry_out, task, changes, text, shows_lines), preview)


def _unreadable(task: Task) -> str:
    """The names of the call's files that the model may not read."""
    policy = task.policy
    paths = map(task.place, task.use.access.writes)
    hidden = (path for path in paths if not may_print(path, policy.root, policy, os.path.realpath))
    # A file that is yet to be made in the project has nothing to tell.
    telling = (path for path in hidden if os.path.lexists(path) or not policy.owns(os.path.realpath(path)))
    return ", ".join(short_path(path, policy.root) for path in telling)


def _failing(unreadable: str, error: Exception) -> Plan:
    """Even that a change fails tells of what is in a file, so the question comes first. Only the user sees why."""

    async def fail() -> ev.ToolResult:
        raise ToolError(f"Nothing was changed: this does not fit {unreadable} as it is. Read that first.")

    return Plan(fail, Preview(f"This edit does not fit. If you allow it, the model is told so, but not why:\n{error}"))


async def _carry_out(task: Task, changes: dict[Change, Diff], text: str, shows_lines: bool) -> ev.ToolResult:
    for file in changes:
        place = file.path if file.after is not None else os.path.dirname(file.path)
        if stamp_of(file.path, file.name) != file.stamp or os.path.realpath(place) != place:
            raise ToolError(f"{file.name} changed while the edit waited. Read it again first.")
    said = []
    for file, (hunks, added, removed) in changes.items():
        verb = "Deleted" if file.after is None else "Created" if file.before is None else "Changed"
        said.append(f"{verb} {file.name}: +{added} -{removed} lines.")
        if shows_lines and verb == "Changed" and may_print(file.path, task.policy.root, task.policy, os.path.realpath):
            said.append(in_place(hunks))
    return ev.ToolResult(
        call_id=task.id,
        status="ok",
        output="\n".join(filter(None, said)),
        diff=head_and_tail(text),
        changes=tuple(change for change in _write_all(task, changes) if change.before != change.after),
        seen=tuple(ev.Seen(f.name, version_of(f.after), read=not f.before) for f in changes if f.after is not None),
    )


def _write_all(task: Task, changes: dict[Change, Diff]) -> list[ev.FileChange]:
    versions, done = task.workspace.checkpoints.versions, []
    with ExitStack() as back:
        for file, (_, added, removed) in sorted(changes.items(), key=lambda item: item[0].after is None):
            folders = disk.missing_folders(file.path)
            try:
                before = versions.keep(file.path)
                for folder in reversed(Path(file.path).parents[:folders]):
                    folder.mkdir()
                    back.callback(folder.rmdir)
                if file.after is None:
                    Path(file.path).unlink(missing_ok=True)
                else:
                    versions.store(file.after)
                    disk.write_whole(file.path, file.after, file.mode)
                back.callback(versions.restore, file.path, before)
                done.append(ev.FileChange(file.name, before, versions.keep(file.path), added, removed, folders))
            except OSError as error:
                cause = f"{error.strerror} ({error.filename or file.name})"
                raise ToolError(
                    f"{file.name if len(changes) == 1 else 'Every file'} was left unchanged: {cause}."
                ) from error
        back.pop_all()
    return done
