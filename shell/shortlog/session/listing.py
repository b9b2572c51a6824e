"""Listing the saved sessions of any agent, for one folder or for all."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from shortlog import disk
from shortlog.session import given_names, peers
from shortlog.session.store import read_opening, saved_sessions
from shortlog_core.session.choosing import OURS, FoundSession, newest_first
from shortlog_core.session.summaries import Opening, SessionSummary, last_label

_NANOSECONDS = 1e9
_LINES_SEARCHED_FOR_A_LABEL = 2_000  # a session without labels would otherwise be read whole


def sessions_of(agents: Iterable[str], folder: str | None, data: Path, since: float = 0.0) -> list[FoundSession]:
    """The sessions that were written to at or after `since`, newest first. A `folder` of None means every folder."""
    return newest_first(session for agent in agents for session in _of_agent(agent, folder, data, since))


def latest_of(agents: Iterable[str], folder: str | None, data: Path, since: float = 0.0) -> FoundSession | None:
    """The first of `sessions_of`, for which few files need opening."""
    latest = None
    for agent in agents:
        latest = next(_of_agent(agent, folder, data, latest.modified if latest else since), latest)
    return latest


def summary_of(path: Path) -> SessionSummary:
    """What /resume lists of one of our sessions. Only the two ends of its file are read."""
    opening = read_opening(path) or Opening(folder="", first_message="(damaged)")
    return SessionSummary(
        id=path.stem,
        modified=path.stat().st_mtime,
        first_message=opening.first_message,
        last_label=last_label(islice(disk.lines_from_the_end(path), _LINES_SEARCHED_FOR_A_LABEL)),
        name=given_names.name_of(path),
        origin=opening.origin,
    )


def _of_agent(agent: str, folder: str | None, data: Path, since: float) -> Iterator[FoundSession]:
    if agent == OURS:
        return _ours(folder, data, since)
    return peers.found(agent, folder, since)


def _ours(folder: str | None, data: Path, since: float) -> Iterator[FoundSession]:
    for stamp, path in sorted(saved_sessions(data, folder).items(), reverse=True):
        modified = stamp.modified_ns / _NANOSECONDS
        if modified < since:
            return
        yield FoundSession(str(path), OURS, folder or _folder_of(path), modified)


def _folder_of(path: Path) -> str:
    opening = read_opening(path)
    return opening.folder if opening else ""
