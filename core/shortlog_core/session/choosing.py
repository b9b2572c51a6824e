"""Which saved sessions a verb reads: the rule that prefers our own, ids, and what `--since` means."""

import re
from collections.abc import Iterable, Sequence
from datetime import date, datetime, time, timedelta
from itertools import pairwise
from typing import NamedTuple

from shortlog_core.errors import UserError
from shortlog_core.text import common_start

OURS = "shortlog"
PEERS = ("claude", "codex", "qwen", "gemini", "pi")
EVERY_AGENT = "all"  # as `--from` takes it
_SHORT_ID = 8
_DAYS_BACK = {"today": 0, "yesterday": 1}
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_SPAN = re.compile(r"(?P<number>[0-9]{1,4})(?P<unit>[mhdw])")
_FIRST_YEAR = 1971  # earlier local times have no timestamp on some systems
_LAST_YEAR = 9998


class FoundSession(NamedTuple):
    """A session's file, and what is known of it without decoding it."""

    path: str
    agent: str
    folder: str  # the folder that its paths are relative to; "" if that is not known
    modified: float

    @property
    def ours(self) -> bool:
        return self.agent == OURS


def newest_first(sessions: Iterable[FoundSession]) -> list[FoundSession]:
    return sorted(sessions, key=lambda session: (session.modified, session.path), reverse=True)


def start_of(since: str, now: datetime) -> datetime:
    """The moment that the argument of `--since` names. Like `now`, it is in local time unless it names a zone."""
    word = since.strip().lower()
    if word in _DAYS_BACK:
        return _midnight(now.date() - timedelta(days=_DAYS_BACK[word]))
    span = _SPAN.fullmatch(word)
    if span:
        return now - timedelta(**{_UNITS[span["unit"]]: int(span["number"])})
    try:
        moment = datetime.fromisoformat(since.strip())
    except ValueError as error:
        forms = "today, yesterday, a span such as 3d, 2h or 30m, or a date such as 2026-03-02"
        raise UserError(f"--since takes {forms}, not {since!r}.") from error
    if not _FIRST_YEAR <= moment.year <= _LAST_YEAR:
        raise UserError(f"--since takes a year from {_FIRST_YEAR} to {_LAST_YEAR}, not {moment.year}.")
    return moment


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time.min)


def short_ids(ids: Sequence[str]) -> dict[str, str]:
    """For each id, a prefix that no other starts with. Codex's ids begin with the time, so eight may not be enough."""
    lengths = dict.fromkeys(ids, _SHORT_ID)
    for first, second in pairwise(sorted(lengths)):
        needed = common_start(first, second) + 1
        lengths[first] = max(lengths[first], needed)
        lengths[second] = max(lengths[second], needed)
    return {whole: whole[:length].removesuffix("-") for whole, length in lengths.items()}
