"""Changing one file: what `edit` and `write_file` share."""

import asyncio
import os
import stat
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from shortlog import disk
from shortlog.tools.task import Plan, Task
from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.bash.output import head_and_tail
from shortlog_core.errors import ToolError
from shortlog_core.permissions.questions import Preview
from shortlog_core.session.seen import version_of
from shortlog_core.text import short_path
from shortlog_core.tools.file_edits import Diff, diff

Stamp = tuple[int, int, int] | None
Rewrite = Callable[[bytes | None, str], bytes]  # from the file's bytes, if it exists, and its name


class Change(NamedTuple):
    path: str
    stamp: Stamp
    before: bytes | None
    after: bytes
    diff: Diff


def stamp_of(path: str, name: str) -> Stamp:
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return None
    if stat.S_ISDIR(status.st_mode):
        raise ToolError(f"{name} is a folder. Use list_directory.")
    if not stat.S_ISREG(status.st_mode):
        raise ToolError(f"{name} is a pipe, socket or device, not a regular file.")
    return status.st_size, status.st_mtime_ns, status.st_ino


async def plan_change(task: Task, rewrite: Rewrite) -> Plan:
    change = await asyncio.to_thread(_worked_out, task, rewrite)
    return Plan(partial(_write, task, change), Preview(change.diff.text, diff=True))


def _worked_out(task: Task, rewrite: Rewrite) -> Change:
    real = os.path.realpath(task.path("file_path"))
    name = short_path(real, task.workspace.root)
    stamp, before = stamp_of(real, name), None
    if stamp:
        if stamp[0] > limits.EDIT_BYTES:
            raise ToolError(f"{name} is larger than the limit of {limits.size(limits.EDIT_BYTES)} for edits.")
        if not os.access(real, os.W_OK):
            raise ToolError(f"{name} is read-only.")
        with open(real, "rb") as file:
            before = file.read()
        task.seen.check_unchanged(name, before)
    after = rewrite(before, name)
    return Change(real, stamp, before, after, diff(before or b"", after))


async def _write(task: Task, change: Change) -> ev.ToolResult:
    name, versions = short_path(change.path, task.workspace.root), task.workspace.checkpoints.versions
    if stamp_of(change.path, name) != change.stamp or os.path.realpath(change.path) != change.path:
        raise ToolError(f"{name} changed while the edit waited. Read it again first.")
    folders = disk.missing_folders(change.path)
    try:
        before = versions.keep(change.path)
        versions.store(change.after)
        disk.write_whole(change.path, change.after)
    except OSError as error:
        raise ToolError(f"{name} was not changed: {error.strerror} ({error.filename or name}).") from error
    after = versions.keep(change.path)
    _, added, removed = change.diff
    return ev.ToolResult(
        call_id=task.id,
        status="ok",
        output=f"{'Created' if change.before is None else 'Changed'} {name}: +{added} -{removed} lines.",
        diff=head_and_tail(change.diff.text),
        changes=(ev.FileChange(name, before, after, added, removed, folders),) if before != after else (),
        seen=(ev.Seen(name, version_of(change.after), read=not change.before),),
    )
