"""What /commit asks the user, and what it tells them and the model afterwards."""

from collections.abc import Iterator, Sequence

from shortlog_core import events as ev
from shortlog_core.changes.net_diff import Load, moves_in, with_line_counts
from shortlog_core.changes.paths import names
from shortlog_core.changes.previews import note_on
from shortlog_core.commits.checks_text import check_mark, check_name, check_result
from shortlog_core.commits.drafts import OTHER_CHANGES, CommitDraft, has_results
from shortlog_core.secrets import is_secret_file
from shortlog_core.session.headers import line_counts
from shortlog_core.session.log_entries import SHORT_HASH
from shortlog_core.session.numbering import numbers_text
from shortlog_core.text import count, one_line

_MOST_FILES = 12


def asking(drafts: Sequence[CommitDraft], branch: str) -> str:
    return f"Make {count(len(drafts), 'commit')} on {branch or 'a detached HEAD'}"


def listing(drafts: Sequence[CommitDraft], remarks: Sequence[str], load: Load) -> str:
    paragraphs = ["\n".join(_lines_of(draft, load)) for draft in drafts]
    if remarks:
        paragraphs.append("\n".join(remarks))
    return "\n\n".join(paragraphs)


def _lines_of(draft: CommitDraft, load: Load) -> Iterator[str]:
    yield f"{draft.subject}  {numbers_text(draft.planned.batches)}"
    yield from (f"  {line}" for line in draft.prose if line != f"- {draft.subject}")
    yield from (f"  {line}" for line in _files(draft.planned.changes, load))
    for one in draft.standing:
        yield f"  {check_mark(one)} {check_name(one).lower()}: {check_result(one)} (#{one.batch})"
    if not draft.standing:
        yield "  ? not checked"
    elif has_results(draft.standing) and not draft.planned.checked_at.is_exact:
        yield f"  {OTHER_CHANGES}"


def _files(changes: Sequence[ev.FileChange], load: Load) -> Iterator[str]:
    moves = moves_in(changes)
    moved_away = set(moves.values())
    listed = [change for change in changes if change not in moved_away]
    listed.sort(key=lambda change: not _adds_secrets(change))  # those must not be cut off
    for change in listed[:_MOST_FILES]:
        if change.path in moves:
            yield f"{moves[change.path].path} → {change.path}"
        else:
            yield " ".join(filter(None, (change.path, line_counts([with_line_counts(change, load)]), _note(change))))
    if len(listed) > _MOST_FILES:
        yield f"and {count(len(listed) - _MOST_FILES, 'more file')}"


def _adds_secrets(change: ev.FileChange) -> bool:
    return change.is_creation and is_secret_file(change.path)


def _note(change: ev.FileChange) -> str:
    if _adds_secrets(change):
        return "(new, and by its name it holds secrets!)"
    return note_on(change)


def commit_line(commit: ev.Committed) -> str:
    return f"Committed {commit.hash[:SHORT_HASH]} {one_line(commit.subject)}"


def news_for_model(commits: Sequence[ev.Committed]) -> ev.Told:
    listed = "; ".join(f'{commit.hash[:SHORT_HASH]} "{one_line(commit.subject)}"' for commit in commits)
    return ev.Told(text=f"[I committed your work, and changed no file: {listed}]")


def refused(draft: CommitDraft, *, interrupted: bool, stays_staged: bool) -> str:
    cause = "You interrupted" if interrupted else "Git or a hook of git's refused"
    text = f"{cause} the commit of {numbers_text(draft.planned.batches)}."
    if stays_staged:
        text += " Its changes are staged, since the index was in use meanwhile."
    return text


def about_hooks(in_commit: Sequence[str], on_disk: Sequence[str]) -> Iterator[str]:
    """Sentences on the paths that a hook has changed."""
    if in_commit:
        yield f"A git hook changed what the last commit has of {names(in_commit)}: check it with git show."
    if on_disk:
        yield f"A git hook changed {names(on_disk)} on disk. That counts as your own edit, so it stays out of commits."


def tally(made: Sequence[ev.Committed], drafts: Sequence[CommitDraft]) -> str:
    """What has become of the plan, once something has gone wrong."""
    if not made:
        return "Nothing was committed."
    if len(made) == len(drafts):
        return "Every commit was made."
    return f"Made so far: {', '.join(commit.hash[:SHORT_HASH] for commit in made)}. Commit again for what is left."
