"""The question before an undo: what it will do, and what it cannot."""

from collections.abc import Iterable, Iterator

from shortlog_core.changes.undo import is_folder, parents
from shortlog_core.changes.undo_plan import RestorePlan
from shortlog_core.session.headers import line_counts

_MOST_IN_FOLDER = 50


def _grouped(paths: Iterable[str]) -> dict[str, str]:
    """What to call each. Very many in one folder are counted, and stand under the first of them."""
    groups: dict[str, list[str]] = {}
    for path in sorted(paths):
        groups.setdefault(path.partition("/")[0], []).append(path)
    named: dict[str, str] = {}
    for top, group in groups.items():
        many = top and len(group) > _MOST_IN_FOLDER
        named |= {group[0]: f"{len(group):,} paths in {top}/"} if many else {path: path for path in group}
    return named


def names(paths: Iterable[str]) -> str:
    return ", ".join(_grouped(paths).values())


def steps(plan: RestorePlan) -> Iterator[str]:
    implied = {folder for change in plan.restore for folder in parents(change.path)}
    for verb, deleting in (("restore", False), ("delete ", True)):
        changes = {
            change.path: change
            for change in plan.restore
            if deleting != bool(change.after) and (change.path not in implied or (change.before and change.after))
        }
        for path, name in _grouped(changes).items():
            change = changes[path]
            detail = "/" if is_folder(change.after or change.before) else f" {line_counts([change])}"
            yield f"{verb} {name}{detail if name == path else ''}".rstrip()


def shortfalls(plan: RestorePlan) -> Iterator[str]:
    for reason in sorted(set(plan.skipped.values())):
        for name in _grouped(path for path, why in plan.skipped.items() if why == reason).values():
            yield f"cannot restore {name}: {reason}"
    yield from (f"cannot restore what a command changed: {gap}" for gap in plan.gaps)
    if plan.bulky:
        yield f"cannot restore files written in place, if any, in {', '.join(plan.bulky)}"
    if plan.late:
        yield "The program ended during a command: all that changed until you resumed counts as its work."
