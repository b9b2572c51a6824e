"""A subagent: the same loop with a context of its own, whose events go into its parent's log."""

import asyncio

from shortlog.agent.loop import Loop
from shortlog.session.log import Emit
from shortlog_core import events as ev
from shortlog_core.session.headers import header
from shortlog_core.session.turns import subagents_result


async def run_subagent(loop: Loop, call_id: str, prompt: str, emit: Emit) -> ev.ToolResult:
    history = loop.session.history

    def forward(event: ev.Event) -> None:
        if isinstance(event, ev.Activity):
            last = history.running or history.batches.get(history.next_batch - 1)
            step = f"{header([last])} (step {last.number})" if last else "Starting"
            emit(ev.Activity(call_id=call_id, lines=(step, *event.lines[-2:])))
        elif isinstance(event, ev.ImagesRefused):  # true of the model, whoever found out
            emit(event)
        elif not isinstance(event, ev.TextDelta | ev.Briefed):
            emit(ev.Nested(parent_id=call_id, event=event))

    loop.session.listeners.append(forward)
    try:
        ending = await loop.turn(ev.UserMessage(text=prompt))
    except asyncio.CancelledError:
        ending = ev.TurnEnded(outcome="interrupted")
    return subagents_result(call_id, history, ending)
