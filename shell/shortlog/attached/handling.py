"""What the hook does at each moment of another agent's turn."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from shortlog import disk
from shortlog.attached.settling import last_activity, note_running
from shortlog.attached.state import HookState, locked_state, too_large_file
from shortlog.session.naming import annex_of
from shortlog_core.formats.peer_hooks import HookCall

_HookOutput = dict[str, Any]  # importing the core's `Json` would delay the head start
_TOO_LARGE_SECONDS = 86_400  # then the project is tried again


def activity_file(data: Path, agent: str) -> Path:
    """It is written whenever the hook has done something, and holds the last run's failure, if it had one."""
    return data / "attached" / f"{agent}.last"


def handle(call: HookCall, agent: str, data_folder: str) -> _HookOutput:
    data = Path(data_folder)
    transcript = _main_transcript(call)
    annex = annex_of(transcript, data)
    failure = ""
    answer: _HookOutput = {}
    with locked_state(annex) as state:
        try:
            if not state.root:
                _begin_session(state, call, transcript, data)
            answer = _act(call, state, transcript, data)
        except Exception as error:
            failure = f"{type(error).__name__}: {error}"
            if call.moment == "stop":  # there is no later receipt to tell of it
                raise
            state.problems.append(f"the hook failed with {failure}")
        finally:
            disk.write_private(activity_file(data, agent), failure.encode(errors="replace"))
    return answer


def _main_transcript(call: HookCall) -> Path:
    """A subagent of Codex's names a file of its own, but its work belongs to the session that started it."""
    transcript = Path(call.transcript)
    if not call.is_subagents or call.session_id in transcript.name:
        return transcript
    from shortlog.session.peers import related_file

    return related_file(transcript, call.session_id) or transcript


def _begin_session(state: HookState, call: HookCall, transcript: Path, data: Path) -> None:
    """Paths in the annex must start where those of the session's file do, and the agent may have changed folder."""
    from shortlog.session.saved import Needs, SavedSession
    from shortlog_core.errors import UserError

    try:
        began_in = SavedSession(transcript, call.folder, data, Needs()).folder()
    except (OSError, UserError):  # nothing has been written yet
        began_in = call.folder
    state.root = os.path.realpath(began_in if os.path.isdir(began_in) else call.folder)
    if Path.home().resolve().is_relative_to(state.root):
        state.too_large = f"no checkpoints are taken of all of {state.root}"
    with suppress(FileNotFoundError):
        file = too_large_file(data, state.root)
        if file.stat().st_mtime > time.time() - _TOO_LARGE_SECONDS:
            state.too_large = file.read_text()


def _act(call: HookCall, state: HookState, transcript: Path, data: Path) -> _HookOutput:
    if _concerns_a_call(call, state):
        _capture(call, state, transcript, data)
    if call.moment == "prompt":
        from shortlog.attached.telling import news_for_model

        state.turn_id = call.turn_id
        return news_for_model(state, annex_of(transcript, data))
    if call.moment == "stop":
        from shortlog.attached.verdict import verdict_on_turn

        return verdict_on_turn(call, state, transcript, data)
    return {}


def _concerns_a_call(call: HookCall, state: HookState) -> bool:
    if call.moment in ("before", "after"):
        return True
    if call.moment == "prompt" and call.turn_id and call.turn_id == state.turn_id:
        return False  # a message in mid-turn ends nothing
    return bool(state.running or state.lingering)


def _capture(call: HookCall, state: HookState, transcript: Path, data: Path) -> None:
    from shortlog.changes.head_start import HeadStart

    head_start = HeadStart(state.root, data) if call.is_command and state.mark else None
    from shortlog.attached.capturing import Capturing  # this takes about as long as the head start

    capturing = Capturing(state, transcript, data, head_start)
    match call.moment:
        case "before":
            capturing.before(call)
        case "after":
            capturing.after(call)
        case "stop" | "cut_short":
            capturing.end_turn()
        case "prompt" if state.running:
            capturing.end_turn(last_activity(transcript))
        case "prompt":
            capturing.begin_turn()
    note_running(transcript, data, is_running=bool(state.running))
