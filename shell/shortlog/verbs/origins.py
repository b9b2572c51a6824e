"""For blame: the steps of a folder's sessions that changed a file, and the contents that they left.

Of our own sessions, only those that mention the file's name are decoded. Other agents' come through the cache.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from shortlog.cache.derived import Derivation, DerivedCache, LoadPart
from shortlog.cache.source import SourceSession
from shortlog.session import finding
from shortlog.session.saved import Needs, SavedSession
from shortlog_core.changes.blame import Origin, Revision, history_of
from shortlog_core.changes.log import ChangeLog
from shortlog_core.changes.stored_origins import decode_contents, decode_origins, encode_contents, encode_origins
from shortlog_core.file_version import ABSENT, Version
from shortlog_core.session import records
from shortlog_core.session.choosing import FoundSession
from shortlog_core.session.log_lines import LogLines

if TYPE_CHECKING:
    from shortlog.changes.versions import Versions


class FileHistories:
    def __init__(self, newest_first: Sequence[FoundSession], cache: DerivedCache) -> None:
        self._cache = cache
        self._oldest_first = newest_first[::-1]
        self._peers = [session for session in self._oldest_first if not session.ours]
        self._origins: dict[FoundSession, list[Origin]] = {}
        self._holders: dict[str, tuple[FoundSession, str]] = {}  # by hash: a peer's session and path with the contents
        self._last_loaded: dict[str, bytes] = {}
        self.may_lack_changes = False  # some other agent's call may have changed files, and nothing records it

    def history_of(self, name: str) -> list[Revision]:
        """The file's history. If it shows that the file was renamed, the sessions are searched for the old name too."""
        searched: set[str] = set()
        names = {name}
        history: list[Revision] = []
        while names - searched:
            self._read_own(names - searched)
            self._read_peers(names)
            searched |= names
            history = history_of(name, self._origins_in_order())
            names.update(source.path for revision in history for source in revision.sources)
        return history

    def _read_own(self, names: set[str]) -> None:
        unread = {Path(one.path): one for one in self._oldest_first if one.ours and one not in self._origins}
        if not unread:
            return
        needles = {b'"path":' + records.as_written(name) for name in names}  # like b'"path":"src/a.py"'
        for path in finding.containing_any(list(unread), needles):
            found = unread[path]
            session = SavedSession(path, found.folder, self._cache.data, Needs(changes=True))
            self._origins[found] = list(_origins_in(session, found.folder, ChangeLog()))

    def _read_peers(self, names: set[str]) -> None:
        def with_names(part: LoadPart) -> list[Origin]:
            self.may_lack_changes |= json.loads(part("has_gaps"))
            if names.isdisjoint(json.loads(part("paths"))):
                return []
            return decode_origins(part("steps"), names)

        def read(session: FoundSession) -> tuple[FoundSession, list[Origin]]:
            return session, self._cache.read(session, _ORIGINS, with_names)

        readable = dict(self._cache.each(self._peers, read))
        self._peers = list(readable)  # so that none is warned of twice
        self._origins.update(readable)
        for session, origins in readable.items():
            for path, version in _versions_in_peers_file(origins):
                self._holders[version.content] = (session, path)

    def _origins_in_order(self) -> list[Origin]:
        """The steps of all the sessions read so far, oldest first.

        A copy of a session repeats the original's steps. A repeated step is kept only once, from the older file.
        """
        origins: dict[object, Origin] = {}
        for session in self._oldest_first:
            for origin in self._origins.get(session, ()):
                record = origin.step.record
                step_key = (record.time, origin.step.batch, record.call_id, record.changes)
                origins.setdefault(step_key, origin)
        return sorted(origins.values(), key=lambda origin: origin.step.record.time)

    def load(self, version: Version) -> bytes:
        """A version's contents. Raises OSError if they are not kept."""
        if version == ABSENT:
            return b""
        digest = version.content
        if digest not in self._last_loaded and digest in self._holders:
            session, path = self._holders[digest]
            with suppress(KeyError):  # the session's file has been rewritten meanwhile
                self._last_loaded = self._cache.read(session, _ORIGINS, lambda part: decode_contents(part(f"/{path}")))
        if digest in self._last_loaded:
            return self._last_loaded[digest]
        return self._store.load(version)

    @cached_property
    def _store(self) -> "Versions":
        from shortlog.changes.versions import Versions, store_folder

        return Versions(store_folder(self._cache.data))


def _origins_in(session: SavedSession, root: str, changes: ChangeLog) -> Iterator[Origin]:
    """An Origin for each step that changed files: the step, the session's id, and the batch's label or header.

    The session's events are folded into `changes`.
    """
    lines = LogLines(root)
    for event in session.events():
        changes.apply(event)
        lines.apply(event)
    for label in session.kept_labels():  # the labels that `--label` made afterwards, which are in a separate file
        lines.apply(label)
    titles = {line.number: line.label or line.header for request in lines.requests() for line in request.batches}
    peer = "" if session.ours else session.agent
    for step in changes.steps():
        yield Origin(session.id, titles.get(step.batch, ""), step, peer)


def _versions_in_peers_file(origins: Sequence[Origin]) -> Iterator[tuple[str, Version]]:
    """Each version, with its path, but for those that shortlog itself recorded. They are in the checkpoint store."""
    for origin in origins:
        if origin.step.is_hearsay:
            for change in origin.step.changes:
                for version in (change.before, change.after):
                    if version.is_stored and version.content:
                        yield change.path, version


def _derive(session: SourceSession) -> dict[str, bytes]:
    changes = ChangeLog()
    origins = list(_origins_in(session, session.root, changes))
    paths = {change.path for origin in origins for change in origin.step.changes}
    parts = {"paths": json.dumps(sorted(paths)).encode(), "steps": encode_origins(origins)}
    parts["has_gaps"] = json.dumps(bool(changes.unrecorded_batches())).encode()
    versions: dict[str, set[Version]] = {}
    for path, version in _versions_in_peers_file(origins):
        versions.setdefault(path, set()).add(version)
    for path, of_path in versions.items():
        contents = {}
        for version in of_path:
            with suppress(OSError):
                contents[version.content] = session.load(version)
        parts[f"/{path}"] = encode_contents(contents)
    return parts


_ORIGINS = Derivation("blame", _derive, Needs(changes=True))
