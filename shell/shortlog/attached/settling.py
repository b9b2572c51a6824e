"""Closing the turns of which no hook saw the end. Claude Code runs none when the user interrupts."""

import os
import time
from contextlib import suppress
from pathlib import Path

from shortlog import disk

_DAY_SECONDS = 86_400


def _running_folder(data: Path) -> Path:
    """It has a link to the file of each session in which a command is running."""
    return data / "attached" / "running"


def note_running(transcript: Path, data: Path, *, is_running: bool) -> None:
    link = _running_folder(data) / transcript.name
    if not is_running:
        link.unlink(missing_ok=True)
    elif not link.is_symlink():
        disk.private_folder(link.parent)
        link.symlink_to(transcript)


def last_activity(transcript: Path) -> float:
    """When the agent stopped working, which tells the changes that cannot be its work. 0 if that is not known."""
    from shortlog_core.attached import transcripts

    with suppress(OSError, ValueError):  # the file is missing or empty
        return transcripts.last_activity(disk.lines_from_the_end(transcript))
    return 0.0


def settle_interrupted(data: Path) -> None:
    """Run before sessions are read from the shell, so that an undo right after an interrupt has that call's changes."""
    for link in _running_folder(data).glob("*"):
        with suppress(OSError, ValueError):  # the session's next prompt will try again
            if link.lstat().st_mtime < time.time() - _DAY_SECONDS:  # the agent was killed, or the user has moved on
                link.unlink()
            else:
                _settle(Path(os.readlink(link)), data)


def _settle(transcript: Path, data: Path) -> None:
    from shortlog_core.attached import transcripts

    if not transcripts.was_interrupted(disk.lines_from_the_end(transcript)):
        return
    from shortlog.attached.capturing import Capturing
    from shortlog.attached.state import locked_state
    from shortlog.session.naming import annex_of

    with locked_state(annex_of(transcript, data)) as state:
        # A new turn may have begun while this waited for the lock.
        if state.running and transcripts.was_interrupted(disk.lines_from_the_end(transcript)):
            Capturing(state, transcript, data).end_turn(last_activity(transcript))
        note_running(transcript, data, is_running=bool(state.running))
