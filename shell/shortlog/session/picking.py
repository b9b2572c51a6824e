"""The one rule by which a verb picks its sessions.

It takes our own or, if there is none, any agent's. A subfolder with none takes those of the nearest folder above it in
its repository.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from shortlog import disk
from shortlog.session import finding, given_names, listing, peers
from shortlog.session.saved import Needs, SavedSession
from shortlog.session.store import Store
from shortlog_core.errors import UserError
from shortlog_core.session.choosing import EVERY_AGENT, OURS, PEERS, FoundSession, newest_first

_MOST_NAMED_IDS = 10


class PickedSessions(NamedTuple):
    sessions: list[FoundSession]  # the newest first
    folder: str  # the folder to work in
    newer: FoundSession | None = None  # another agent's session, which was passed over for older ones of ours


class SessionPicker(NamedTuple):
    here: str  # the user's folder
    data: Path
    agent: str | None = None  # as `--from` takes it
    since: float = 0.0
    all_projects: bool = False
    may_find_none: bool = False  # a folder with no session is no error

    def latest(self) -> PickedSessions:
        """One session. Raises UserError if there is none."""
        folder = self._nearest_folder()
        agents, newer = self._agents_in(folder)
        latest = listing.latest_of(agents, folder, self.data)
        if latest is None:
            raise self._has_none()
        return PickedSessions([latest], folder, newer)

    def several(self) -> PickedSessions:
        """Raises UserError if the folder has no session at all, but not if none is recent enough."""
        folder = None if self.all_projects else self._nearest_folder()
        agents, newer = self._agents_in(folder)
        return PickedSessions(listing.sessions_of(agents, folder, self.data, self.since), folder or self.here, newer)

    def named(self, name: str) -> PickedSessions:
        """The session of that name, file, id or id prefix."""
        path = self._with_name(name) or finding.file_named(name, self.here) or self._with_id(name)
        session = SavedSession(path, self._likely_folder(path), self.data, Needs())
        ran_in = session.folder()
        # Such as a session from another machine, whose paths can only be taken as relative to the user's folder.
        folder = os.path.realpath(ran_in) if _are_related(ran_in, self.here) else self.here
        return PickedSessions([FoundSession(str(path), session.agent, folder, path.stat().st_mtime)], folder)

    @property
    def _allowed_agents(self) -> tuple[str, ...]:
        if self.agent in (None, EVERY_AGENT):
            return (OURS, *PEERS)
        return (str(self.agent),)

    def _folders_upward(self) -> list[str]:
        return [str(folder) for folder in disk.up_to_repository(self.here)][::-1]

    def _nearest_folder(self) -> str:
        for folder in self._folders_upward():
            if any(listing.latest_of([agent], folder, self.data) for agent in self._allowed_agents):
                return folder
        if self.may_find_none:
            return self.here
        raise self._has_none()

    def _has_none(self) -> UserError:
        if self.agent in PEERS:
            return UserError(f"{self.agent} has no session for this folder, {self.here}.")
        return UserError("This folder has no saved session yet, of any agent. --sessions --all-projects lists all.")

    def _agents_in(self, folder: str | None) -> tuple[tuple[str, ...], FoundSession | None]:
        """The agents whose sessions to take, and any newer session that this leaves out."""
        own = None if self.agent else listing.latest_of([OURS], folder, self.data, self.since)
        if own is None:
            return self._allowed_agents, None
        return (OURS,), listing.latest_of(PEERS, folder, self.data, since=own.modified)

    # Names and ids

    def _with_name(self, name: str) -> Path | None:
        if OURS not in self._allowed_agents:
            return None
        return given_names.find(name, self.here, self.data)

    def _with_id(self, prefix: str) -> Path:
        if OURS in self._allowed_agents:
            own = Store(self.data, self.here).with_id(prefix)
            if own:
                return own
        for folder in (*self._folders_upward(), None):
            by_id = dict(self._peers_with_id(prefix, folder))
            if len(by_id) > 1:
                raise UserError(f"Several sessions start with {prefix}: {', '.join(sorted(by_id)[:_MOST_NAMED_IDS])}")
            if by_id:
                return by_id.popitem()[1]
        if self.agent in PEERS:
            return peers.find(str(self.agent), self.here, prefix)  # which also takes other parts of a file's name
        raise given_names.not_found(prefix, self.data)

    def _peers_with_id(self, prefix: str, folder: str | None) -> Iterator[tuple[str, Path]]:
        """Ids with their files, the oldest first. An agent that moves a session may leave two files with one id."""
        agents = [agent for agent in self._allowed_agents if agent != OURS]
        candidates = (session for agent in agents for session in peers.found(agent, folder, in_name=prefix))
        for candidate in reversed(newest_first(candidates)):
            path = Path(candidate.path)
            session_id = SavedSession(path, self.here, self.data, Needs()).id
            if session_id.startswith(prefix):
                yield session_id, path

    def _likely_folder(self, path: Path) -> str:
        """The folder to assume if the file names none, as Gemini's do not."""
        return peers.gemini_project(path, self._folders_upward()) or self.here


def _are_related(first: str, second: str) -> bool:
    """Whether two folders are in one checkout or, outside any repository, one contains the other."""
    if not os.path.isabs(first) or not os.path.isdir(first):
        return False
    tops = [next(disk.up_to_repository(os.path.realpath(folder))) for folder in (first, second)]
    if any(disk.git_folders(str(top)) for top in tops):
        return tops[0] == tops[1]
    return tops[0].is_relative_to(tops[1]) or tops[1].is_relative_to(tops[0])
