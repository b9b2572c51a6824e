"""When a turn ends, and what is said of it."""

from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.bash.output import head_and_tail
from shortlog_core.session.history import History
from shortlog_core.text import count

INTERRUPTED = "The user interrupted the turn before this call finished."
OUT_OF_REQUESTS = ev.TurnEnded(outcome="max_turns", error="Stopped at the limit on the number of requests.")
_STUCK = f"Stopped: the same calls failed {limits.IDENTICAL_FAILURES} times in a row. What should I do differently?"
_ENDED_EARLY = {
    "length": "The reply was cut off at the model's output limit.",
    "content_filter": "The provider's content filter cut the reply off.",
}


def warning_about(reply: ev.AssistantMessage, finish: str) -> ev.Notice | None:
    if reply.calls or (finish not in _ENDED_EARLY and reply.text.strip()):
        return None
    return ev.Notice(text=_ENDED_EARLY.get(finish, "The model's reply was empty."), level="warning")


def ending_after(reply: ev.AssistantMessage, history: History, first_batch: int) -> ev.TurnEnded | None:
    """None if the turn goes on."""
    if not reply.calls:
        return ev.TurnEnded(outcome="done")
    return ev.TurnEnded(outcome="stuck", error=_STUCK) if history.stuck(first_batch) else None


def subagents_result(call_id: str, history: History, ending: ev.TurnEnded) -> ev.ToolResult:
    """However it ended, the result says what it changed, and what the user told it."""
    steps = [step for batch in history.batches.values() for step in batch.steps]
    status: ev.Status = "ok"
    answer = history.intent
    if ending.outcome == "interrupted":
        status, answer = "interrupted", "The user interrupted the subagent."
    elif ending.outcome != "done":
        status, answer = "failed", f"The subagent did not finish: {ending.error}\n{answer}"
    for said in (step.result.said for step in steps if step.result and step.result.said):
        answer += f"\n[The user refused one of its calls, and said: {said}]"
    verdict = count(len(steps), "call") if status == "ok" else ""
    return ev.ToolResult(
        call_id=call_id, status=status, output=head_and_tail(answer), verdict=verdict, changes=history.changes()
    )
