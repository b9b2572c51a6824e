"""The `agent` tool: the same loop with a context of its own."""

import asyncio

from shortlog.agent.loop import Loop
from shortlog.session.log import Emit
from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.bash.output import head_and_tail
from shortlog_core.screen.headers import header
from shortlog_core.text import count


async def run_subagent(loop: Loop, call_id: str, prompt: str, emit: Emit) -> ev.ToolResult:
    history = loop.session.history

    def forward(event: ev.Event) -> None:
        match event:
            case ev.RequestEnded():
                emit(event)
            case ev.AssistantMessage() | ev.ToolResult():
                emit(ev.Nested(call_id, event))
            case ev.Activity():
                last = history.running or history.batches.get(history.next_batch - 1)
                step = f"{header([last])} (step {last.number})" if last else "Starting"
                emit(ev.Activity("", call_id, (step, *event.lines[-2:])))

    loop.session.listeners.append(forward)
    loop.requests_left = limits.SUBAGENT_REQUESTS
    status: ev.Status
    try:
        ending = await loop.turn(ev.UserMessage(prompt))
        status = "ok" if ending.outcome == "done" else "failed"
        answer = history.intent if status == "ok" else f"The subagent did not finish: {ending.error}\n{history.intent}"
    except asyncio.CancelledError:  # the result must still say what it changed
        status, answer = "interrupted", "The user interrupted the subagent."
    calls = sum(len(batch.steps) for batch in history.batches.values())
    changes = tuple(change for batch in history.batches.values() for change in batch.changes)
    verdict = count(calls, "call") if status == "ok" else ""
    return ev.ToolResult(call_id, status, head_and_tail(answer), verdict=verdict, changes=changes)
