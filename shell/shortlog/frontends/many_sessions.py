"""`--sessions`, `--grep`, `--blame`, and `--log` where it goes through the cache."""

import json
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial

from shortlog import disk
from shortlog.cache.derived import DerivedCache
from shortlog.frontends.reading_progress import ReadingProgress
from shortlog.screen.printing import lines_of, page, warn, when
from shortlog.session.picking import PickedSessions, SessionPicker
from shortlog.verbs.caching import cache_in
from shortlog_core.screen.log import log_rows, session_heading
from shortlog_core.session.log_entries import requests_since

_UNLIMITED_WIDTH = 1_000


@contextmanager
def _cache() -> Iterator[DerivedCache]:
    with closing(ReadingProgress()) as progress, cache_in(disk.data_folder(), progress) as cache:
        yield cache


def print_sessions(picked: PickedSessions, picker: SessionPicker, output_format: str) -> None:
    from shortlog.verbs.overviews import overviews_of
    from shortlog_core.formats.sessions import overview_json
    from shortlog_core.screen.sessions import session_rows

    with _cache() as cache:
        overviews = overviews_of(picked.sessions, cache, picker.since)
    if output_format == "json":
        print(json.dumps([overview_json(overview) for overview in overviews]))
    elif overviews:
        width = shutil.get_terminal_size().columns if sys.stdout.isatty() else _UNLIMITED_WIDTH
        page(lines_of(session_rows(overviews, _briefly_when, width, with_projects=picker.all_projects)))
    else:
        warn(f"There is no session{_in_scope(picker)}.")


def _briefly_when(moment: float) -> str:
    """The time alone for today, with the day for this year, and otherwise the date alone."""
    then = time.localtime(moment)
    now = time.localtime()
    if then.tm_year != now.tm_year:
        return time.strftime("%Y-%m-%d", then)
    return time.strftime("%H:%M" if then.tm_yday == now.tm_yday else "%b %d %H:%M", then)


def _in_scope(picker: SessionPicker) -> str:
    where = "" if picker.all_projects else " of this folder"
    return f"{where} since {when(picker.since)}" if picker.since else where


def print_matches(text: str, picked: PickedSessions, picker: SessionPicker, *, is_named: bool) -> bool:
    """Prints the batches and requests that contain the text. Returns whether there were any."""
    from shortlog.verbs.search import mentions

    lines: list[str] = []
    with _cache() as cache:
        for session, session_id, found in mentions(text, picked.sessions, cache):
            requests = requests_since(found, picker.since)
            if requests:
                lines += lines_of([session_heading(session, session_id, with_folder=picker.all_projects)])
                lines += filter(None, lines_of(log_rows(requests, when)))  # only a heading has a blank line above
    page(lines)
    if not lines:
        nowhere = "Nothing in that session" if is_named else f"No session{_in_scope(picker)}"
        warn(f"{nowhere} mentions {text}.")
    return bool(lines)


def print_blame(given: str, picked: PickedSessions, here: str) -> None:
    """`given` is `PATH[:LINE]`, relative to `here`."""
    from shortlog.verbs.blame import blame_file

    with _cache() as cache:
        blame = blame_file(given, here, picked, cache, when)
    page(lines_of(blame.rows))
    if blame.may_lack_changes:
        warn("Another agent's files may not record all that its commands changed.")


def print_log(picked: PickedSessions, output_format: str) -> None:
    """Prints one session's log."""
    from shortlog.verbs.whole_logs import whole_log

    with _cache() as cache:
        log = whole_log(picked.sessions[0], cache, detailed=output_format == "json")
    if log.damage:
        warn(log.damage)
    if output_format == "json":
        from shortlog_core.formats.log import as_json

        print(json.dumps(as_json(log.requests)))
    else:
        page(lines_of(log_rows(log.requests, when)))


def print_logs(picked: PickedSessions, picker: SessionPicker, output_format: str) -> None:
    """Prints each session's log under a heading or, as JSON, every batch with its session."""
    from shortlog.verbs.whole_logs import whole_log
    from shortlog_core.formats.sessions import batches_json

    lines: list[str] = []
    batches = []
    warnings = []
    with _cache() as cache:
        for log in cache.each(picked.sessions, partial(whole_log, cache=cache, detailed=output_format == "json")):
            requests = requests_since(log.requests, picker.since)
            warnings.append(log.damage)
            if output_format == "json":
                batches += batches_json(log.id, log.session.agent, requests)
            elif requests:
                heading = session_heading(log.session, log.id, with_folder=picker.all_projects)
                lines += lines_of([heading, *log_rows(requests, when)])
    for warning in filter(None, warnings):
        warn(warning)
    if output_format == "json":
        print(json.dumps(batches))
    elif lines:
        page(lines)
    else:
        warn(f"There is no session{_in_scope(picker)}.")
