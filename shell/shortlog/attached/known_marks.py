"""Keeping the marks of a session's commands from one turn's end to the next, so that each output is read once."""

import json
from pathlib import Path

from shortlog import disk
from shortlog_core import events as ev
from shortlog_core.bash.marks import Mark


def load_marks(annex: Path) -> dict[str, Mark]:
    try:
        saved = json.loads(annex.with_suffix(".marks").read_bytes())
        return {
            key: Mark(failed, verdict, hidden, tuple(ev.Check(*check) for check in checks))
            for key, (failed, verdict, hidden, checks) in saved.items()
        }
    except (OSError, ValueError, TypeError, AttributeError):  # they are worked out again
        return {}


def save_marks(annex: Path, marks: dict[str, Mark]) -> None:
    if marks:
        disk.write_private(annex.with_suffix(".marks"), json.dumps(marks).encode())
