"""Taking batches back: plan, ask, restore, and write it in the log."""

from shortlog.agent.user import User
from shortlog.session.checkpoints import Checkpoints
from shortlog.session.log import Session
from shortlog_core import events as ev
from shortlog_core.permissions.questions import Preview, Question
from shortlog_core.screen.headers import line_counts
from shortlog_core.session import undo as undoing
from shortlog_core.text import count


async def undo(number: int | None, session: Session, checkpoints: Checkpoints, user: User) -> None:
    history = session.history
    first = undoing.first_to_undo(history.batches, number)
    plan = checkpoints.plan_undo(first, history.changes(since=first))
    if plan.left_alone:
        user.tell(f"Left alone, since changed by someone else: {', '.join(plan.left_alone)}", "warning")
    if not plan.restore:
        user.tell("There is nothing to restore.")
        return
    listed = Preview("\n".join(f"{undoing.describe(change)} {line_counts([change])}" for change in plan.restore))
    question = Question(f"undoing the changes to {count(len(plan.restore), 'file')} from #{first} on", listed)
    if not (await user.approve(question)).allows:
        user.tell("Nothing was undone.")
        return
    restored, problems = checkpoints.undo(plan)
    if restored:
        session.emit(ev.Undone(batch=history.next_batch, back_to=first, changes=restored))
        user.tell("/undo takes this back; /undo N goes further back.")
    if problems:
        user.tell(f"Not restored: {', '.join(problems)}", "error")
