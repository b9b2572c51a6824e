"""Changes as the screen shows them: a title and the hunks for each file."""

from collections.abc import Iterable, Iterator

from shortlog_core.changes import line_diff
from shortlog_core.changes.net_diff import FileDiff, Load, NetDiff
from shortlog_core.events import FileChange
from shortlog_core.permissions.questions import Preview
from shortlog_core.session.headers import line_counts


def of_net_diff(net: NetDiff) -> Iterator[Preview]:
    return map(of_file, net.files())


def of_changes(changes: Iterable[FileChange], load: Load) -> Iterator[Preview]:
    """One preview for each change. Unlike in a net diff, several changes to the same file are not merged."""
    for change in changes:
        try:
            yield of_file(_loaded(change, load))
        except OSError:
            was_stored = change.is_plain
            yield _titled("(no longer kept)" if was_stored else "(no copy was kept)", change)


def _loaded(change: FileChange, load: Load) -> FileDiff:
    if change.after.is_hunks:
        return FileDiff(change, hunks=load(change.after))
    return FileDiff(change, load(change.before), load(change.after))


def of_file(file: FileDiff) -> Preview:
    if file.change.after.is_hunks:  # another agent saved only the diff of its edit, not the file's contents
        return _titled(file.hunks.decode(errors="replace").rstrip("\n"), file.change)
    text, added, removed = line_diff.diff(file.old, file.new)
    return _titled(text, file.change._replace(added=added, removed=removed), file.moved_from)


def _titled(text: str, change: FileChange, moved_from: str = "") -> Preview:
    name = f"{moved_from} → {change.path}" if moved_from else change.path
    title = " ".join(filter(None, (name, note_on(change), line_counts([change]))))
    return Preview(text, diff=True, title=title, path=change.path)


def note_on(change: FileChange) -> str:
    """A note if the file is new, is deleted or has a new mode, since the diff's lines do not show it."""
    if change.is_creation:
        return "(new)"
    if change.is_deletion:
        return "(deleted)"
    if change.before.mode != change.after.mode:
        return f"(mode {change.before.mode} → {change.after.mode})"
    return ""
