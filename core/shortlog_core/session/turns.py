"""Deciding when a turn ends, and with what message."""

from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.session.batch import Batch
from shortlog_core.session.history import History
from shortlog_core.text import count

INTERRUPTED = "The user interrupted the turn before this call finished."
OUT_OF_REQUESTS = ev.TurnEnded(outcome="max_turns", error="Stopped at the limit on the number of requests.")
_LONGEST_CYCLE = 3  # batches; a longer repeating sequence is not detected
_CUT_OFF = {  # by the provider's finish reason
    "length": ev.TurnEnded(outcome="max_tokens", error="The reply was cut off at the model's output limit."),
    "content_filter": ev.TurnEnded(
        outcome="failed", error="The provider's content filter cut the reply off.", filtered=True
    ),
}


def warning_about(reply: ev.AssistantMessage, finish: str) -> ev.Notice | None:
    """A warning if the reply was cut off, or else None. `finish` is the provider's finish reason.

    A cut-off reply normally ends the turn with an error. The warning is used if a queued message keeps the turn going.
    """
    if reply.calls or finish not in _CUT_OFF:
        return None
    return ev.Notice(text=_CUT_OFF[finish].error, level="warning")


def ending_after(
    reply: ev.AssistantMessage, history: History, first_batch: int, finish: str = "stop"
) -> ev.TurnEnded | None:
    """How the turn ends after this reply, or None if it goes on.

    `first_batch` is the number of the turn's first batch, and `finish` is the provider's finish reason.
    """
    if not reply.calls:
        return _CUT_OFF.get(finish, ev.TurnEnded(outcome="done"))
    if _repeats(history, first_batch, limits.IDENTICAL_FAILURES, failing=True):
        return _stuck(f"failed {limits.IDENTICAL_FAILURES} times")
    if _repeats(history, first_batch, limits.IDENTICAL_SUCCESSES, failing=False):
        return _stuck(f"gave the same output {limits.IDENTICAL_SUCCESSES} times")
    return None


def _stuck(what: str) -> ev.TurnEnded:
    return ev.TurnEnded(
        outcome="stuck", error=f"Stopped: the same calls {what} in a row. What should I do differently?"
    )


def _repeats(history: History, first_batch: int, times: int, *, failing: bool) -> bool:
    """Whether the turn's latest batches are one batch, or one short cycle of batches, repeated `times` times.

    The calls must be the same each time. If `failing` is true, every batch must also have failed. If it is false, the
    outputs must also be the same each time.
    """
    for period in range(1, _LONGEST_CYCLE + 1):
        start = history.next_batch - times * period
        if start < first_batch:  # the turn has too few batches
            return False
        batches = [history.batches[number] for number in range(start, history.next_batch)]
        if failing and not all(batch.failed for batch in batches):
            return False
        pairs = list(zip(batches, batches[period:], strict=False))  # each batch, and the batch one period later
        if all(_are_alike(earlier, later, compare_output=not failing) for earlier, later in reversed(pairs)):
            return True
    return False


def _are_alike(first: Batch, second: Batch, *, compare_output: bool) -> bool:
    if _calls_of(first) != _calls_of(second):
        return False
    return not compare_output or [step.output for step in first.steps] == [step.output for step in second.steps]


def _calls_of(batch: Batch) -> list[object]:
    """Each call's tool and arguments: parsed if possible, and otherwise as the raw text."""
    return [(step.spec.name, step.use.args or step.call.arguments) for step in batch.steps]


def subagents_result(call_id: str, history: History, ending: ev.TurnEnded) -> ev.ToolResult:
    """The result of the call that started a subagent, made from the subagent's own `history`.

    Even if the subagent failed, the result lists the files that it changed, and quotes what the user said when
    refusing any of its calls.
    """
    steps = [step for batch in history.batches.values() for step in batch.steps]
    status: ev.Status
    if ending.outcome == "done":
        status = "ok"
        answer = history.intent  # the subagent's last text
    elif ending.outcome == "interrupted":
        status = "interrupted"
        answer = "The user interrupted the subagent."
    else:
        status = "failed"
        answer = f"The subagent did not finish: {ending.error}\n{history.intent}"
    for step in steps:
        if step.result and step.result.said:
            answer += f"\n[The user refused one of its calls, and said: {step.result.said}]"
    verdict = count(len(steps), "call") if status == "ok" else ""
    return ev.ToolResult(
        call_id=call_id, status=status, output=answer, verdict=verdict, changes=history.shown_changes()
    )
