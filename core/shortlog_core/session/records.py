"""An event as one line of JSON. docs/sessions.md describes the format, and names here must never change."""

import json
from collections.abc import Callable
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin

from shortlog_core import events as ev
from shortlog_core.file_version import Version

FORMAT = 2
MALFORMED = (AttributeError, IndexError, KeyError, RecursionError, TypeError, ValueError)  # what a bad record raises
_TYPES: dict[str, type] = {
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
    "notice": ev.Notice,
    "turn_ended": ev.TurnEnded,
    "receipt": ev.Receipt,
    "nested": ev.Nested,
}
_PARTS: dict[str, type] = {"text": ev.Text, "reasoning": ev.Reasoning, "call": ev.ToolCall}
_NAMES = {kind: name for table in (_TYPES, _PARTS) for name, kind in table.items()}
_ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":"))
_Read = Callable[[Any], Any]


class UnknownType(Exception):
    """A later release wrote this record."""


class _Field(NamedTuple):
    hint: Any
    default: object


@cache
def _fields(kind: Any) -> dict[str, _Field]:
    """The fields of an event or a named tuple, with `time` last."""
    if is_dataclass(kind):
        ordered = sorted(fields(kind), key=lambda field: field.name == "time")
        return {field.name: _Field(field.type, field.default) for field in ordered}
    return {name: _Field(hint, kind._field_defaults.get(name, MISSING)) for name, hint in kind.__annotations__.items()}


# Writing


def encode(event: ev.Stored) -> bytes:
    return as_written(_plain(event)) + b"\n"


def as_written(value: object) -> bytes:
    """A JSON value, byte for byte as a line has it."""
    text = _ENCODER.encode(value)
    return text.encode(errors="backslashreplace")  # a lone surrogate becomes the escape that JSON uses for it


def _plain(value: Any) -> object:
    """The value in JSON's types, without the fields that have their defaults."""
    kind: Any = type(value)
    if kind is tuple:
        return [_plain(item) for item in value]
    if kind not in _NAMES and not isinstance(value, tuple):
        return value
    record: ev.Json = {}
    if kind in _NAMES:
        record["type"] = _NAMES[kind]
    for name, field in _fields(kind).items():
        item = getattr(value, name)
        if item != field.default:
            record[name] = _plain(item)
    return record


# Looking at a line without decoding it


def line_starts(*types: str) -> tuple[bytes, ...]:
    """How the lines of these types begin."""
    return tuple(b'{"type":"%s"' % name.encode() for name in types)


def time_of(line: bytes) -> float:
    """Raises ValueError for a line without a time."""
    return float(line.rpartition(b',"time":')[2].rstrip(b"}\n"))


# Reading


def event_of(record: object) -> ev.Stored:
    """Raises UnknownType, or ValueError for what is no event. Fields that a later release added are passed over."""
    try:
        return _read_event(record)
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError(f"not an event: {error}") from error


def _read_event(record: Any) -> ev.Stored:
    if record["type"] not in _TYPES:
        raise UnknownType
    event: ev.Stored = _reader(_TYPES[record["type"]])(record)
    return event


def _read_part(record: Any) -> object:
    if record["type"] not in _PARTS:
        raise ValueError(f"no part is a {record['type']}")
    return _reader(_PARTS[record["type"]])(record)


@cache
def _reader(kind: Any) -> _Read:
    """A function that makes a value of this type from JSON, and raises TypeError if it is of another."""
    if kind is ev.Stored:
        return _read_event
    if kind == ev.Part:
        return _read_part
    if kind is Version:
        return lambda value: Version(_reader(str)(value))
    if get_origin(kind) is tuple:
        read_item = _reader(get_args(kind)[0])
        return lambda items: tuple(map(read_item, _reader(list)(items)))
    if is_dataclass(kind) or hasattr(kind, "_fields"):
        return _fields_reader(kind)
    return _plain_reader(kind)


def _fields_reader(kind: Any) -> _Read:
    hints = {name: field.hint for name, field in _fields(kind).items()}
    readers = {name: _reader(hint) for name, hint in hints.items()}

    def read(record: ev.Json) -> object:
        values = {}
        for name, value in record.items():
            if name in hints:
                values[name] = value if type(value) is hints[name] else readers[name](value)
        return kind(**values)

    return read


def _plain_reader(kind: Any) -> _Read:
    allowed_types = _json_types(kind)
    choices = get_args(kind) if get_origin(kind) is Literal else None

    def read(value: object) -> object:
        if type(value) not in allowed_types or (choices and value not in choices):
            raise TypeError(f"{json.dumps(value)[:40]} is out of place")
        return value

    return read


def _json_types(kind: Any) -> set[type]:
    origin = get_origin(kind)
    if origin in (UnionType, Union):
        return {json_type for member in get_args(kind) for json_type in _json_types(member)}
    if origin is Literal:
        return {str}
    if kind is float:
        return {int, float}
    return {origin or kind or NoneType}
