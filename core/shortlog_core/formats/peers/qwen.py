"""Reading Qwen Code's session files. Each reply is one record, and each tool result is another."""

from itertools import pairwise

from shortlog_core import events as ev
from shortlog_core.formats.peers.content import text_of
from shortlog_core.formats.peers.gemini_results import read_result
from shortlog_core.formats.peers.reader import Reader

_REPLY_TO_SUMMARY = "Got it. Thanks for the additional context!"  # Qwen Code writes this in the model's name


class Qwen(Reader):
    _summary = ""  # the latest summary

    @staticmethod
    def knows(record: ev.Json) -> bool:
        message = record.get("message")
        return isinstance(message, dict) and "parts" in message

    def read(self, record: ev.Json) -> None:
        if record.get("isSidechain"):  # from a subagent
            return
        if record.get("subtype") == "chat_compression":
            self._read_compression(record["systemPayload"].get("compressedHistory") or [])
        if not self.knows(record):
            return
        self.set_root(record.get("cwd"))
        parts = [part for part in record["message"]["parts"] if not part.get("thought")]
        match record.get("type"):
            case "user":
                self._read_user_message(record, parts)
            case "assistant":
                self._read_reply(parts)
            case "tool_result":
                self._read_results(parts, record.get("toolCallResult") or {})

    def _read_user_message(self, record: ev.Json, parts: list[ev.Json]) -> None:
        if record.get("subtype") != "mid_turn_user_message":
            self.add_user_message(text_of(parts))
            return
        as_typed = record.get("systemPayload", {}).get("displayText")
        self.add_user_message(as_typed or text_of(parts), mid_turn=True)

    def _read_compression(self, history: list[ev.Json]) -> None:
        """Reads the history that the model has after a compression. One that only drops outputs has no new summary."""
        texts = [text_of(message.get("parts")) for message in history]
        summary = next((text for text, reply in pairwise(texts) if reply.startswith(_REPLY_TO_SUMMARY)), "")
        if summary and summary != self._summary:
            self._summary = summary
            self.add_summary(summary)

    def _read_reply(self, parts: list[ev.Json]) -> None:
        reply = self.new_reply()
        reply.text = text_of(parts)
        for part in parts:
            if "functionCall" in part:
                call = part["functionCall"]
                self.add_call(reply, call.get("id", ""), call["name"], call.get("args", {}))

    def _read_results(self, parts: list[ev.Json], report: ev.Json) -> None:
        for part in parts:
            if "functionResponse" in part:
                their_id = part["functionResponse"].get("id") or report.get("callId", "")
                read_result(self, their_id, parts=[part], report=report)
