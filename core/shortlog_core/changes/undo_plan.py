"""What an undo may do without losing anything, and why it leaves the rest."""

import posixpath
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from shortlog_core import limits
from shortlog_core.changes import undo
from shortlog_core.changes.undo import FOLDER, content, is_folder, is_stored, parents
from shortlog_core.events import FileChange, Hashed, Watched

_ONLY_COPY = "what is there may be the only copy, so it stays"


class Present(NamedTuple):
    versions: Mapping[str, str]  # of the changed paths, and the folders above them
    sizes: Mapping[str, int]
    inside: Mapping[str, Sequence[str]]  # the names in each changed folder
    stored: set[str]


class RestorePlan(NamedTuple):
    restore: tuple[FileChange, ...]  # from how each path is now to how it was
    left_alone: tuple[str, ...]
    skipped: dict[str, str]  # with the reason
    sources: dict[str, str]  # for a file that is not stored, where it has been moved to
    replaced: set[str]
    gaps: list[str]
    bulky: list[str]
    late: bool


def completed(trail: Iterable[Watched], hashes: Iterable[Hashed]) -> list[Watched]:
    """With the hashes that were learnt later, and the folders that edits made."""
    known, seen, steps = {each.identity: each.digest for each in hashes}, set[str](), []

    def hashed(version: str) -> str:
        return f"{version.partition(':')[0]}:{known[content(version)]}" if content(version) in known else version

    for step in trail:
        changes = [c._replace(before=hashed(c.before), after=hashed(c.after)) for c in step.changes]
        seen.update(change.path for change in changes)
        made = {folder for c in changes if not c.before for folder in parents(c.path)[: c.folders]} - seen
        seen |= made
        steps.append(replace(step, changes=(*(FileChange(path, "", f":{FOLDER}") for path in sorted(made)), *changes)))
    return steps


def plan(trail: Sequence[Watched], now: Present, only: Sequence[str] = ()) -> RestorePlan:
    net = undo.net_changes(change for step in trail for change in step.changes)
    first = undo.plan_undo(0, net, now.versions)
    todo, skipped = {change.path: change for change in first.restore}, dict[str, str]()
    unwanted = [path for path in todo if only and not is_wanted(path, only)]
    todo = {path: change for path, change in todo.items() if not only or is_wanted(path, only)}
    places = {content(now.versions[path]): path for path in net}

    def skip(reasons: Mapping[str, str]) -> bool:
        found = {path: why for path, why in reasons.items() if why and path in todo}
        for path in found:
            del todo[path]
        skipped.update(found)
        return bool(found)

    skip({path: _why_not(change, net, places, now) for path, change in todo.items()})
    while True:
        stay = [*skipped, *first.left_alone, *unwanted]
        reasons = dict.fromkeys(_only_copies(trail, net, todo, stay, now), _ONLY_COPY)
        if any(_repository(path) in net for path in stay):  # of one that was made, moved or removed
            reasons |= {path: "a repository is restored whole or not at all" for path in todo if _repository(path)}
        if not skip(reasons) and not skip({path: _obstacle(change, todo, now) for path, change in todo.items()}):
            break
    unstored = (c for c in todo.values() if _identity(c.after) and content(c.after) != content(c.before))
    return RestorePlan(
        tuple(todo.values()),
        tuple(path for path in first.left_alone if not only or is_wanted(path, only)),
        {path: why for path, why in skipped.items() if net[path].after != f":{FOLDER}"},  # it was only maybe new
        {change.path: places[content(change.after)] for change in unstored},
        {path for step in trail for path in step.replaced},
        sorted({step.gap for step in trail if step.gap}),
        sorted({folder for step in trail for folder in step.bulky}),
        any(step.late for step in trail),
    )


def is_wanted(path: str, only: Sequence[str]) -> bool:
    """It is one of these, inside one, or a folder that one is in."""
    return any(each in (".", path, *parents(path)) or path in parents(each) for each in only)


def _identity(version: str) -> tuple[str, int] | None:
    """The inode and size of a file that is not stored."""
    name = content(version)
    return (name.partition("-")[0], int(name.rpartition("-")[2])) if name.startswith("~") else None


def _repository(path: str) -> str:
    above, found, _ = f"/{path}/".partition("/.git/")
    return f"{above}/.git"[1:] if found else ""


def _why_not(change: FileChange, net: Mapping[str, undo.NetChange], places: Mapping[str, str], now: Present) -> str:
    if repository := _repository(change.path):
        whole = net.get(repository)
        if repository == ".git" or not whole or is_folder(whole.before) == is_folder(whole.after):
            return "a repository's history is never touched"
    if is_stored(change.after) and content(change.after) not in now.stored:
        return "its old contents are no longer kept"
    if _identity(change.after) and content(change.after) not in places:
        return "no copy was kept (a large or special file, or in a large ignored folder)"
    return ""


def _obstacle(change: FileChange, todo: Mapping[str, FileChange], now: Present) -> str:
    if is_folder(change.before) and not is_folder(change.after):
        inside = (posixpath.join(change.path, name) for name in now.inside.get(change.path, ()))
        if any(path not in todo or todo[path].after for path in inside):
            return "the folder holds something that stays"
    above = (todo[path].after if path in todo else now.versions[path] for path in parents(change.path))
    if change.after and any(version and not is_folder(version) for version in above):
        return "a file or link has taken its folder's place"
    return ""


def _only_copies(
    trail: Sequence[Watched],
    net: Mapping[str, undo.NetChange],
    todo: Mapping[str, FileChange],
    stay: Sequence[str],
    now: Present,
) -> set[str]:
    """Contents that cannot go back may live on in another file: moved, copied or packed."""
    stranded = {path for path in stay if _lost(net[path].before, now.versions[path])}
    wanted = {content(net[path].before) for path in stranded}
    sizes = {identity[1] for path in stay if (identity := _identity(net[path].before))}
    gone = {path for path in stranded if content(net[path].before) not in now.stored and not undo.is_cache(path)}
    at_risk, later, foreign, losing = set[str](), set[str](), set[str](), False
    for step in trail:
        foreign.update(step.brought_in)
        for change in step.changes:
            if change.path in foreign and change.after and change.path not in at_risk:
                at_risk.add(change.path)
                wanted.add(content(change.after))
                losing |= content(now.versions[change.path]) != content(change.after)
            losing |= change.path in gone
        later.update(change.path for change in step.changes if losing and not step.by_edit)
    hashed = any(
        is_stored(net[path].before) and not undo.is_cache(path) for path in stranded
    )  # a copy may have no hash
    returning = {content(change.after) for change in todo.values()}
    return {
        path
        for path, change in todo.items()
        if change.before
        and not is_folder(change.before)
        and content(change.before) != content(change.after)
        and now.sizes.get(path)
        and (
            path in at_risk
            or content(change.before) in wanted
            or (path in later and (not is_stored(change.after) or _identity(change.before)))
            or now.sizes[path] in sizes
            or (hashed and _identity(change.before) and now.sizes[path] <= limits.EDIT_BYTES)
        )
        and content(change.before) not in returning
    }


def _lost(before: str, present: str) -> bool:
    """A file that has only grown has lost nothing that could have been moved elsewhere."""
    old, new = _identity(before), _identity(present)
    if old and (not old[1] or (new and new[0] == old[0] and new[1] >= old[1])):
        return False
    return bool(before) and not is_folder(before) and content(before) != content(present)
