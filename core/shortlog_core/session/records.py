"""Encoding an event as one line of JSON (a record), and decoding it again.

docs/sessions.md describes the format. The type names below are in saved files, so they must never change.
"""

import json
from collections.abc import Callable
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin

from shortlog_core import events as ev
from shortlog_core.file_version import Version

FORMAT = 2
# The exceptions that decoding a malformed record can raise.
MALFORMED = (AttributeError, IndexError, KeyError, RecursionError, TypeError, ValueError)
_EVENT_TYPES: dict[str, type] = {
    "session": ev.SessionStarted,
    "format": ev.FormatChanged,
    "mode": ev.ModeSet,
    "models": ev.ModelsSet,
    "briefed": ev.Briefed,
    "told": ev.Told,
    "thinking_dropped": ev.ThinkingDropped,
    "images_refused": ev.ImagesRefused,
    "images_dropped": ev.ImagesDropped,
    "user": ev.UserMessage,
    "woken": ev.Woken,
    "user_command": ev.UserCommand,
    "text": ev.TextDelta,
    "retry": ev.Retrying,
    "assistant": ev.AssistantMessage,
    "tool_result": ev.ToolResult,
    "batch_ended": ev.BatchEnded,
    "label": ev.Label,
    "job_started": ev.JobStarted,
    "job_ended": ev.JobEnded,
    "todos": ev.TodosSet,
    "request": ev.RequestEnded,
    "compacted": ev.Compacted,
    "watching": ev.Watching,
    "writing": ev.Writing,
    "changed": ev.Changed,
    "watched": ev.Watched,
    "undone": ev.Undone,
    "committed": ev.Committed,
    "notice": ev.Notice,
    "turn_ended": ev.TurnEnded,
    "receipt": ev.Receipt,
    "nested": ev.Nested,
}
# The parts of an AssistantMessage.
_PART_TYPES: dict[str, type] = {"text": ev.Text, "reasoning": ev.Reasoning, "call": ev.ToolCall}
_TYPE_NAMES = {kind: name for table in (_EVENT_TYPES, _PART_TYPES) for name, kind in table.items()}
_ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":"))
_Reader = Callable[[Any], Any]


class UnknownType(Exception):
    """The record's type is not known, so a later release must have written it."""


class _Field(NamedTuple):
    hint: Any  # the type annotation
    default: object


@cache
def _fields(kind: Any) -> dict[str, _Field]:
    """The fields of a dataclass or a named tuple. A dataclass's `time` comes last, where `time_of` looks for it."""
    if is_dataclass(kind):
        ordered = sorted(fields(kind), key=lambda field: field.name == "time")
        return {field.name: _Field(field.type, field.default) for field in ordered}
    return {name: _Field(hint, kind._field_defaults.get(name, MISSING)) for name, hint in kind.__annotations__.items()}


# Writing


def encode(event: ev.Stored) -> bytes:
    return as_written(_to_json(event)) + b"\n"


def as_written(value: object) -> bytes:
    """A value encoded as JSON, with exactly the bytes that it has in a session file."""
    text = _ENCODER.encode(value)
    return text.encode(errors="backslashreplace")  # a lone surrogate becomes a valid JSON escape such as \ud800


def _to_json(value: Any) -> object:
    """The value converted to dicts, lists and scalars. Fields that have their default value are left out."""
    kind: Any = type(value)
    if kind is tuple:  # a plain tuple, as opposed to a named tuple
        return [_to_json(item) for item in value]
    is_named_tuple = isinstance(value, tuple)
    is_event_or_part = kind in _TYPE_NAMES
    if not is_event_or_part and not is_named_tuple:
        return value
    record: ev.Json = {}
    if is_event_or_part:
        record["type"] = _TYPE_NAMES[kind]
    for name, field in _fields(kind).items():
        item = getattr(value, name)
        if item != field.default:
            record[name] = _to_json(item)
    return record


# Looking at a line without decoding it


def line_starts(*types: str) -> tuple[bytes, ...]:
    """The prefix of a line of each of these record types, for use with `bytes.startswith`."""
    return tuple(b'{"type":"%s"' % name.encode() for name in types)


def time_of(line: bytes) -> float:
    """The event's time, which is the line's last field. Raises ValueError for a line without a time."""
    return float(line.rpartition(b',"time":')[2].rstrip(b"}\n"))


# Reading


def event_of(record: object) -> ev.Stored:
    """The event for a decoded JSON record. Unknown fields, which a later release may have added, are ignored.

    Raises UnknownType for an unknown event type, and ValueError for a malformed record.
    """
    try:
        return _read_event(record)
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError(f"not an event: {error}") from error


def _read_event(record: Any) -> ev.Stored:
    if record["type"] not in _EVENT_TYPES:
        raise UnknownType
    event: ev.Stored = _reader(_EVENT_TYPES[record["type"]])(record)
    return event


def _read_part(record: Any) -> object:
    if record["type"] not in _PART_TYPES:
        raise ValueError(f"no part is a {record['type']}")
    return _reader(_PART_TYPES[record["type"]])(record)


@cache
def _reader(kind: Any) -> _Reader:
    """A function that converts decoded JSON to the type `kind`. It raises TypeError for JSON of the wrong type."""
    if kind is ev.Stored:
        return _read_event
    if kind == ev.Part:
        return _read_part
    if kind is Version:
        return lambda value: Version(_checked(value, str))
    if get_origin(kind) is tuple:
        read_item = _reader(get_args(kind)[0])
        return lambda items: tuple(map(read_item, _checked(items, list)))
    if is_dataclass(kind) or hasattr(kind, "_fields"):  # only a named tuple has `_fields`
        return _fields_reader(kind)
    return _json_value_reader(kind)


def _checked(value: object, kind: type) -> Any:
    """Returns the value, or raises TypeError if it is not of this JSON type."""
    return _reader(kind)(value)


def _fields_reader(kind: Any) -> _Reader:
    hints = {name: field.hint for name, field in _fields(kind).items()}
    readers = {name: _reader(hint) for name, hint in hints.items()}

    def read(record: ev.Json) -> object:
        values = {}
        for name, value in record.items():
            if name not in hints:  # "type", or a field that a later release added
                continue
            if type(value) is hints[name]:  # a shortcut for the common case: the value already has the right type
                values[name] = value
            else:
                values[name] = readers[name](value)
        return kind(**values)

    return read


def _json_value_reader(kind: Any) -> _Reader:
    """A reader for a type that needs no conversion, such as `int | None` or a Literal. It only validates."""
    allowed_types = _json_types(kind)
    choices = get_args(kind) if get_origin(kind) is Literal else None

    def read(value: object) -> object:
        if type(value) not in allowed_types or (choices and value not in choices):
            raise TypeError(f"{json.dumps(value)[:40]} is out of place")
        return value

    return read


def _json_types(kind: Any) -> set[type]:
    """The Python types that decoded JSON may have for this annotation."""
    origin = get_origin(kind)
    if origin in (UnionType, Union):
        return {json_type for member in get_args(kind) for json_type in _json_types(member)}
    if origin is Literal:
        return {str}
    if kind is float:
        return {int, float}
    return {origin or kind or NoneType}  # `dict[str, Any]` gives dict, `str` gives str, and `None` gives NoneType
