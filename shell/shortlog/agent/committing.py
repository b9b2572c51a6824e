"""`/commit` in a running session."""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING

from shortlog.agent.parts import Parts
from shortlog.changes.haste import Haste
from shortlog.changes.threads import run_to_its_end
from shortlog.verbs.verbs import Verbs
from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.commits.question import commit_line, news_for_model
from shortlog_core.errors import UserError

if TYPE_CHECKING:
    from shortlog.verbs.commit import CommitProposal


async def commit(parts: Parts, verbs: Verbs, ranges: Sequence[range]) -> None:
    parts.emit(ev.Activity(text="Planning the commits"))
    await parts.labeller.finish(limits.LABEL_WAIT_SECONDS)  # the labels go into the messages
    proposal = await asyncio.to_thread(verbs.commit, ranges, parts.config, has_terminal=False)
    if parts.models.fast_name and not parts.spending.exhausted:
        proposal.take_subjects(await parts.labeller.subjects(proposal.subject_requests(), parts.emit))
    if not await _is_approved(proposal, parts):
        parts.user.tell("Nothing was committed.")
        return
    parts.emit(ev.Activity(text="Running git commit"))
    report = await run_to_its_end(proposal.make, Haste(on_request=proposal.interrupt))
    if report.made:
        parts.emit(news_for_model(report.made))
        parts.user.tell("\n".join(map(commit_line, report.made)))
    if report.problem:
        parts.user.tell(report.problem_with_output, "error")


async def _is_approved(proposal: "CommitProposal", parts: Parts) -> bool:
    while True:
        answer = await parts.user.approve(await asyncio.to_thread(proposal.question))
        if answer.choice != "edited":
            return answer.allows
        try:
            proposal.take_edits(answer.words)
        except UserError as error:
            parts.user.tell(str(error), "error")
