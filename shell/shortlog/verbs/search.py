"""Searching sessions. Of our own files only the lines around a match are decoded; other agents' have an index."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from shortlog.cache.derived import Derivation, DerivedCache, LoadPart
from shortlog.cache.source import SourceSession
from shortlog.session import finding
from shortlog.session.saved import Needs, SavedSession
from shortlog_core import events as ev
from shortlog_core.errors import UserError
from shortlog_core.session.choosing import FoundSession
from shortlog_core.session.log_entries import LoggedRequest
from shortlog_core.session.log_lines import LogLines
from shortlog_core.session.mentions import EveryText
from shortlog_core.session.search_index import index_of, search_index
from shortlog_core.session.searching import lines_around, pieces_of, places_of


class SessionMatches(NamedTuple):
    session: FoundSession
    id: str
    requests: list[LoggedRequest]


def mentions(text: str, sessions: Sequence[FoundSession], cache: DerivedCache) -> Iterator[SessionMatches]:
    """The requests and batches that mention the text, for each session that may have any."""
    if not text.strip():
        raise UserError("--grep needs some text to look for.")

    def matches_in(session: FoundSession) -> SessionMatches:
        def in_index(part: LoadPart) -> SessionMatches:
            requests = search_index(part, text)
            return SessionMatches(session, part("id").decode(errors="surrogateescape") if requests else "", requests)

        if session.ours:
            return _in_own_file(session, text, cache.data)
        return cache.read(session, _INDEX, in_index)

    return cache.each(_that_may_match(sessions, text, cache.data), matches_in)


def _that_may_match(sessions: Sequence[FoundSession], text: str, data: Path) -> list[FoundSession]:
    """Leaves out our own sessions whose raw bytes lack the text, however JSON may have escaped it."""
    own = [Path(session.path) for session in sessions if session.ours]
    if not own:
        return list(sessions)
    may_match = set(finding.containing_any(own, pieces_of(text)))
    # `--label` saves its labels in separate files. A session with such a file may match even if its own does not.
    labelled = finding.labelled_later(data)
    kept = {str(path) for path in own if path in may_match or path.stem in labelled}
    return [session for session in sessions if not session.ours or session.path in kept]


def _in_own_file(found: FoundSession, text: str, data: Path) -> SessionMatches:
    session = SavedSession(Path(found.path), found.folder, data, Needs(outputs=True))
    labels = session.kept_labels()  # from `--label`
    # The fast path decodes only the lines around a match. It would miss a batch that matches only by a separate label.
    if labels:
        events = session.events()
    else:
        content = session.path.read_bytes()
        events = session.events_of(lines_around(content, places_of(text, content)))
    return SessionMatches(found, session.id, _folded(LogLines(found.folder, text), events, labels))


def _derive(session: SourceSession) -> dict[str, bytes]:
    requests = _folded(LogLines(session.root, EveryText()), session.events(), session.kept_labels())
    return {**index_of(requests), "id": session.id.encode(errors="surrogateescape")}


def _folded(lines: LogLines, events: Iterator[ev.Stored], labels: Sequence[ev.Label]) -> list[LoggedRequest]:
    for event in events:
        lines.apply(event)
    for label in labels:
        lines.apply(label)
    return lines.requests()


_INDEX = Derivation("search", _derive, Needs(outputs=True), with_diffs=True)
