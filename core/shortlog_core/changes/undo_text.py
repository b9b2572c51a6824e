"""The messages of /undo: what it will do, what it cannot do, and what went wrong."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence

from shortlog_core import limits
from shortlog_core.changes.paths import names, parents, shown_names
from shortlog_core.changes.reflog import HeadMove, standing_commits
from shortlog_core.changes.steps import LoggedStep
from shortlog_core.changes.undo_plan import UndoPlan
from shortlog_core.events import FileChange
from shortlog_core.session.headers import line_counts
from shortlog_core.session.numbering import numbers_text, range_text
from shortlog_core.text import count, one_line

_MOST_COMMITS = 5
_MOST_PROBLEMS = 5
_VERB_WIDTH = len("restore")  # a shorter verb is padded, so that the paths after "restore" and "delete" line up


def subject(plan: UndoPlan, first: int, last: int = 0) -> str:
    """The question. `first` is the earliest batch to undo; only a revert has a `last`."""
    files = sum(change.involves_file for change in plan.restore)
    what = count(files, "file") if files else count(len(plan.restore), "folder")
    if last:
        return f"Revert {range_text(range(first, last + 1))} in {what}"
    return f"Undo the changes to {what} from #{first} on"


def actions(plan: UndoPlan) -> Iterator[str]:
    """The question's lines that list what will be restored, deleted, or moved aside into the backup folder."""
    parent_folders = {folder for change in plan.restore for folder in parents(change.path)}
    listed = [change for change in plan.restore if not _is_implied(change, parent_folders)]
    removals = [change for change in listed if change.is_deletion]
    yield from _rows("restore", (change for change in listed if not change.is_deletion))
    yield from _rows("delete", (change for change in removals if change.path not in plan.aside))
    yield from _rows("move aside", (change for change in removals if change.path in plan.aside))


def _is_implied(change: FileChange, parent_folders: Container[str]) -> bool:
    """Whether the change only creates or removes a folder along with its contents, and so needs no line of its own."""
    return change.path in parent_folders and (change.is_creation or change.is_deletion)


def _rows(verb: str, changes: Iterable[FileChange]) -> Iterator[str]:
    verb = verb.ljust(_VERB_WIDTH)
    by_path = {change.path: change for change in changes}
    for path, name in shown_names(by_path).items():
        change = by_path[path]
        if name != path:  # a summary of many paths, such as "1,200 paths in build/"
            yield f"{verb} {name}"
        elif change.after.is_folder or (change.is_deletion and change.before.is_folder):
            yield f"{verb} {name}/"
        else:
            yield f"{verb} {name} {line_counts([change])}".rstrip()


def where_kept(folder: str) -> str:
    return f"What commands wrote is moved aside, and kept for {limits.ASIDE_DAYS} days in {folder}"


def shortfalls(plan: UndoPlan, steps: Sequence[LoggedStep]) -> Iterator[str]:
    """The lines that say what the undo cannot restore, and why."""
    for reason in sorted(set(plan.skipped.values())):
        paths = (path for path, why in plan.skipped.items() if why == reason)
        for name in shown_names(paths).values():
            yield f"cannot restore {name}: {reason}"
    records = [step.record for step in steps]
    # A `gap` is the reason why a command's changes could not be recorded.
    for gap in sorted({record.gap for record in records if record.gap}):
        yield f"cannot restore what a command changed: {gap}"
    # Ignored folders that were too large to check file by file.
    bulky = sorted({folder for record in records for folder in record.bulky})
    if bulky:
        yield f"edits to existing files in {', '.join(bulky)} may have gone unseen, and those cannot be undone"
    # A `late` record was made only on resuming, after shortlog had been killed.
    if any(record.late and record.by == "command" for record in records):
        yield "The program ended during a command: all that changed until you resumed counts as the command's work."


def unrecorded(unwatched: Sequence[int], first: int, last: int) -> Iterator[str]:
    """A line about another agent's commands among the batches, if its file does not say what they changed."""
    among = [batch for batch in unwatched if first <= batch and (not last or batch <= last)]
    if among:
        yield f"cannot restore what {one_line(numbers_text(among), 60)} may have changed: the session's file omits it"


def failure(missed: Sequence[str], problems: Mapping[str, str], *, any_made: bool) -> str:
    """The message after an undo that did not do all that its question listed.

    `missed` are the paths that were not restored, and `problems` has an error message for each path that failed.
    `any_made` says whether the undo made any change at all.
    """
    causes = [f"{path}: {problems[path]}." for path in sorted(problems)[:_MOST_PROBLEMS]]
    if not any_made:
        return " ".join(["Nothing was undone.", *causes])
    return " ".join([f"Undone only in part. Not restored: {names({*missed, *problems})}.", *causes])


def commits_that_stay(moves: Sequence[HeadMove]) -> Iterator[str]:
    """The lines that name the git commits among the reflog's `moves`, since an undo does not revert commits."""
    commits = standing_commits(moves)
    for commit in commits[-_MOST_COMMITS:]:
        yield f"The commit {commit.new[:7]} stays: {one_line(commit.subject, 60)}"
    if len(commits) > _MOST_COMMITS:
        yield f"All {len(commits)} commits since then stay."
