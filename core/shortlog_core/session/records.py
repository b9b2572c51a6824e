"""An event as one line of JSON. docs/sessions.md describes the format, and names here must never change."""

import json
from collections.abc import Callable
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from shortlog_core import events as ev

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
    "watched": ev.Watched,
    "undone": ev.Undone,
    "notice": ev.Notice,
    "turn_ended": ev.TurnEnded,
    "receipt": ev.Receipt,
    "nested": ev.Nested,
}
_PARTS: dict[str, type] = {"text": ev.Text, "reasoning": ev.Reasoning, "call": ev.ToolCall}
_NAMES = {kind: name for table in (_TYPES, _PARTS) for name, kind in table.items()}
_Read = Callable[[Any], Any]


class UnknownType(Exception):
    """A later release wrote this record."""


@cache
def _fields(kind: Any) -> dict[str, tuple[Any, object]]:
    """Each field's type and default, with `time` last."""
    if is_dataclass(kind):
        return {each.name: (each.type, each.default) for each in sorted(fields(kind), key=lambda f: f.name == "time")}
    return {name: (hint, kind._field_defaults.get(name, MISSING)) for name, hint in kind.__annotations__.items()}


def encode(event: ev.Stored) -> bytes:
    # backslashreplace writes a lone surrogate as the escape that JSON uses for it.
    return (
        json.dumps(_plain(event), ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace") + b"\n"
    )


def _plain(value: Any) -> object:
    kind: Any = type(value)
    if kind is tuple:
        return [_plain(item) for item in value]
    if kind not in _NAMES and not isinstance(value, tuple):
        return value
    record: ev.Json = {"type": _NAMES[kind]} if kind in _NAMES else {}
    for name, (_, default) in _fields(kind).items():
        if (item := getattr(value, name)) != default:
            record[name] = _plain(item)
    return record


def event_of(record: object) -> ev.Stored:
    """Raises UnknownType, or ValueError for what is no event. Fields that a later release added are passed over."""
    try:
        event: ev.Stored = _tagged(_TYPES, record)
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError(f"not an event: {error}") from error
    return event


def _tagged(table: dict[str, type], record: Any) -> Any:
    if record["type"] not in table:
        raise UnknownType if table is _TYPES else ValueError(f"no part is a {record['type']}")
    return _reader(table[record["type"]])(record)


@cache
def _reader(kind: Any) -> _Read:
    """A function that makes a value of this type from JSON, and raises TypeError if it is of another."""
    if kind in (ev.Stored, ev.Part):
        return lambda record: _tagged(_TYPES if kind is ev.Stored else _PARTS, record)
    if get_origin(kind) is tuple:
        item, listed = _reader(get_args(kind)[0]), _reader(list)
        return lambda items: tuple(map(item, listed(items)))
    if is_dataclass(kind) or hasattr(kind, "_fields"):
        hints = {name: hint for name, (hint, _) in _fields(kind).items()}
        readers = {name: _reader(hint) for name, hint in hints.items()}
        make: Any = kind
        return lambda record: make(
            **{
                key: value if type(value) is hints[key] else readers[key](value)
                for key, value in record.items()
                if key in hints
            }
        )
    allowed = _json_types(kind)
    choices = get_args(kind) if get_origin(kind) is Literal else None

    def checked(value: object) -> object:
        if type(value) not in allowed or (choices and value not in choices):
            raise TypeError(f"{json.dumps(value)[:40]} is out of place")
        return value

    return checked


def _json_types(kind: Any) -> set[type]:
    if get_origin(kind) in (UnionType, Union):
        return {each for member in get_args(kind) for each in _json_types(member)}
    if get_origin(kind) is Literal:
        return {str}
    return {int, float} if kind is float else {get_origin(kind) or kind or NoneType}
