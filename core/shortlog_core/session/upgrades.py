"""Old records in today's form: one function for each format, which gives the next."""

from shortlog_core.values import Json


def _from_1(record: Json) -> Json:
    if record["type"] == "assistant" and "parts" not in record:
        from shortlog_core.models.wires import chat, chat_reply

        thoughts = chat_reply.reasoning_parts(record.get("echo") or {})
        parts: list[Json] = [{"type": "reasoning", "text": each.text, "opaque": each.opaque} for each in thoughts]
        parts += [{"type": "text", "text": record["text"]}] if record["text"] else []
        parts += [{**call, "type": "call", "opaque": call.get("extra")} for call in record.get("calls", ())]
        return {**record, "parts": parts, "wire": chat.NAME}
    return record


_UPGRADES = {1: _from_1}


def upgraded(record: Json, written_in: int) -> Json:
    while written_in in _UPGRADES:
        record, written_in = _UPGRADES[written_in](record), written_in + 1
    return record
