"""On resuming: recording the changes of a command, an edit or an undo during which shortlog was killed."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from shortlog import disk
from shortlog.changes.aside import Aside
from shortlog.changes.present import changes_on_disk
from shortlog.changes.restore import HeldFiles
from shortlog.changes.threads import Haste
from shortlog.changes.watcher import Watcher
from shortlog_core import events as ev
from shortlog_core.changes import reconcile, undo_text


def after_command(watching: ev.Watching, root: str, data: Path) -> ev.Changed:
    """What has changed since the snapshot that was taken before the command."""
    if watching.root == root:  # a session can be resumed in another folder
        watcher = Watcher(root, data)
        with suppress(OSError):
            watcher.go_back_to(watching)
            return replace(watcher.changes("command", Haste()), late=True)
    return ev.Changed(by="command", gap="the program ended during a command, and its checkpoint is gone")


def after_write(writing: ev.Writing, next_batch: int, data: Path) -> Iterator[ev.Stored]:
    """The events that record how far an edit or undo got, and that tell the user."""
    _remove_drafts(writing)
    made = changes_on_disk(writing)
    if not writing.back_to:  # only an undo has `back_to`
        yield ev.Changed(by="edit", changes=made, call_id=writing.call_id, late=True)
        yield ev.Notice(text=reconcile.cut_short("an edit", writing, made), level="warning")
        return
    aside = Aside(data, writing.aside)  # the undo's backup folder
    HeldFiles(writing.root, aside).release()  # cleans up the undo's temporary hard links
    yield reconcile.undone(writing, made, next_batch)
    yield ev.Notice(text=reconcile.cut_short("an undo", writing, made), level="warning")
    if aside.folder.exists():
        yield ev.Notice(text=undo_text.where_kept(str(aside.folder)))


def _remove_drafts(writing: ev.Writing) -> None:
    """Removes the temporary files of unfinished atomic writes. The checkpoint store has their contents too."""
    folders = {os.path.dirname(os.path.join(writing.root, change.path)) for change in writing.changes}
    for folder in folders:
        with suppress(OSError):
            for draft in disk.drafts_in(folder):
                if draft.stat().st_mtime >= writing.time - 1:  # 1 s of slack: mtimes come from a coarser clock
                    draft.unlink()
