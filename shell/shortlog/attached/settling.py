"""Closing a turn of which no hook saw the end. Claude Code runs none when the user interrupts."""

from contextlib import suppress
from pathlib import Path

from shortlog.attached.capturing import Capturing
from shortlog.attached.state import locked_state
from shortlog.changes.claims import lines_from_the_end
from shortlog.session.annex import annex_of
from shortlog_core.attached import transcripts


def end_interrupted_turn(capturing: Capturing, transcript: Path) -> None:
    """The session's file tells when the agent stopped, and so which changes cannot be its work."""
    ended = 0.0
    with suppress(OSError, ValueError):  # the file is missing or empty
        ended = transcripts.last_activity(lines_from_the_end(str(transcript)))
    capturing.end_turn(ended)


def settle(transcript: Path, data: Path) -> None:
    """Before the session is read from the shell, so that an undo right after an interrupt has that call's changes."""
    annex = annex_of(transcript, data)
    with locked_state(annex) as state:
        if state.running and transcripts.was_interrupted(lines_from_the_end(str(transcript))):
            end_interrupted_turn(Capturing(state, annex, data), transcript)
