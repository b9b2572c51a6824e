"""Telling another agent's model of the undos that the user has made from the shell."""

from pathlib import Path
from typing import Any

from shortlog.attached.state import HookState


def news_for_model(state: HookState, annex: Path) -> dict[str, Any]:
    if not annex.exists() or b'{"type":"undone"' not in annex.read_bytes():  # this spares most prompts the imports
        return {}
    from shortlog.session.annex import read_events
    from shortlog_core import events as ev
    from shortlog_core.attached.answers import news_of_undos

    undos = [event for event in read_events(annex) if isinstance(event, ev.Undone) and event.batch > state.told_undo]
    if undos:
        state.told_undo = undos[-1].batch
    return news_of_undos(undos)
