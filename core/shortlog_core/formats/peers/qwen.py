"""Qwen Code: a row for each reply, and one for each result."""

from shortlog_core import events as ev
from shortlog_core.formats.peers.gemini import take_result
from shortlog_core.formats.peers.reader import Reader, text_of


class Qwen(Reader):
    agent = "qwen"

    @staticmethod
    def knows(record: ev.Json) -> bool:
        return isinstance(message := record.get("message"), dict) and "parts" in message

    def read(self, record: ev.Json) -> None:
        if not self.knows(record) or record.get("isSidechain"):
            return
        self.start(record.get("cwd"))
        parts = [part for part in record["message"]["parts"] if not part.get("thought")]
        if record.get("type") == "user":
            self.user(text_of(parts))
        elif record.get("type") == "assistant":
            reply = self.reply(object())
            reply.text = text_of(parts)
            for call in (part["functionCall"] for part in parts if "functionCall" in part):
                self.call(reply, call.get("id", ""), call["name"], call.get("args", {}))
        elif record.get("type") == "tool_result":
            said = record.get("toolCallResult") or {}
            for part in (each for each in parts if "functionResponse" in each):
                their_id = part["functionResponse"].get("id") or said.get("callId", "")
                take_result(self, their_id, [part], said.get("status"), said.get("resultDisplay"))
