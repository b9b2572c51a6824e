"""Crash recovery. If shortlog was killed during a command, an edit or an undo, a resume logs the changes it made.

A `Changed` event with `late=True` is one that was recorded here, and not when the changes happened.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from shortlog import disk
from shortlog.changes.aside import Aside
from shortlog.changes.haste import Haste
from shortlog.changes.present import changes_on_disk
from shortlog.changes.restore import HeldFiles
from shortlog.changes.watcher import SnapshotMark, Watcher
from shortlog_core import events as ev
from shortlog_core.changes import reconcile, undo_text


def after_command(watching: ev.Watching, root: str, data: Path) -> ev.Changed:
    """What the command changed. `watching` is the event that names the snapshot taken before the command."""
    if watching.root == root:  # the snapshot is of no use if the session is resumed in another folder
        watcher = Watcher(root, data)
        with suppress(OSError):
            watcher.go_back_to(SnapshotMark(watching.picture, watching.since, claims_since=watching.time))
            return replace(watcher.changes("command", Haste()), late=True)
    return ev.Changed(by="command", gap="the program ended during a command, and its checkpoint is gone")


def after_write(intent: ev.Writing, next_batch: int, data: Path) -> Iterator[ev.Stored]:
    """The events that record how far an edit or undo got, and notices about it for the user.

    `intent` is the event that listed the planned changes. An undo is numbered like a batch, and gets `next_batch`.
    """
    _remove_drafts(intent)
    made = changes_on_disk(intent)
    is_edit = intent.back_to == 0  # for an undo, `back_to` is the number of the earliest batch to undo
    if is_edit:
        yield ev.Changed(by="edit", changes=made, call_id=intent.call_id, late=True)
        yield ev.Notice(text=reconcile.cut_short("an edit", intent, made), level="warning")
        return
    aside = Aside(data, intent.aside)  # the undo's backup folder
    HeldFiles(intent.root, aside).release()  # cleans up the undo's temporary hard links
    yield reconcile.undone(intent, made, next_batch)
    yield ev.Notice(text=reconcile.cut_short("an undo", intent, made), level="warning")
    if aside.folder.exists():
        yield ev.Notice(text=undo_text.where_kept(str(aside.folder)))


def _remove_drafts(intent: ev.Writing) -> None:
    """Removes the temporary files of unfinished atomic writes. This loses nothing: the store has their contents."""
    folders = {os.path.dirname(os.path.join(intent.root, change.path)) for change in intent.changes}
    for folder in folders:
        with suppress(OSError):
            for draft in disk.drafts_in(folder):
                # Only the drafts made since this write began, with 1 s of slack as mtimes come from a coarser clock.
                if draft.stat().st_mtime >= intent.time - 1:
                    draft.unlink()
