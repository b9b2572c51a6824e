"""Capturing another agent's edit. It names its files, so it needs no snapshot of the project."""

import os

from shortlog import disk
from shortlog.changes.ignored import Ignored
from shortlog.changes.present import version_at
from shortlog.changes.versions import Versions
from shortlog_core import events as ev
from shortlog_core.changes.net_diff import with_line_counts
from shortlog_core.file_version import Version
from shortlog_core.formats.peer_hooks import HookCall

# By path: the file's version, and how many of the folders above it are missing. It is saved as JSON.
FilesBefore = dict[str, tuple[str, int]]


def before_edit(call: HookCall, root: str, store: Versions) -> FilesBefore:
    paths = (os.path.realpath(os.path.join(call.folder or root, path)) for path in call.edited_paths())
    return {path: (_kept(path, store), disk.missing_folders(path)) for path in paths}


def after_edit(before: FilesBefore, root: str, store: Versions) -> ev.Changed:
    is_ignored = Ignored(root)
    changes = []
    for full_path, (version, new_folders) in before.items():
        path = full_path.removeprefix(f"{root}/")
        change = ev.FileChange(path, Version(version), _kept(full_path, store), folders=new_folders)
        if change.before != change.after:
            ignored = not os.path.isabs(path) and is_ignored(path)
            changes.append(with_line_counts(change, store.load)._replace(ignored=ignored))
    return ev.Changed(by="edit", changes=tuple(changes))


def _kept(path: str, store: Versions) -> Version:
    version = version_at(path)
    return store.keep(path) if version.is_stored else version
