"""Searching a folder's sessions. Of ours, only the lines around a match are decoded."""

from collections.abc import Callable, Iterator
from pathlib import Path

from shortlog.session import saved
from shortlog.session.saved import Needs, SavedSession
from shortlog_core.errors import UserError
from shortlog_core.screen.log import When, log_rows
from shortlog_core.screen.rows import Row
from shortlog_core.session.log_lines import LogLines
from shortlog_core.session.searching import lines_around, pieces_of, places_of


def mentions(text: str, agent: str | None, root: str, data: Path, when: When, warn: Callable[[str], None]) -> list[Row]:
    if not text.strip():
        raise UserError("--grep needs some text to look for.")
    paths = saved.of_folder(agent, root, data)
    if agent is None:
        holding = set(saved.holding(paths, pieces_of(text)))
        labelled = saved.labelled_later(data)
        paths = [path for path in paths if path in holding or path.stem in labelled]
    rows: list[Row] = []
    for path in paths:
        try:
            rows += _mentions_in(SavedSession(path, root, data, Needs(outputs=True)), text, root, when)
        except UserError as error:
            warn(str(error))
    return rows


def _mentions_in(session: SavedSession, text: str, root: str, when: When) -> Iterator[Row]:
    labels = session.kept_labels()
    if session.ours and not labels:
        data = session.path.read_bytes()
        events = session.events_of(lines_around(data, places_of(text, data)))
    else:
        events = session.events()
    lines = LogLines(root, text)
    for event in events:
        lines.apply(event)
    for label in labels:
        lines.apply(label)
    requests = lines.requests()
    if requests:
        yield Row(lead=(), spans=((f"session {session.id}", "yellow"),), gap=True)
        for row in log_rows(requests, when):
            yield row._replace(gap=False)
