"""The session file's format: one event a line. docs/sessions.md describes it, and names here must never change."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from shortlog_core import events as ev
from shortlog_core.errors import UserError

FORMAT = 1
_TYPES: dict[str, Any] = {
    "session": ev.SessionStarted,
    "user": ev.UserMessage,
    "user_command": ev.UserCommand,
    "text": ev.TextDelta,
    "retry": ev.Retrying,
    "assistant": ev.AssistantMessage,
    "tool_result": ev.ToolResult,
    "batch_ended": ev.BatchEnded,
    "label": ev.Label,
    "request": ev.RequestEnded,
    "compacted": ev.Compacted,
    "undone": ev.Undone,
    "notice": ev.Notice,
    "turn_ended": ev.TurnEnded,
}
_NAMES = {kind: name for name, kind in _TYPES.items()}
_LISTS: dict[str, Any] = {"attachments": ev.Attachment, "calls": ev.ToolCall, "changes": ev.FileChange}
_TEXT_PREFIX = b'{"type":"text",'


def encode(event: ev.Stored) -> bytes:
    record = {"type": _NAMES[type(event)], **_fields(event)}
    # backslashreplace writes a lone surrogate as the escape that JSON uses for it.
    return json.dumps(record, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace") + b"\n"


def _fields(value: Any) -> ev.Json:
    if isinstance(value, ev.ToolCall):
        extra = {"extra": value.extra} if value.extra else {}
        return {"id": value.id, "name": value.name, "arguments": value.arguments, **extra}
    fields, defaults = {}, value._field_defaults
    for name, item in value._asdict().items():
        if name not in defaults or item != defaults[name]:
            fields[name] = [*map(_fields, item)] if name in _LISTS else _fields(item) if name == "usage" else item
    return fields


def decode(line: bytes) -> ev.Stored:
    """Raises ValueError for a line that is not an event."""
    try:
        record = json.loads(line)
        kind = _TYPES[record.pop("type")]
        for name in record.keys() & _LISTS.keys():
            record[name] = tuple(_LISTS[name](**item) for item in record[name])
        if "usage" in record:
            record["usage"] = ev.Usage(**record["usage"])
        if "call_ids" in record:
            record["call_ids"] = tuple(record["call_ids"])
        event: ev.Stored = kind(**record)
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError(f"not an event: {error}") from error
    return event


def read_events(lines: Iterable[bytes], name: str) -> Iterator[ev.Stored]:
    """A last line with no newline was cut by a crash before it was shown, and is passed over."""
    streamed: list[tuple[int, bytes]] = []
    for number, line in enumerate(lines, 1):
        if not line.endswith(b"\n"):
            break
        if number == 1:
            _check_format(line, name)
        if line.startswith(_TEXT_PREFIX):
            streamed.append((number, line))  # decoded only if no message came to repeat them
        elif line.strip():
            event = _decode_at(number, line, name)
            if isinstance(event, ev.AssistantMessage | ev.Retrying):
                streamed.clear()
            yield event
    yield from (_decode_at(number, line, name) for number, line in streamed)


def _decode_at(number: int, line: bytes, name: str) -> ev.Stored:
    try:
        return decode(line)
    except ValueError as error:
        raise UserError(f"{name}, line {number} is damaged ({error}). The file was left as it is.") from error


def _check_format(line: bytes, name: str) -> None:
    try:
        version = int(json.loads(line)["format"])
    except (KeyError, TypeError, ValueError) as error:
        raise UserError(f"{name} is not a shortlog session: its first line gives no format.") from error
    if version > FORMAT:
        raise UserError(f"{name} is in format {version}, and this shortlog reads up to {FORMAT}. Upgrade to open it.")


def glance(lines: Iterable[bytes]) -> tuple[str, str]:
    """A session's first message and last label, without decoding the rest. Opening it reports any damage."""
    message = label = b""
    for line in lines:
        if not message and line.startswith((b'{"type":"user",', b'{"type":"user_command",')):
            message = line
        elif line.startswith(b'{"type":"label",') and b'"text":' in line and line.endswith(b"\n"):
            label = line
    try:
        said, labelled = (json.loads(line or "{}") for line in (message, label))
    except ValueError:
        return "(damaged)", ""
    return said.get("typed") or said.get("text") or "!" + said.get("command", ""), labelled.get("text", "")
