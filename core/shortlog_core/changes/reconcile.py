"""Comparing what is on disk with what the logs say.

An edit or undo logs its plan as a Writing event before it touches a file. If it fails or is killed, the plan and the
disk together tell what it did.
"""

from collections.abc import Iterable, Mapping, Sequence

from shortlog_core import events as ev
from shortlog_core.changes.paths import names
from shortlog_core.changes.steps import with_new_folders
from shortlog_core.file_version import Version


def planned_changes(writing: ev.Writing) -> list[ev.FileChange]:
    return list(with_new_folders([writing.changes]))


def changes_made(writing: ev.Writing, now: Mapping[str, Version]) -> list[ev.FileChange]:
    """The planned changes that really happened. `now` has the version on disk of each planned path."""
    is_undo = bool(writing.back_to)
    made = []
    for change in planned_changes(writing):
        present = now[change.path]
        if present == change.before:
            continue
        has_planned_contents = change.after.is_file and present.content == change.after.content
        # An undo may remove a file and then be stopped before it writes the replacement.
        removed_by_undo = is_undo and not present.exists
        if has_planned_contents:
            made.append(change._replace(after=present))  # the mode on disk may differ from the planned mode
        elif change.is_deletion and not present.exists:
            made.append(change)
        elif present.is_folder or removed_by_undo:
            made.append(change._replace(after=present, added=0, removed=0))
    return made


def undone(writing: ev.Writing, made: Sequence[ev.FileChange], batch: int) -> ev.Stored:
    """The event that records an undo's result: an Undone with the batch number `batch`.

    If the undo changed nothing, it is an empty Changed instead, which closes the Writing without using a batch number.
    """
    if not made:
        return ev.Changed(by="undo")
    return ev.Undone(
        batch=batch,
        back_to=writing.back_to,
        changes=tuple(change for change in made if change.involves_file),
        others=tuple(change for change in made if not change.involves_file),
        aside=writing.aside,
        up_to=writing.up_to,
        about=writing.about,
    )


def not_made(planned: Sequence[ev.FileChange], made: Sequence[ev.FileChange]) -> list[str]:
    """The paths that did not reach their planned version. Folders are listed only if no file was missed."""
    reached = {change.path: change.after for change in made}
    missed = [change for change in planned if not _is_reached(change.after, reached.get(change.path))]
    files = [change for change in missed if change.involves_file]
    return [change.path for change in files or missed]


def _is_reached(planned: Version, reached: Version | None) -> bool:
    """Whether a path ended up as planned. `reached` is its new version, or None if it did not change."""
    if reached is None:
        return False
    if planned.is_unstored:
        # Any file is accepted. There is no hash to compare, and a move across filesystems changes the inode.
        return reached.is_file
    if planned.is_stored:
        # Only the hashes are compared, because the planned mode of a new file is just a guess.
        return reached.content == planned.content
    return reached == planned


def cut_short(what: str, writing: ev.Writing, made: Sequence[ev.FileChange]) -> str:
    """The message on resuming after a kill. `what` is "an edit" or "an undo"."""
    missed = not_made(writing.changes, made)
    if not missed:
        return f"The program ended during {what}, after all its files were written."
    advice = ""
    if writing.up_to:
        advice = f" /revert {writing.back_to}-{writing.up_to} does the rest."
    elif writing.back_to:
        advice = f" /undo {writing.back_to} does the rest."
    return f"The program ended during {what}. Not written: {names(missed)}.{advice}"


def commands_own_changes(found: Iterable[ev.FileChange], claims: Sequence[ev.Stored]) -> list[ev.FileChange]:
    """The changes that were found after a command, without those that a log attributes to someone else.

    `claims` are the events that this and other sessions logged while the command ran, oldest first. If the command
    changed a claimed file further, its change starts from the claimed version.
    """
    made: dict[str, Version] = {}  # by path, the version that someone else has written
    planned: dict[str, Version] = {}  # by path, the version that someone else has announced they will write
    for claim in claims:
        if isinstance(claim, ev.Writing):
            planned |= _versions_after(claim.changes)
        elif isinstance(claim, ev.Changed):
            made |= _versions_after(claim.changes)
        elif isinstance(claim, ev.Undone):
            made |= _versions_after((*claim.others, *claim.changes))
    own = []
    for change in found:
        before = made.get(change.path, change.before)
        planned_by_others = change.path in planned and planned[change.path].content == change.after.content
        made_by_others = before.describes(change.after)  # nothing has changed since the claimed version
        if not planned_by_others and not made_by_others:
            own.append(change._replace(before=before))
    return own


def _versions_after(changes: Sequence[ev.FileChange]) -> dict[str, Version]:
    return {change.path: change.after for change in with_new_folders([changes])}
