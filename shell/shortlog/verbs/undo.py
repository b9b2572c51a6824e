"""Taking batches back: plan, ask, write it in the log, restore, and say what came of it."""

import asyncio
import os
from collections.abc import Sequence
from pathlib import Path

from shortlog.changes.aside import Aside, new_name
from shortlog.changes.git import Reflog
from shortlog.changes.present import present_for
from shortlog.changes.restore import Restoring
from shortlog.changes.threads import Haste, run_to_its_end
from shortlog.changes.versions import Versions
from shortlog.session.log import Session
from shortlog.user import User
from shortlog_core import events as ev
from shortlog_core.changes import reconcile, undo_text
from shortlog_core.changes.log import LoggedStep
from shortlog_core.changes.net_diff import counted, moved_paths
from shortlog_core.changes.paths import names
from shortlog_core.changes.undo import first_to_undo
from shortlog_core.changes.undo_plan import UndoPlan, plan_undo
from shortlog_core.permissions.questions import Preview, Question
from shortlog_core.text import short_path


class Undoing:
    """The one verb that changes anything. It needs a session that is open for writing, and someone to ask."""

    def __init__(self, session: Session, data: Path, versions: Versions, user: User) -> None:
        self._session = session
        self._root = session.history.root
        self._data = data
        self._versions = versions
        self._user = user

    async def undo(self, number: int | None, paths: Sequence[str] = ()) -> None:
        """Takes back batch `number` and those after it, or the last that changed files. With `paths`, only those."""
        if number is not None:
            self._session.history.batch(number)  # it raises if there is none
        chosen = [self._from_root(path) for path in paths]
        first = first_to_undo(self._session.changes.steps(), number, chosen)
        steps = self._session.changes.steps(first)
        plan = await self._plan_to_ask(steps, chosen)
        if plan.restore:
            await self._take_back(plan, first, chosen, hint="/undo takes this back; /undo N goes further back.")
            return
        for line in self._remarks(plan, first):
            self._user.tell(line, "warning")
        self._user.tell("There is nothing to restore.")

    async def clear_for_rewind(self, first: int) -> bool:
        """Takes back batch `first` and all after it. Returns whether the rewind may go on."""
        plan = await self._plan_to_ask(self._session.changes.steps(first), chosen=())
        if plan.restore:
            hint = f"Session {self._session.id} keeps it all; there, /undo brings the files back."
            return await self._take_back(plan, first, chosen=(), hint=hint)
        remarks = self._remarks(plan, first)
        if not remarks and not plan.left_alone:
            return True
        question = Question("going back in the conversation, with no file restored", Preview("\n".join(remarks)))
        return (await self._user.approve(question)).allows

    def _from_root(self, path: str) -> str:
        return short_path(os.path.normpath(os.path.join(self._root, os.path.expanduser(path))), self._root)

    async def _plan_to_ask(self, steps: Sequence[LoggedStep], chosen: Sequence[str]) -> UndoPlan:
        plan = await asyncio.to_thread(self._counted_plan, steps, chosen)
        self._name_left_alone(plan.left_alone)
        return plan

    def _remarks(self, plan: UndoPlan, first: int) -> list[str]:
        """What the undo will not take back."""
        return [*undo_text.shortfalls(plan, self._session.changes.steps(first)), *self._commits_since(first)]

    async def _take_back(self, asked: UndoPlan, first: int, chosen: Sequence[str], hint: str) -> bool:
        """Asks, and carries the plan out. Returns whether all that the question listed was done."""
        aside = Aside(self._data, new_name())
        lines = list(undo_text.actions(asked))
        if asked.aside:
            lines.append(undo_text.where_kept(str(aside.folder)))
        answer = await self._user.approve(
            Question(undo_text.subject(asked, first), Preview("\n".join(lines + self._remarks(asked, first))))
        )
        if not answer.allows:
            self._user.tell("Nothing was undone.")
            return False

        steps = self._session.changes.steps(first)
        plan = await asyncio.to_thread(self._plan, steps, chosen, approved=asked)  # files may have changed meanwhile
        self._name_left_alone(sorted(set(plan.left_alone) - set(asked.left_alone)))
        made, problems = await self._restore(plan, first, aside)
        missed = reconcile.not_made(asked.restore, made)
        if aside.folder.exists():
            self._user.tell(undo_text.where_kept(str(aside.folder)))
        if missed or problems:
            self._user.tell(undo_text.failure(missed, problems, any_made=bool(made)), "error")
            return False
        self._user.tell(hint)
        if asked.skipped:
            self._user.tell(f"Not restored: {names(asked.skipped)}", "warning")
        return True

    def _plan(self, steps: Sequence[LoggedStep], chosen: Sequence[str], approved: UndoPlan | None = None) -> UndoPlan:
        return plan_undo(steps, present_for(steps, self._root, self._data, self._versions), chosen, approved)

    def _counted_plan(self, steps: Sequence[LoggedStep], chosen: Sequence[str]) -> UndoPlan:
        plan = self._plan(steps, chosen)
        moved = moved_paths(plan.restore)
        changes = []
        for change in plan.restore:
            has_lines = change.is_plain and change.path not in moved
            changes.append(counted(change, self._versions.load) if has_lines else change)
        return plan._replace(restore=tuple(changes))

    async def _restore(self, plan: UndoPlan, first: int, aside: Aside) -> tuple[list[ev.FileChange], dict[str, str]]:
        """Returns the changes that were made, and what went wrong with which path."""
        writing = ev.Writing(changes=plan.restore, root=self._root, back_to=first, aside=aside.name)
        self._session.emit(writing)
        haste = Haste()
        restoring = Restoring(plan, self._root, self._versions, aside, haste)
        made = await run_to_its_end(restoring.run, haste)
        self._session.emit(reconcile.undone(writing, made, self._session.history.next_batch))
        return made, restoring.problems

    def _name_left_alone(self, paths: Sequence[str]) -> None:
        if paths:
            self._user.tell(f"Left alone, since changed by someone else: {names(paths)}", "warning")

    def _commits_since(self, first: int) -> list[str]:
        batch = self._session.history.batches.get(first)
        if batch is None or not batch.time:
            return []
        moves = [move for move in Reflog(self._root).moves_after() if move.time >= int(batch.time)]
        return list(undo_text.commits_that_stay(moves))
