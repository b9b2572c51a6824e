"""Giving a verb what it derives from a session: from the cache if that is still true, and otherwise anew.

Either way the verb reads the same bytes, so the cache cannot change a result.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import platformdirs

from shortlog.cache.source import SourceSession
from shortlog.cache.stamps import Dependencies, SharedFacts
from shortlog.session.saved import Needs
from shortlog_core import events as ev
from shortlog_core.errors import UserError
from shortlog_core.session.choosing import FoundSession

if TYPE_CHECKING:
    from shortlog.cache.database import CacheDatabase
    from shortlog_core.checks.log import OwnChecks

_Result = TypeVar("_Result")
LoadPart = Callable[[str], bytes]
_DEPENDENCIES = ""  # the name of the part that has them. Its bytes are the seal of the other parts


class Derivation(NamedTuple):
    """One kind of thing to derive. Each is made only once a verb asks for it."""

    kind: str
    derive: Callable[[SourceSession], dict[str, bytes]]  # gives named parts
    needs: Needs
    with_diffs: bool = False


class ReadingListener:
    """Hears how the reading of sessions goes. This one does nothing."""

    def at_session(self, number: int, total: int) -> None:
        pass

    def at_batch(self, number: int) -> None:
        """Called only while a session is decoded, and so not when the cache has it."""

    def warn(self, text: str) -> None:
        pass


class _Missing(Exception):
    """The cache lacks a part."""


class DerivedCache(AbstractContextManager["DerivedCache"]):
    def __init__(self, data: Path, listener: ReadingListener, read_own_checks: Callable[[str], "OwnChecks"]) -> None:
        """`read_own_checks` gives the setting `receipt.checks` for a folder."""
        self.data = data
        self._listener = listener
        self._facts = SharedFacts(data, read_own_checks)
        self._is_open = False

    @cached_property
    def _database(self) -> "CacheDatabase":
        from shortlog.cache.database import CacheDatabase

        self._is_open = True
        database = CacheDatabase(platformdirs.user_cache_path("shortlog"))
        database.drop_sessions_that_are_gone()
        return database

    def __exit__(self, *_: object) -> None:
        if self._is_open:
            self._database.close()

    def each(self, sessions: Sequence[FoundSession], read: Callable[[FoundSession], _Result]) -> Iterator[_Result]:
        """What `read` gives for each session. One that cannot be read is passed over with a warning."""
        for number, session in enumerate(sessions, start=1):
            self._listener.at_session(number, len(sessions))
            try:
                result = read(session)
            except UserError as error:
                self._listener.warn(str(error))
            except OSError as error:
                self._listener.warn(f"{session.path} cannot be read: {error.strerror}.")
            else:
                yield result

    def read(self, session: FoundSession, derivation: Derivation, use: Callable[[LoadPart], _Result]) -> _Result:
        """What `use` makes of the session's parts. It is called again if a part turns out to be damaged."""
        try:
            return use(self._cached_parts(session, derivation.kind))
        except _Missing:
            pass
        return use(self._new_parts(session, derivation).__getitem__)

    def _cached_parts(self, session: FoundSession, kind: str) -> LoadPart:
        def part(name: str, seal: bytes) -> bytes:
            data = self._database.read(session.path, kind, name, seal)
            if data is None:
                raise _Missing
            return data

        noted = part(_DEPENDENCIES, seal=self._facts.code)
        if not self._facts.still_hold(Dependencies(*json.loads(noted)), session):
            raise _Missing
        return lambda name: part(name, seal=noted)

    def _new_parts(self, session: FoundSession, derivation: Derivation) -> dict[str, bytes]:
        source = SourceSession(session, derivation.needs, self._facts, with_diffs=derivation.with_diffs)
        source.listeners.append(self._on_event)
        parts = derivation.derive(source)
        noted = json.dumps([*source.dependencies]).encode()
        sealed = {name: (noted, data) for name, data in parts.items()}
        sealed[_DEPENDENCIES] = (self._facts.code, noted)
        self._database.replace(session.path, derivation.kind, sealed)
        return parts

    def _on_event(self, event: ev.Stored) -> None:
        if isinstance(event, ev.AssistantMessage) and event.calls:
            self._listener.at_batch(event.batch)
