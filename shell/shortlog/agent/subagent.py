"""A subagent: the agent loop, run on a separate conversation. The subagent's events go into its parent's log."""

import asyncio

from shortlog.agent.loop import Loop
from shortlog.session.log import Session
from shortlog_core import events as ev
from shortlog_core.session.headers import header
from shortlog_core.session.history import History
from shortlog_core.session.turns import subagents_result

_LIVE_LINES = 2  # how many lines of a running command's output are shown


async def run_subagent(loop: Loop, parent: Session, call_id: str, prompt: str) -> ev.ToolResult:
    """Runs the subagent's one turn, and returns its answer as the result of the parent's call `call_id`."""
    child = loop.session

    def to_parent(event: ev.Event) -> None:
        if isinstance(event, ev.Activity):
            lines = (_progress_line(child.history), *event.lines[-_LIVE_LINES:])
            parent.emit(ev.Activity(call_id=call_id, lines=lines))
        elif isinstance(event, ev.ImagesRefused):
            _mark_text_only(event.model, parent)
        # The parent does not need the streamed text, or the subagent's system prompt (Briefed).
        elif not isinstance(event, ev.TextDelta | ev.Briefed):
            parent.emit(ev.Nested(parent_id=call_id, event=event))

    def from_parent(event: ev.Event) -> None:
        if isinstance(event, ev.ImagesRefused):
            _mark_text_only(event.model, child)

    for model in parent.history.text_only:
        _mark_text_only(model, child)
    child.listeners.append(to_parent)
    parent.listeners.append(from_parent)
    try:
        ending = await loop.turn(ev.UserMessage(text=prompt))
    except asyncio.CancelledError:
        ending = ev.TurnEnded(outcome="interrupted")
    finally:
        parent.listeners.remove(from_parent)
    return subagents_result(call_id, child.history, ending)


def _mark_text_only(model: str, session: Session) -> None:
    """Records in a session that a model rejects images.

    Parent and subagent share this fact, so that only one of them has to learn it from a failed request.
    """
    if model not in session.history.text_only:
        session.emit(ev.ImagesRefused(model=model))


def _progress_line(history: History) -> str:
    """The header of the subagent's running batch, or else of its latest batch."""
    batch = history.running or history.batches.get(history.next_batch - 1)
    if batch is None:
        return "Starting"
    return f"{header([batch])} (step {batch.number})"
