"""Searching a folder's sessions. In shortlog's own files, only the lines around a match are decoded."""

from collections.abc import Callable, Iterator
from pathlib import Path

from shortlog.session import finding
from shortlog.session.saved import Needs
from shortlog.verbs.shown_session import ShownSession
from shortlog_core.errors import UserError
from shortlog_core.screen.log import When, log_rows
from shortlog_core.screen.rows import Row
from shortlog_core.session.log_lines import LogLines
from shortlog_core.session.searching import lines_around, pieces_of, places_of


def mentions(
    text: str, paths: list[Path], root: str, data: Path, when: When, warn: Callable[[str], None], *, ours: bool
) -> list[Row]:
    """The log rows that mention `text`. `when` formats a timestamp.

    `paths` are the sessions' files. `ours` is False if another agent wrote them.
    """
    if not text.strip():
        raise UserError("--grep needs some text to look for.")
    if ours:
        # A quick filter on raw bytes. `pieces_of` gives the byte strings to look for, allowing for JSON escapes.
        may_match = set(finding.containing_any(paths, pieces_of(text)))
        # `--label` saves its labels in separate files. A session with such a file may match even if its own does not.
        labelled = finding.labelled_later(data)
        paths = [path for path in paths if path in may_match or path.stem in labelled]
    rows: list[Row] = []
    for path in paths:
        try:
            rows += _mentions_in(ShownSession(path, root, data, Needs(outputs=True)), text, root, when)
        except UserError as error:
            warn(str(error))
    return rows


def _mentions_in(session: ShownSession, text: str, root: str, when: When) -> Iterator[Row]:
    labels = session.kept_labels()  # from `--label`
    # The fast path decodes only the lines around a match. It would miss a batch that matches only by a separate label.
    if session.ours and not labels:
        content = session.path.read_bytes()
        match_offsets = places_of(text, content)
        events = session.events_of(lines_around(content, match_offsets))
    else:
        events = session.events()
    lines = LogLines(root, text)  # keeps only the requests and batches that mention the text
    for event in events:
        lines.apply(event)
    for label in labels:
        lines.apply(label)
    requests = lines.requests()
    if requests:
        yield Row(lead=(), spans=((f"session {session.id}", "yellow"),), gap=True)
        for row in log_rows(requests, when):
            yield row._replace(gap=False)  # a blank line comes only before each session's heading
