"""JSON about several sessions, for `--sessions` and `--log`."""

from collections.abc import Sequence
from datetime import UTC, datetime

from shortlog_core.events import Json
from shortlog_core.formats.log import as_json
from shortlog_core.formats.receipt import receipt_json
from shortlog_core.session.log_entries import LoggedRequest
from shortlog_core.session.overview import SessionOverview


def overview_json(overview: SessionOverview) -> Json:
    receipt = receipt_json(overview.receipt)
    return {
        "id": overview.id,
        "agent": overview.agent,
        "cwd": overview.folder or None,
        "time": datetime.fromtimestamp(overview.time, UTC).isoformat(timespec="seconds"),
        "title": overview.name or overview.title,
        "name": overview.name or None,
        "files": receipt["files"],
        "standing": receipt["standing"],
    }


def batches_json(session_id: str, agent: str, requests: Sequence[LoggedRequest]) -> list[Json]:
    """A session's batches, each saying whose it is."""
    return [{"session": session_id, "agent": agent, **batch} for batch in as_json(requests)]
