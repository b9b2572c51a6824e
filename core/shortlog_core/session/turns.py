"""When a turn ends, and what is said of it."""

from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.session.history import History
from shortlog_core.text import count

INTERRUPTED = "The user interrupted the turn before this call finished."
OUT_OF_REQUESTS = ev.TurnEnded(outcome="max_turns", error="Stopped at the limit on the number of requests.")
_LONGEST_CYCLE = 3
_CUT_OFF = {  # by a reply's `finish`
    "length": ev.TurnEnded(outcome="max_tokens", error="The reply was cut off at the model's output limit."),
    "content_filter": ev.TurnEnded(
        outcome="failed", error="The provider's content filter cut the reply off.", filtered=True
    ),
}


def warning_about(reply: ev.AssistantMessage, finish: str) -> ev.Notice | None:
    """What is said of a reply that was cut off, when a queued message keeps the turn from ending on it."""
    if reply.calls or finish not in _CUT_OFF:
        return None
    return ev.Notice(text=_CUT_OFF[finish].error, level="warning")


def ending_after(
    reply: ev.AssistantMessage, history: History, first_batch: int, finish: str = "stop"
) -> ev.TurnEnded | None:
    """How the turn ends after this reply, or None if it goes on. A reply that was cut off is no answer."""
    if not reply.calls:
        return _CUT_OFF.get(finish, ev.TurnEnded(outcome="done"))
    for times, failed, what in (
        (limits.IDENTICAL_FAILURES, True, "failed"),
        (limits.IDENTICAL_SUCCESSES, False, "gave the same output"),
    ):
        if _repeats(history, first_batch, times, failed):
            said = f"Stopped: the same calls {what} {times} times in a row. What should I do differently?"
            return ev.TurnEnded(outcome="stuck", error=said)
    return None


def _repeats(history: History, since: int, times: int, failed: bool) -> bool:
    """Whether the last batches, none before number `since`, are one batch or a short cycle over and over."""

    def gist(number: int) -> object:
        steps = history.batches[number].steps
        return [(s.spec.name, s.use.args or s.call.arguments, "" if failed else s.output) for s in steps]

    for period in range(1, _LONGEST_CYCLE + 1):
        numbers = range(history.next_batch - times * period, history.next_batch)
        if numbers[0] < since or (failed and not all(history.batches[number].failed for number in numbers)):
            return False
        if all(gist(number) == gist(number + period) for number in reversed(numbers[:-period])):
            return True
    return False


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
    return ev.ToolResult(call_id=call_id, status=status, output=answer, verdict=verdict, changes=history.changes())
