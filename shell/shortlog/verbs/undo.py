"""Taking batches back: plan, ask, restore, and write it in the log."""

from collections.abc import Sequence

from shortlog.changes.checkpoints import Checkpoints
from shortlog.session.log import Session
from shortlog.user import User
from shortlog_core import events as ev
from shortlog_core.changes import undo as undoing
from shortlog_core.changes import undo_text
from shortlog_core.changes.undo_plan import is_wanted
from shortlog_core.errors import UserError
from shortlog_core.permissions.questions import Preview, Question
from shortlog_core.text import count


async def undo(
    number: int | None, only: Sequence[str], session: Session, checkpoints: Checkpoints, user: User, hint: str
) -> bool:
    """Takes back `only` those paths, if any are given. False if the user said no."""
    history, trail = session.history, session.history.trail
    if only:
        touching = [(n, step) for n, step in trail if any(is_wanted(change.path, only) for change in step.changes)]
        if not any(batch >= (number or 0) for batch, _ in touching):
            raise UserError(f"No batch {f'from #{number} on ' if number else ''}has changed {', '.join(only)}.")
    first = undoing.first_to_undo(history.batches, touching if only else trail, number)
    hashes = [each for _, step in trail for each in step.hashes]
    plan = checkpoints.plan_undo([step for batch, step in trail if batch >= first], hashes, only)
    if plan.left_alone:
        user.tell(f"Left alone, since changed by someone else: {undo_text.names(plan.left_alone)}", "warning")
    if not plan.restore:
        for line in undo_text.shortfalls(plan):
            user.tell(line, "warning")
        user.tell("There is nothing to restore.")
        return True
    files = sum(not undoing.is_folder(change.before or change.after) for change in plan.restore)
    what = count(files, "file") if files else count(len(plan.restore), "folder")
    listed = Preview("\n".join([*undo_text.steps(plan), *undo_text.shortfalls(plan)]))
    if not (await user.approve(Question(f"undoing the changes to {what} from #{first} on", listed))).allows:
        user.tell("Nothing was undone.")
        return False
    restored, problems = checkpoints.undo(plan)
    if restored:
        others = tuple(change for change in restored if not undoing.is_plain(change))
        session.emit(ev.Watched(changes=others, replaced=tuple(sorted(plan.replaced))))
        changes = tuple(filter(undoing.is_plain, restored))
        session.emit(ev.Undone(batch=history.next_batch, back_to=first, changes=changes))
        user.tell(hint)
    if missed := [*problems, *filter(None, [undo_text.names(plan.skipped)])]:
        user.tell(f"Not restored: {', '.join(missed)}", "error" if problems else "warning")
    return True
