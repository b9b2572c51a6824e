"""`--sessions`: an overview of each session."""

from collections.abc import Sequence
from pathlib import Path

from shortlog.cache.derived import Derivation, DerivedCache
from shortlog.cache.source import SourceSession
from shortlog.session.given_names import name_of
from shortlog.session.saved import Needs
from shortlog_core.session.choosing import FoundSession
from shortlog_core.session.overview import SessionOutline, SessionOverview, latest_first


def overviews_of(sessions: Sequence[FoundSession], cache: DerivedCache, since: float) -> list[SessionOverview]:
    def overview_of(session: FoundSession) -> SessionOverview:
        overview = cache.read(session, _OVERVIEW, lambda part: SessionOverview.decoded(part("overview")))
        name = name_of(Path(session.path)) if session.ours else ""
        return overview._replace(time=overview.time or session.modified, name=name)

    return latest_first(cache.each(sessions, overview_of), since)


def _derive(session: SourceSession) -> dict[str, bytes]:
    from shortlog.verbs.receipt import session_receipts

    outline = SessionOutline(session.root)
    session.listeners.append(outline.apply)
    receipt = session_receipts(session, session.root, session.own_checks, session.is_ignored).whole
    overview = SessionOverview(session.id, session.agent, outline.folder, outline.time, outline.title, receipt)
    return {"overview": overview.encoded()}


_OVERVIEW = Derivation("overview", _derive, Needs(changes=True))
