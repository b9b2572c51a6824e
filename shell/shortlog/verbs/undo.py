"""Undoing or reverting batches: plan, ask the user, log the plan, restore the files, and report the result."""

import asyncio
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from shortlog import disk
from shortlog.changes.aside import Aside, new_name
from shortlog.changes.git import Reflog
from shortlog.changes.haste import Haste
from shortlog.changes.present import read_disk_state, versions_at
from shortlog.changes.restore import Restoring
from shortlog.changes.threads import run_to_its_end
from shortlog.changes.versions import Versions
from shortlog.session.log import Session
from shortlog.user import User
from shortlog_core import events as ev
from shortlog_core.changes import reconcile, undo_text
from shortlog_core.changes.net_diff import moved_paths, with_line_counts
from shortlog_core.changes.paths import is_cache, names
from shortlog_core.changes.steps import LoggedStep
from shortlog_core.changes.undo import batches_that_changed, first_to_undo
from shortlog_core.changes.undo_plan import UndoPlan, plan_undo
from shortlog_core.errors import UserError
from shortlog_core.permissions.questions import Preview, Question
from shortlog_core.session.numbering import check_exist, range_text

_MOST_TOLD_BATCHES = 10


class Hints(NamedTuple):
    """The commands that the user is pointed to."""

    take_back: str  # how to take an undo back
    revert: str  # the command that reverts the batches `{}`


SHELL_HINTS = Hints("`shortlog --undo` takes this back.", "`--revert {}` in place of `--undo`")
_HINTS = Hints("/undo takes this back; /undo N goes further back.", "/revert {}")


class _Task(NamedTuple):
    """What is to be taken back."""

    steps: Sequence[LoggedStep]
    first: int  # the earliest batch
    chosen: Sequence[str] = ()  # the paths to restore; none for all
    last: int = 0  # set only for a revert


class Undoing:
    """Unlike the other verbs, undo changes files, so it needs an open session and a user to ask."""

    def __init__(self, session: Session, data: Path, versions: Versions, user: User, hints: Hints = _HINTS) -> None:
        self._session = session
        self._root = session.history.root
        self._data = data
        self._versions = versions
        self._user = user
        self._hints = hints

    async def undo(self, number: int | None, paths: Sequence[str] = ()) -> None:
        """Undoes batch `number` and all later ones or, without a number, the last batch that changed files.

        With `paths`, only those paths are restored.
        """
        if number is not None:
            self._session.history.batch(number)  # called only to raise UserError if there is no such batch
        chosen = [disk.project_path(path, self._root) for path in paths]
        first = first_to_undo(self._session.changes.steps(), number, chosen)
        task = _Task(self._session.changes.steps(first), first, chosen)
        plan = await self._plan_for_question(task)
        if plan.restore:  # the changes to make
            await self._ask_and_restore(plan, task, self._hints.take_back)
            return
        for line in self._caveats(plan, task):
            self._user.tell(line, "warning")
        self._user.tell("Nothing was undone." if plan.left_alone else "There is nothing to restore.")

    async def revert(self, batches: range) -> None:
        """Takes back those batches alone. Raises UserError, and changes nothing, unless all of that can be done."""
        check_exist(batches, self._session.history.next_batch - 1)
        plan, task = await asyncio.to_thread(self._plan_revert, batches)
        self._warn_of_left_alone([path for path in plan.left_alone if not is_cache(path)])
        await self._ask_and_restore(plan, task, self._hints.take_back)

    def _plan_revert(self, batches: range) -> tuple[UndoPlan, _Task]:
        """Raises UserError unless all of the batches' work can be taken back."""
        from shortlog_core.changes.revert import check_is_whole

        task = _Task(self._restated_steps(batches), first=batches[0], last=batches[-1])
        plan = self._plan_with_line_counts(task)
        check_is_whole(plan, task.steps, batches)
        return plan, task

    def _restated_steps(self, batches: range) -> list[LoggedStep]:
        from shortlog.session.whole_files import store_contents
        from shortlog_core.changes.pool import VersionPool
        from shortlog_core.changes.revert import restated_steps

        steps = self._session.changes.steps(batches[0])
        changes = [change for step in steps if step.batch in batches for change in step.changes]
        now = versions_at(self._root, {change.path: change.after for change in changes})
        for path, version in now.items():
            if version.is_stored and not self._versions.touch(version.content):  # as after an edit of the user's
                now[path] = self._versions.keep(os.path.join(self._root, path))
        pool = VersionPool(self._versions.load)
        restated = restated_steps(steps, batches, now, pool)
        store_contents((change for step in restated for change in step.changes), pool, self._versions)
        return restated

    async def restore_before_rewind(self, first: int) -> bool:
        """Undoes batch `first` and all later ones, before a rewind. Returns whether the rewind should go ahead."""
        task = _Task(self._session.changes.steps(first), first)
        plan = await self._plan_for_question(task)
        if plan.restore:
            hint = f"Session {self._session.id} keeps the conversation; there, /undo brings the files back."
            return await self._ask_and_restore(plan, task, hint)
        # There is no file to restore. The user is asked only if some changes would outlast the rewind.
        caveats = self._caveats(plan, task)
        if not caveats and not plan.left_alone:
            return True
        question = Question(
            "Go back in the conversation, with no file restored", Preview("\n".join(caveats)), starts_on_no=True
        )
        return (await self._user.approve(question)).allows

    async def _plan_for_question(self, task: _Task) -> UndoPlan:
        """The plan to show in the question. Also warns of the files that someone else has changed."""
        plan = await asyncio.to_thread(self._plan_with_line_counts, task)
        self._warn_of_left_alone(plan.left_alone)
        await self._suggest_revert(batches_that_changed(task.steps, plan.left_alone))
        return plan

    async def _suggest_revert(self, batches: range) -> None:
        """Names the revert of these batches if it would work. Unlike an undo, it can merge with later edits."""
        if not batches:
            return
        try:
            await asyncio.to_thread(self._plan_revert, batches)
        except UserError:
            return
        command = self._hints.revert.format(range_text(batches).removeprefix("#"))
        self._user.tell(f"{command} takes back the agent's changes there, and keeps the other edits.")

    def _caveats(self, plan: UndoPlan, task: _Task) -> list[str]:
        """The lines that say what the undo will not take back."""
        lines = list(undo_text.shortfalls(plan, task.steps))
        lines += undo_text.unrecorded(self._session.changes.unwatched_batches(), task.first, task.last)
        return [*lines, *self._commits_since(task.first)]

    async def _ask_and_restore(self, shown_plan: UndoPlan, task: _Task, hint: str) -> bool:
        """Asks the user, and carries the plan out. If every listed change was made, shows `hint` and returns True."""
        aside = Aside(self._data, new_name())  # the backup folder for what is removed or overwritten
        lines = list(undo_text.actions(shown_plan))
        if shown_plan.aside:  # some files will be backed up
            lines.append(undo_text.where_kept(str(aside.folder)))
        lines += self._caveats(shown_plan, task)
        question = Question(undo_text.subject(shown_plan, task.first, task.last), Preview("\n".join(lines)))
        answer = await self._user.approve(question)
        if not answer.allows:
            self._user.tell("Nothing was reverted." if task.last else "Nothing was undone.")
            return False

        # Plan again, since files may have changed while the question was open.
        plan = await asyncio.to_thread(self._plan, task, approved=shown_plan)
        changed_meanwhile = sorted(set(plan.left_alone) - set(shown_plan.left_alone))
        if task.last and changed_meanwhile:
            raise UserError(f"{names(changed_meanwhile)} changed while you were asked. Nothing was reverted.")
        self._warn_of_left_alone(changed_meanwhile)
        made, problems = await self._restore(plan, task, aside)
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

    def _plan(self, task: _Task, approved: UndoPlan | None = None) -> UndoPlan:
        present = read_disk_state(task.steps, self._root, self._data, self._versions)
        return plan_undo(task.steps, present, task.chosen, approved)

    def _plan_with_line_counts(self, task: _Task) -> UndoPlan:
        plan = self._plan(task)
        moved = moved_paths(plan.restore)
        changes = []
        for change in plan.restore:
            can_be_diffed = change.is_plain  # neither side is a folder, or a file with no stored copy
            if can_be_diffed and change.path not in moved:
                changes.append(with_line_counts(change, self._versions.load))
            else:
                changes.append(change)
        return plan._replace(restore=tuple(changes))

    async def _restore(self, plan: UndoPlan, task: _Task, aside: Aside) -> tuple[list[ev.FileChange], dict[str, str]]:
        """Returns the changes that were made, and an error message for each path that failed."""
        intent = ev.Writing(changes=plan.restore, root=self._root, back_to=task.first, aside=aside.name)
        if task.last:
            intent = replace(intent, up_to=task.last, about=self._about(task))
        self._session.emit(intent)  # before any write, so that a resume after a kill knows what was under way
        haste = Haste()  # lets an interrupt stop the thread between two files
        restoring = Restoring(plan, self._root, self._versions, aside, haste)
        made = await run_to_its_end(restoring.run, haste)
        self._session.emit(reconcile.undone(intent, made, self._session.history.next_batch))
        return made, restoring.problems

    def _about(self, task: _Task) -> str:
        numbers = list(dict.fromkeys(step.batch for step in task.steps))[:_MOST_TOLD_BATCHES]
        batches = (self._session.history.batches[number] for number in numbers)
        return "; ".join(map(self._session.conversation.log_line, batches))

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
