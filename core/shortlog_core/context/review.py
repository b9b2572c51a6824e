"""`/review`: what the reviewing subagent is told, and the call under which its work is logged."""

import json
from collections.abc import Iterable, Sequence

from shortlog_core import events as ev
from shortlog_core.session.batch import Batch
from shortlog_core.text import clip
from shortlog_core.tools.builtin.agent import AgentTool

DIFF_CHARS = 60_000
NAME = "review"
FOLLOWS = "The review follows."
_TASK = (
    "Review the change below, which another agent has made in this project. You cannot edit, or run its code. Read "
    "the code around the change and its callers. Report bugs, missed cases, and code that the requests did not ask for "
    "or that is missing. Give each finding as path:line with the reason, the worst first. Leave out style and praise. "
    "If you find nothing, say so in one line."
)
_OTHERS_EDITS = "The diff also has edits by the user or another program, so do not report a line for being unasked."
_MOST_REQUESTS = 10
_PLAN_CHARS = 8_000
_REQUEST_CHARS = 1_000


def review_call(call_id: str, batch: int) -> ev.AssistantMessage:
    """The call's prompt is short, since it stays in the main model's context."""
    arguments = {"description": "Review the net change", "prompt": "Review the diff that shortlog gives you."}
    call = ev.ToolCall(id=call_id, name=AgentTool.name, arguments=json.dumps(arguments))
    return ev.AssistantMessage.of("", [call], batch)


def last_approved_plan(batches: Iterable[Batch]) -> str:
    """The plan as the model proposed it, and what it was then told, which has the user's edits."""
    plans = [step for batch in batches for step in batch.steps if step.ok and step.spec.prose(step.use)]
    if not plans:
        return ""
    last = plans[-1]
    told = last.result.output if last.result else ""
    return clip(f"{last.spec.prose(last.use)}\n\n{told}", _PLAN_CHARS)


def review_prompt(requests: Sequence[str], plan: str, diff: str, focus: str, *, has_others_edits: bool) -> str:
    paragraphs = [_TASK]
    if focus:
        paragraphs.append(f"The user asks you to concentrate on: {focus}")
    listed = "\n".join(f"- {clip(request, _REQUEST_CHARS)}" for request in requests[-_MOST_REQUESTS:])
    paragraphs.append(f"The user's requests:\n{listed}")
    if plan:
        paragraphs.append(f"The plan that the user approved:\n{plan}")
    if has_others_edits:
        paragraphs.append(_OTHERS_EDITS)
    paragraphs.append(f"The change:\n{diff}")
    return "\n\n".join(paragraphs)
