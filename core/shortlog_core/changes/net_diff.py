"""The net change of some steps: for each path, from its first version to its last."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from shortlog_core.changes import line_diff
from shortlog_core.changes.paths import is_cache, is_chosen, names
from shortlog_core.changes.steps import LoggedStep, changes_of
from shortlog_core.events import FileChange
from shortlog_core.file_version import ABSENT, Version

Load = Callable[[Version], bytes]  # gives a stored version's contents; raises OSError if they are gone
IsIgnored = Callable[[str], bool]
# The `before` of another agent's edit that is known only as hunks, if those do not tell all tabs from spaces.
GUESSED_INDENTATION = Version.hunks("guessed-indentation")


class NetChange(NamedTuple):
    """All that some steps did to one path."""

    parts: list[FileChange]  # oldest first

    @property
    def before(self) -> Version:
        return self.parts[0].before

    @property
    def after(self) -> Version:
        return self.parts[-1].after

    @property
    def is_contiguous(self) -> bool:
        """Whether each part starts from the version that the previous part left, so nobody else edited in between."""
        neighbours = zip(self.parts, self.parts[1:], strict=False)
        return all(earlier.after.describes(later.before) for earlier, later in neighbours)

    @property
    def was_ignored(self) -> bool:
        return any(part.ignored for part in self.parts)

    @property
    def has_diff_only_part(self) -> bool:
        """Whether another agent saved only the diff of some part. Without contents, the parts cannot be merged."""
        return any(part.after.is_hunks for part in self.parts)


def net_changes(steps: Sequence[LoggedStep]) -> dict[str, NetChange]:
    net: dict[str, NetChange] = {}
    for change in changes_of(steps):
        so_far = net.get(change.path)
        if so_far is None or _starts_afresh(so_far, change):
            net[change.path] = NetChange([change])
        else:
            so_far.parts.append(change)
    return net


def _starts_afresh(so_far: NetChange, change: FileChange) -> bool:
    """Whether to forget the path's earlier changes, and start its net change at `change`."""
    cancelled_out = so_far.before == so_far.after
    changed_by_someone_else = change.before != so_far.after
    return cancelled_out and changed_by_someone_else


def moves_in(changes: Iterable[FileChange]) -> dict[str, FileChange]:
    """Detects renames. Maps the path of each new file to the deletion of a file with the same contents, if any."""
    deletions: dict[str, list[FileChange]] = {}  # by content hash
    creations = []
    for change in changes:
        if change.is_deletion and _is_stored_regular_file(change.before):
            deletions.setdefault(change.before.content, []).append(change)
        elif change.is_creation and _is_stored_regular_file(change.after):
            creations.append(change)
    moves = {}
    # `pop` takes the last deletion, so the creations are taken last first too. Identical files then pair up in order.
    for creation in reversed(creations):
        if same_contents := deletions.get(creation.after.content):
            moves[creation.path] = same_contents.pop()
    return moves


def _is_stored_regular_file(version: Version) -> bool:
    return version.is_stored and not version.is_link


def moved_paths(changes: Iterable[FileChange]) -> set[str]:
    """The old and the new path of every move. Callers count no added or removed lines for these."""
    moves = moves_in(changes)
    return {*moves, *(deletion.path for deletion in moves.values())}


def with_line_counts(change: FileChange, load: Load) -> FileChange:
    """The change with `added` and `removed` filled in, or as it is if its contents are no longer stored."""
    try:
        added, removed = line_diff.changed_lines(load(change.before), load(change.after))
    except OSError:
        return change
    return change._replace(added=added, removed=removed)


class FileDiff(NamedTuple):
    """A change with the file's old and new contents. `old` and `new` are empty if `moved_from` or `hunks` is set."""

    change: FileChange
    old: bytes = b""
    new: bytes = b""
    moved_from: str = ""
    hunks: bytes = b""  # if `change.after.is_hunks`: the unified diff that another agent saved instead of the contents


class NetDiff:
    """The net change to the project's source files: what /diff, --diff and the receipt show."""

    def __init__(
        self, steps: Sequence[LoggedStep], load: Load, is_ignored: IsIgnored, chosen: Sequence[str] = ()
    ) -> None:
        """A file is left out if `is_ignored` says that git ignores it now, or if it was ignored when it changed.

        If there are `chosen` files or folders, so is every file that is not among or in them.
        """
        self._load = load
        self._remarks: dict[str, set[str]] = {}  # for each reason, the paths that it applies to
        self.changes: list[FileChange] = []
        self.has_others_edits = False
        for path, net in sorted(net_changes(steps).items()):
            if is_chosen(path, chosen):
                self._add(path, net, is_ignored)

    def _add(self, path: str, net: NetChange, is_ignored: IsIgnored) -> None:
        change = FileChange(path, _as_file(net.before), _as_file(net.after))
        if change.before == change.after and not net.has_diff_only_part:
            return
        is_in_project = not path.startswith("/")
        ignored = net.was_ignored or (is_in_project and is_ignored(path))
        contents_are_stored = change.is_plain
        if ignored or not contents_are_stored:
            if not is_cache(path):  # files such as those in __pycache__ are not worth a remark
                self.remark("Left out, as ignored or too large", path)
        elif net.has_diff_only_part:
            self.changes += net.parts
            if any(part.before == GUESSED_INDENTATION for part in net.parts):
                self.remark("Some indentation is guessed, as the session's file shows tabs as spaces", path)
        elif len(net.parts) == 1:  # the only part's line counts are also the net counts
            self.changes.append(change._replace(added=net.parts[0].added, removed=net.parts[0].removed))
        else:
            self.changes.append(change)
            if not net.is_contiguous:
                self.has_others_edits = True
                self.remark("Also changed by something else in between, which is included", path)

    def remark(self, reason: str, path: str) -> None:
        self._remarks.setdefault(reason, set()).add(path)

    @property
    def remarks(self) -> list[str]:
        """Notes for the user, such as which files were left out. Iterating over `files()` may add more."""
        return [f"{reason}: {names(paths)}" for reason, paths in self._remarks.items()]

    def counts(self) -> Iterator[FileChange]:
        """The changes with their line counts. Contents are loaded only for a change that has no counts yet."""
        moved = moved_paths(self.changes)
        for change in self.changes:
            if change.path in moved:
                yield change._replace(added=0, removed=0)
            elif change.added or change.removed or change.after.is_hunks:
                yield change
            else:
                yield with_line_counts(change, self._load)

    def files(self) -> Iterator[FileDiff]:
        """The changes with their contents. A move is one change."""
        moves = moves_in(self.changes)
        moved_away = set(moves.values())  # the deletions at the moves' old paths
        for change in self.changes:
            if change in moved_away:
                continue
            try:
                if change.is_creation and change.path in moves:
                    source = moves[change.path]
                    yield FileDiff(change._replace(before=source.before), moved_from=source.path)
                elif change.after.is_hunks:
                    yield FileDiff(change, hunks=self._load(change.after))
                else:
                    yield FileDiff(change, self._load(change.before), self._load(change.after))
            except OSError:
                self.remark("Left out, as the contents are not kept", change.path)


def _as_file(version: Version) -> Version:
    """The version, or ABSENT for a folder, since a diff shows only files."""
    return ABSENT if version.is_folder else version
