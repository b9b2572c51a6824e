"""Upgrading the records of old session files. Each function converts a record from one format version to the next."""

from shortlog_core.values import Json


def _from_1(record: Json) -> Json:
    """In format 1, a reply had `text`, `calls` and `echo` (the provider's reasoning) instead of `parts`."""
    is_old_reply = record["type"] == "assistant" and "parts" not in record
    if not is_old_reply:
        return record
    from shortlog_core.models.wires import chat, chat_reply

    parts: list[Json] = []
    for thought in chat_reply.reasoning_parts(record.get("echo") or {}):
        parts.append({"type": "reasoning", "text": thought.text, "opaque": thought.opaque})
    if record["text"]:
        parts.append({"type": "text", "text": record["text"]})
    for call in record.get("calls", ()):
        parts.append({**call, "type": "call", "opaque": call.get("extra")})
    return {**record, "parts": parts, "wire": chat.NAME}


_UPGRADES = {1: _from_1}  # by the format that each function converts from


def upgraded(record: Json, written_in: int) -> Json:
    """The record in the current format. `written_in` is the number of the format that it was saved in."""
    while written_in in _UPGRADES:
        record = _UPGRADES[written_in](record)
        written_in += 1
    return record
