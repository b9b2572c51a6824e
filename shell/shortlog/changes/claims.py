"""Finds "claims": the file changes that this project's sessions have logged lately.

Comparing snapshots shows everything that changed while a command ran. The claims say which of those changes were made
by an edit or by another session, and so not by the command.
"""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from shortlog import disk
from shortlog_core import events as ev
from shortlog_core.session import records


def claims_since(folders: Sequence[Path], since: float) -> list[ev.Stored]:
    """The Writing, Changed and Undone events in these folders of logs since the Unix time `since`, oldest first."""
    claims = [claim for folder in folders for claim in _claims_in_folder(folder, since)]
    return sorted(claims, key=lambda claim: claim.time)


def _claims_in_folder(folder: Path, since: float) -> Iterator[ev.Stored]:
    with suppress(OSError), os.scandir(folder) as files:
        for file in files:
            with suppress(OSError, *records.MALFORMED):  # skip a file that is empty, gone or damaged
                # One second of slack, since mtimes come from a coarser clock.
                if file.stat().st_mtime >= since - 1:
                    yield from _claims_in(file.path, since)


def _claims_in(path: str, since: float) -> Iterator[ev.Stored]:
    """The claims in one session file, newest first. The file has one JSON event per line, in chronological order."""
    claim_prefixes = records.line_starts("writing", "changed", "undone")
    for line in disk.lines_from_the_end(path):
        if records.time_of(line) < since:
            return
        if line.startswith(claim_prefixes):
            yield records.event_of(json.loads(line))
