"""Undoing batches: plan, ask the user, log the plan, restore the files, and report the result.

Throughout, `first` is the number of the earliest batch to undo, and `chosen` has the paths to restore (empty for all).
"""

import asyncio
import os
from collections.abc import Sequence
from pathlib import Path

from shortlog.changes.aside import Aside, new_name
from shortlog.changes.git import Reflog
from shortlog.changes.present import read_disk_state
from shortlog.changes.restore import Restoring
from shortlog.changes.threads import Haste, run_to_its_end
from shortlog.changes.versions import Versions
from shortlog.session.log import Session
from shortlog.user import User
from shortlog_core import events as ev
from shortlog_core.changes import reconcile, undo_text
from shortlog_core.changes.log import LoggedStep
from shortlog_core.changes.net_diff import moved_paths, with_line_counts
from shortlog_core.changes.paths import names
from shortlog_core.changes.undo import first_to_undo
from shortlog_core.changes.undo_plan import UndoPlan, plan_undo
from shortlog_core.permissions.questions import Preview, Question
from shortlog_core.text import short_path


class Undoing:
    """Carries out /undo. Unlike diff and blame it changes files, so it needs an open session and a user to ask."""

    def __init__(self, session: Session, data: Path, versions: Versions, user: User) -> None:
        self._session = session
        self._root = session.history.root
        self._data = data
        self._versions = versions
        self._user = user

    async def undo(self, number: int | None, paths: Sequence[str] = ()) -> None:
        """Undoes batch `number` and all later ones or, without a number, the last batch that changed files.

        With `paths`, only those paths are restored.
        """
        if number is not None:
            self._session.history.batch(number)  # called only to raise UserError if there is no such batch
        chosen = [self._project_path(path) for path in paths]
        first = first_to_undo(self._session.changes.steps(), number, chosen)
        steps = self._session.changes.steps(first)
        plan = await self._plan_for_question(steps, chosen)
        if plan.restore:  # the changes to make
            await self._ask_and_restore(plan, first, chosen, hint="/undo takes this back; /undo N goes further back.")
            return
        for line in self._caveats(plan, first):
            self._user.tell(line, "warning")
        self._user.tell("There is nothing to restore.")

    async def restore_before_rewind(self, first: int) -> bool:
        """Undoes batch `first` and all later ones, before a rewind. Returns whether the rewind should go ahead."""
        plan = await self._plan_for_question(self._session.changes.steps(first), chosen=())
        if plan.restore:
            hint = f"Session {self._session.id} keeps the conversation; there, /undo brings the files back."
            return await self._ask_and_restore(plan, first, chosen=(), hint=hint)
        # There is no file to restore. The user is asked only if some changes would outlast the rewind.
        caveats = self._caveats(plan, first)
        if not caveats and not plan.left_alone:
            return True
        question = Question("going back in the conversation, with no file restored", Preview("\n".join(caveats)))
        return (await self._user.approve(question)).allows

    def _project_path(self, path: str) -> str:
        return short_path(os.path.normpath(os.path.join(self._root, os.path.expanduser(path))), self._root)

    async def _plan_for_question(self, steps: Sequence[LoggedStep], chosen: Sequence[str]) -> UndoPlan:
        """The plan to show in the question. Also warns of the files that someone else has changed."""
        plan = await asyncio.to_thread(self._plan_with_line_counts, steps, chosen)
        self._warn_of_left_alone(plan.left_alone)
        return plan

    def _caveats(self, plan: UndoPlan, first: int) -> list[str]:
        """The lines that say what the undo will not take back."""
        return [*undo_text.shortfalls(plan, self._session.changes.steps(first)), *self._commits_since(first)]

    async def _ask_and_restore(self, shown_plan: UndoPlan, first: int, chosen: Sequence[str], hint: str) -> bool:
        """Asks the user, and carries the plan out. If every listed change was made, shows `hint` and returns True."""
        aside = Aside(self._data, new_name())  # the backup folder for what is removed or overwritten
        lines = list(undo_text.actions(shown_plan))
        if shown_plan.aside:  # some files will be backed up
            lines.append(undo_text.where_kept(str(aside.folder)))
        lines += self._caveats(shown_plan, first)
        question = Question(undo_text.subject(shown_plan, first), Preview("\n".join(lines)))
        answer = await self._user.approve(question)
        if not answer.allows:
            self._user.tell("Nothing was undone.")
            return False

        steps = self._session.changes.steps(first)
        # Plan again, since files may have changed while the question was open.
        plan = await asyncio.to_thread(self._plan, steps, chosen, approved=shown_plan)
        self._warn_of_left_alone(sorted(set(plan.left_alone) - set(shown_plan.left_alone)))
        made, problems = await self._restore(plan, first, aside)
        missed = reconcile.not_made(shown_plan.restore, made)
        if aside.folder.exists():
            self._user.tell(undo_text.where_kept(str(aside.folder)))
        if missed or problems:
            self._user.tell(undo_text.failure(missed, problems, any_made=bool(made)), "error")
            return False
        self._user.tell(hint)
        if shown_plan.skipped:
            self._user.tell(f"Not restored: {names(shown_plan.skipped)}", "warning")
        return True

    def _plan(self, steps: Sequence[LoggedStep], chosen: Sequence[str], approved: UndoPlan | None = None) -> UndoPlan:
        return plan_undo(steps, read_disk_state(steps, self._root, self._data, self._versions), chosen, approved)

    def _plan_with_line_counts(self, steps: Sequence[LoggedStep], chosen: Sequence[str]) -> UndoPlan:
        plan = self._plan(steps, chosen)
        moved = moved_paths(plan.restore)
        changes = []
        for change in plan.restore:
            can_be_diffed = change.is_plain  # neither side is a folder, or a file with no stored copy
            if can_be_diffed and change.path not in moved:
                changes.append(with_line_counts(change, self._versions.load))
            else:
                changes.append(change)
        return plan._replace(restore=tuple(changes))

    async def _restore(self, plan: UndoPlan, first: int, aside: Aside) -> tuple[list[ev.FileChange], dict[str, str]]:
        """Returns the changes that were made, and an error message for each path that failed."""
        intent = ev.Writing(changes=plan.restore, root=self._root, back_to=first, aside=aside.name)
        self._session.emit(intent)  # before any write, so that a resume after a kill knows what was under way
        haste = Haste()  # lets an interrupt stop the thread between two files
        restoring = Restoring(plan, self._root, self._versions, aside, haste)
        made = await run_to_its_end(restoring.run, haste)
        self._session.emit(reconcile.undone(intent, made, self._session.history.next_batch))
        return made, restoring.problems

    def _warn_of_left_alone(self, paths: Sequence[str]) -> None:
        if paths:
            self._user.tell(f"Left alone, since changed by someone else: {names(paths)}", "warning")

    def _commits_since(self, first: int) -> list[str]:
        """Lines that name the git commits made since batch `first`. An undo does not revert commits."""
        batch = self._session.history.batches.get(first)
        if batch is None or not batch.time:  # a time of 0 is unknown
            return []
        # All of the reflog's entries since the batch. The reflog's times are whole seconds.
        moves = [move for move in Reflog(self._root).moves_after() if move.time >= int(batch.time)]
        return list(undo_text.commits_that_stay(moves))
