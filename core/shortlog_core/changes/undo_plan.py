"""What an undo restores, what it moves aside, and why it leaves the rest.

An undo destroys nothing. A file that it removes or overwrites is first "moved aside" into a backup folder, unless its
contents are sure to exist elsewhere. So even a wrong plan loses no data, and no rule here has to guess whether a file
is the only copy of its contents.

A "stored" version has a copy in the store, by hash. An "unstored" one, such as a very large file, has no copy, and can
be restored only by moving the file itself back. `Version.content` is the hash of a stored version, and the identity
(inode, mtime and size) of an unstored one. Either way, equal values mean equal contents.

A planned change points backwards in time: its `before` is the present version, and its `after` is the old version.
"""

from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from shortlog_core import limits
from shortlog_core.changes.net_diff import NetChange, net_changes
from shortlog_core.changes.paths import git_folder_of, is_cache, is_chosen, parents
from shortlog_core.changes.steps import LoggedStep
from shortlog_core.events import FileChange
from shortlog_core.file_version import SOME_FOLDER, Version

NO_LONGER_KEPT = "its old contents are no longer kept"
NEVER_KEPT = "no copy was kept (a large or special file, or in a large ignored folder)"
HISTORY = "a repository's history is never touched"
WHOLE_REPOSITORY = "a repository is restored whole or not at all"
FROM_OUTSIDE = "a command moved or unpacked it here, and it cannot go back, so it stays"
MADE_FROM_LOST = "the command that made it removed a file that cannot be restored, so it stays"
NO_ROOM = f"there is no room to move it aside (the limit is {limits.size(limits.ASIDE_BYTES)}), so it stays"
FOLDER_NOT_EMPTY = "the folder holds something that stays"
FOLDER_REPLACED = "a file or link has taken its folder's place"
NOT_AS_ASKED = "things changed while you were asked"


class Present(NamedTuple):
    """The project and the data folder as they are now."""

    versions: Mapping[str, Version]  # for the changed paths and their parent folders
    sizes: Mapping[str, int]  # in bytes, for the changed files that are unstored
    inside: Mapping[str, Sequence[str]]  # the names in each changed folder
    stored: Container[str]  # the hashes in the store
    # The backup path of each unstored file that earlier undos moved aside, by the file's identity.
    aside: Mapping[str, str]
    room_aside: int  # how many more bytes may be moved aside


class UndoPlan(NamedTuple):
    restore: tuple[FileChange, ...]  # the changes to make: `before` is the present version, `after` the old one
    aside: frozenset[str]  # the paths whose present contents are moved aside first
    sources: Mapping[str, str]  # for a path whose old contents are not stored, the file that has them now
    # The paths that a step gave a new inode. The undo must not write to these in place, since that would also change
    # any other hard link to the new inode.
    replaced: frozenset[str]
    left_alone: tuple[str, ...]  # the paths that someone else has changed
    skipped: Mapping[str, str]  # the paths that cannot be restored, each with the reason


def plan_undo(
    steps: Sequence[LoggedStep], now: Present, chosen: Sequence[str] = (), approved: UndoPlan | None = None
) -> UndoPlan:
    """Plans to undo the steps, for the chosen paths or, if there are none, for all.

    `approved` is an earlier plan that the user agreed to. The new plan then makes only changes that `approved` lists.
    """
    planner = _Planner(steps, now, chosen)
    if approved:
        planner.keep_within(approved)
    return planner.plan()


class _Planner:
    """Starts from every path that differs from its old version, and skips paths until no rule objects to the rest."""

    def __init__(self, steps: Sequence[LoggedStep], now: Present, chosen: Sequence[str]) -> None:
        self._steps = steps
        self._now = now
        self._net = net_changes(steps)
        self._to_restore: dict[str, FileChange] = {}
        self._skipped: dict[str, str] = {}
        self._left_alone: list[str] = []
        self._differing = [path for path, net in self._net.items() if now.versions[path] != net.before]
        for path in self._differing:
            if is_chosen(path, chosen):
                self._consider(path, self._net[path])
        # Files that a command moved or unpacked into the project from elsewhere.
        self._brought_in = {path for step in steps for path in step.record.brought_in}
        self._changed_by_commands_or_hooks = {
            change.path for step in steps if step.record.by in ("command", "hook") for change in step.changes
        }

    def _consider(self, path: str, net: NetChange) -> None:
        present = self._now.versions[path]
        # `is_contiguous`: nobody else changed the path between the steps. `describes`: nobody has changed it since.
        if net.is_contiguous and net.after.describes(present):
            self._to_restore[path] = FileChange(path, before=present, after=net.before, ignored=net.was_ignored)
        else:
            self._left_alone.append(path)

    def keep_within(self, approved: UndoPlan) -> None:
        """Skips every change that is not in the plan that the user was shown and approved."""
        shown = {change.path: change for change in approved.restore}
        for path, change in list(self._to_restore.items()):
            if path in shown and (shown[path].before, shown[path].after) == (change.before, change.after):
                self._to_restore[path] = shown[path]  # the same change, with its line counts
            else:
                self._skip({path: approved.skipped.get(path, NOT_AS_ASKED)})

    def plan(self) -> UndoPlan:
        rules = (
            self._in_git_history,
            self._without_old_contents,
            self._from_outside,
            self._made_from_lost_files,
            self._without_room_aside,
            self._in_partial_repositories,
            self._blocked_by_folders,
        )
        # Skipping one path can block another, so the rules start again whenever one of them skips anything.
        while any(self._skip(rule()) for rule in rules):
            pass
        # SOME_FOLDER marks a parent folder of a file that an edit created. The edit may not have made the folder, so
        # the user is not told if the folder stays.
        skipped = {path: why for path, why in self._skipped.items() if self._net[path].after != SOME_FOLDER}
        return UndoPlan(
            restore=tuple(self._to_restore.values()),
            aside=frozenset(self._to_move_aside()),
            sources=self._sources(),
            replaced=frozenset(path for step in self._steps for path in step.record.replaced),
            left_alone=tuple(sorted(self._left_alone)),
            skipped=skipped,
        )

    def _skip(self, reasons: Mapping[str, str]) -> bool:
        """Takes the paths out of the plan. Returns whether there were any."""
        for path in reasons:
            del self._to_restore[path]
        self._skipped.update(reasons)
        return bool(reasons)

    # What is moved

    def _losing_contents(self) -> list[FileChange]:
        """The planned changes that remove a file or overwrite it with other contents."""
        changes = self._to_restore.values()
        return [change for change in changes if change.before.is_file and change.before.content != change.after.content]

    def _to_move_aside(self) -> list[str]:
        """The paths whose present contents need a backup."""
        restored_contents = {change.after.content for change in self._to_restore.values()}
        paths = []
        for change in self._losing_contents():
            present = change.before
            if present.content in restored_contents:  # the undo puts the same contents at another path
                continue
            if present.is_unstored or self._needs_backup_although_stored(change.path):
                paths.append(change.path)
        return paths

    def _needs_backup_although_stored(self, path: str) -> bool:
        """Whether a command or hook wrote the file. For an edit's file or a mere cache, the stored copy is enough."""
        is_mere_cache = is_cache(path) and path not in self._brought_in
        return path in self._changed_by_commands_or_hooks and not is_mere_cache

    def _sources(self) -> dict[str, str]:
        """For each path whose old contents are unstored, where they are now: in the project or in a backup."""
        in_project = {self._now.versions[path].content: path for path in self._net}
        places = {**self._now.aside, **in_project}  # by identity; a file in the project wins over a backup
        return {
            change.path: places[change.after.content]
            for change in self._to_restore.values()
            if _needs_source(change) and change.after.content in places
        }

    # The rules. Each returns the paths to skip, with the reason.

    def _in_git_history(self) -> dict[str, str]:
        """Skips paths in a `.git`, except in a nested repository that was created, moved or deleted as a whole."""
        in_git = [path for path in self._to_restore if git_folder_of(path)]
        if not in_git:
            return {}
        # Earlier undos are left out. An interrupted undo leaves half a repository, which would hide that the repository
        # had been created or deleted as a whole.
        net = net_changes([step for step in self._steps if step.record.by != "undo"])
        reasons = {}
        for path in in_git:
            git_folder = git_folder_of(path)
            is_projects_own = git_folder == ".git"
            created_or_deleted = git_folder in net and net[git_folder].before.exists != net[git_folder].after.exists
            changed_only_by_undos = path not in net
            if is_projects_own or not (created_or_deleted or changed_only_by_undos):
                reasons[path] = HISTORY
        return reasons

    def _without_old_contents(self) -> dict[str, str]:
        sources = self._sources()
        reasons = {}
        for path, change in self._to_restore.items():
            if change.after.is_stored and change.after.content not in self._now.stored:
                reasons[path] = NO_LONGER_KEPT
            elif _needs_source(change) and path not in sources:
                reasons[path] = NEVER_KEPT
        return reasons

    def _from_outside(self) -> dict[str, str]:
        """Skips files that came from outside the project.

        The undo cannot return them to where they came from, so they stay rather than go into the backup folder.
        """
        return {path: FROM_OUTSIDE for path in self._to_move_aside() if path in self._brought_in}

    def _made_from_lost_files(self) -> dict[str, str]:
        """Skips files created by a step that also deleted a file that cannot be restored.

        After `gzip huge.csv`, for example, the new file is all that is left of the old one.
        """
        unrestorable = {path for path, why in self._skipped.items() if why in (NO_LONGER_KEPT, NEVER_KEPT, HISTORY)}
        lost = {path for path in unrestorable if self._net[path].before.is_file and not is_cache(path)}
        if not lost:
            return {}
        to_move_aside = set(self._to_move_aside())
        reasons: dict[str, str] = {}
        for step in self._steps:
            if any(change.is_deletion and change.path in lost for change in step.changes):
                made = (change.path for change in step.changes if change.is_creation)
                reasons |= {path: MADE_FROM_LOST for path in made if path in to_move_aside}
        return reasons

    def _without_room_aside(self) -> dict[str, str]:
        """Skips the unstored files that need a backup, if together they do not fit in the backup folder.

        All of them are skipped, so that no folder is left half emptied. Stored files are small, and are moved aside
        regardless of the limit.
        """
        unstored = [path for path in self._to_move_aside() if self._to_restore[path].before.is_unstored]
        if sum(self._now.sizes.get(path, 0) for path in unstored) > self._now.room_aside:
            return dict.fromkeys(unstored, NO_ROOM)
        return {}

    def _in_partial_repositories(self) -> dict[str, str]:
        """Skips the paths in every `.git`, if some `.git` folder that changed could be restored only in part."""
        not_restored = (path for path in self._differing if path not in self._to_restore)
        incomplete_git_folders = {git_folder_of(path) for path in not_restored}
        if not any(folder in self._net for folder in incomplete_git_folders):  # `_net` has every path that changed
            return {}
        # Every `.git` is skipped, because a moved repository has an old and a new one, and both must stay as they are.
        return {path: WHOLE_REPOSITORY for path in self._to_restore if git_folder_of(path)}

    def _blocked_by_folders(self) -> dict[str, str]:
        """Skips removing a folder that will not be empty, and restoring a path whose parent folder will be a file."""
        reasons: dict[str, str] = {}
        for path in sorted(self._to_restore, reverse=True):  # what is in a folder comes before the folder
            change = self._to_restore[path]
            removes_folder = change.before.is_folder and not change.after.is_folder
            if removes_folder and not self._is_emptied(path, skipped=reasons):
                reasons[path] = FOLDER_NOT_EMPTY
            elif change.after.exists and any(self._version_after(folder).is_file for folder in parents(path)):
                reasons[path] = FOLDER_REPLACED
        return reasons

    def _is_emptied(self, folder: str, skipped: Container[str]) -> bool:
        """Whether the plan deletes everything in the folder, given that the `skipped` paths stay."""
        for name in self._now.inside.get(folder, ()):
            change = self._to_restore.get(f"{folder}/{name}")
            if change is None or not change.is_deletion or change.path in skipped:
                return False
        return True

    def _version_after(self, path: str) -> Version:
        """What the path will hold after the undo."""
        change = self._to_restore.get(path)
        return change.after if change else self._now.versions[path]


def _needs_source(change: FileChange) -> bool:
    """Whether the old contents must be moved back from another path: they are unstored, and this path lacks them."""
    return change.after.is_unstored and change.after.content != change.before.content
