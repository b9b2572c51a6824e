"""The log's entries as plain JSON values, for the cache. Unlike a session's records, their form may change freely."""

import json
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from shortlog_core import events as ev
from shortlog_core.session import records
from shortlog_core.session.log_entries import LoggedBatch, LoggedRequest, MidTurnMessage

_BATCH_DEFAULTS = {field.name: field.default for field in fields(LoggedBatch)}


def entry_json(entry: LoggedBatch | MidTurnMessage) -> Any:
    """A message is its text, and a batch is its fields, but for those with their default value."""
    if isinstance(entry, MidTurnMessage):
        return entry.text
    values = {name: getattr(entry, name) for name in _BATCH_DEFAULTS}
    values["changed"] = tuple(entry.changed)
    chosen = {name: value for name, value in values.items() if value != _BATCH_DEFAULTS[name]}
    if "takes_back" in chosen:
        chosen["takes_back"] = (entry.takes_back.start, entry.takes_back.stop)
    return chosen


def entry_of(value: Any) -> LoggedBatch | MidTurnMessage:
    if isinstance(value, str):
        return MidTurnMessage(value)
    line = LoggedBatch(**value)
    line.paths = tuple(line.paths)
    if "takes_back" in value:
        line.takes_back = range(*value["takes_back"])
    return line


def encode_log(requests: Sequence[LoggedRequest]) -> bytes:
    return json.dumps([_request_json(request) for request in requests]).encode()


def decode_log(data: bytes) -> list[LoggedRequest]:
    return [_request_of(value) for value in json.loads(data)]


def _request_json(request: LoggedRequest) -> ev.Json:
    return {
        "text": request.text,
        "time": request.time,
        "entries": [entry_json(entry) for entry in request.entries],
        "answer": request.answer,
        "receipt": request.receipt and event_text(request.receipt),
        "seconds": request.seconds,
        "is_undo": request.is_undo,
        "woken": request.woken,
    }


def _request_of(value: ev.Json) -> LoggedRequest:
    request = LoggedRequest(**value)
    request.entries = [entry_of(entry) for entry in value["entries"]]
    request.receipt = value["receipt"] and event_in(value["receipt"])
    return request


def event_text(event: ev.Stored) -> str:
    return records.encode(event).decode()


def event_in(text: str) -> Any:
    return records.event_of(json.loads(text))
