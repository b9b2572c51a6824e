"""`/review`: a turn in which a subagent that cannot edit reviews the net change, and its report is the answer."""

import asyncio
import os
from dataclasses import replace

from shortlog.agent.parts import Parts
from shortlog.changes.ignored import Ignored
from shortlog_core import events as ev
from shortlog_core.changes.deltas import deltas_of, still_standing
from shortlog_core.changes.net_diff import NetDiff
from shortlog_core.changes.quoting import quoted_diff
from shortlog_core.context import review
from shortlog_core.errors import UserError


def review_prompt(parts: Parts, focus: str) -> str:
    """Raises UserError if there is nothing to review. It blocks while it compares files."""
    steps = parts.session.changes.steps()
    net = NetDiff(steps, parts.workspace.checkpoints.versions.load, Ignored(parts.config.root))
    if not net.changes:
        raise UserError("There is no net change to review.")
    requests = dict.fromkeys(delta.step.request for delta in still_standing(deltas_of(steps)))
    diff = quoted_diff(net, parts.approvals.may_quote, review.DIFF_CHARS)
    plan = review.last_approved_plan(parts.session.history.batches.values())
    return review.review_prompt(list(requests), plan, diff, focus, has_others_edits=net.has_others_edits)


async def run_review(parts: Parts, prompt: str) -> ev.TurnEnded:
    """What the turn does in place of asking the main model."""
    call_id = f"call_{os.urandom(6).hex()}"
    parts.emit(review.review_call(call_id, parts.session.history.next_batch))
    parts.emit(ev.Activity(call_id=call_id))
    result = await parts.delegate(call_id, review.NAME, prompt, read_only=True)
    parts.emit(replace(result, output=review.FOLLOWS) if result.status == "ok" else result)
    parts.emit(ev.BatchEnded())
    if result.status == "interrupted":
        raise asyncio.CancelledError
    if result.status != "ok":
        return ev.TurnEnded(outcome="failed", error=result.output.strip())
    parts.emit(ev.AssistantMessage.of(result.output))
    return ev.TurnEnded(outcome="done")
