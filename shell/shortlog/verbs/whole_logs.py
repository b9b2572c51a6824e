"""The logs of saved sessions, through the cache."""

import json
from functools import partial
from typing import NamedTuple

from shortlog.cache.derived import Derivation, DerivedCache, LoadPart
from shortlog.cache.source import SourceSession
from shortlog.session.saved import Needs
from shortlog_core.session.choosing import FoundSession
from shortlog_core.session.log_entries import LoggedRequest
from shortlog_core.session.log_lines import LogLines
from shortlog_core.session.stored_log import decode_log, encode_log


class WholeLog(NamedTuple):
    session: FoundSession
    id: str
    requests: list[LoggedRequest]
    damage: str  # a warning about unreadable parts of the session's files, or ""


def whole_log(session: FoundSession, cache: DerivedCache, *, detailed: bool) -> WholeLog:
    def decoded(part: LoadPart) -> WholeLog:
        session_id, damage = json.loads(part("about"))
        return WholeLog(session, session_id, decode_log(part("log")), damage)

    kind = "detailed log" if detailed else "log"
    return cache.read(session, Derivation(kind, partial(_derive, detailed=detailed), Needs(), with_diffs=True), decoded)


def _derive(session: SourceSession, *, detailed: bool) -> dict[str, bytes]:
    from shortlog.verbs.log import ListedEvents

    lines = LogLines(session.root, detailed=detailed)
    for event in ListedEvents(session, session.root, session.own_checks, session.is_ignored).new():
        lines.apply(event)
    return {"log": encode_log(lines.requests()), "about": json.dumps([session.id, session.damage]).encode()}
