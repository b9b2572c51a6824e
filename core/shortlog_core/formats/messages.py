"""The JSON messages of `-o json`, `-o stream-json` and the Python API. docs/scripting.md describes them."""

from shortlog_core import events as ev
from shortlog_core.events import Json
from shortlog_core.formats.receipt import receipt_json
from shortlog_core.session.usage import Stats, total

# From a turn's outcome to the `subtype` of its `result` message.
_SUBTYPES: dict[ev.TurnOutcome, str] = {
    "done": "success",
    "max_turns": "error_max_turns",
    "max_budget": "error_max_budget_usd",
}


class TurnReport:
    """Converts one turn's events to JSON messages, and collects what the final `result` message needs."""

    def __init__(self) -> None:
        self.ending = ev.TurnEnded(outcome="interrupted")  # the default, if no TurnEnded event arrives
        self.answer = ""
        self.receipt: ev.Receipt | None = None
        self.earlier_standing: tuple[ev.Standing, ...] = ()  # reported if the turn has no receipt
        self._replies = 0
        self._stats = Stats()
        self._running: dict[tuple[str | None, str], ev.ToolCall] = {}  # keyed by (parent call's id, call's id)
        self._denials: list[Json] = []

    def message(self, event: ev.Event, parent: str | None = None) -> Json | None:
        """Records an event, and returns its JSON message, or None if it has none.

        For an event from a subagent, `parent` is the id of the call that started the subagent.
        """
        if parent is None:
            self._apply(event)
        match event:
            case ev.Nested():  # wraps a subagent's event
                return self.message(event.event, parent=event.parent_id)
            case ev.AssistantMessage():
                for call in event.calls:
                    self._running[parent, call.id] = call
                return _assistant_message(event, parent)
            case ev.ToolResult():
                call = self._running.pop((parent, event.call_id))
                if event.status == "refused":
                    self._denials.append({"tool_name": call.name, "tool_use_id": call.id, "tool_input": call.args})
                return _result_message(event, parent)
            case ev.Label() if event.text:
                return _label_message(event)
            case ev.Receipt():
                self.receipt = event
        return None

    def _apply(self, event: ev.Event) -> None:
        """Records an event of the main agent, rather than of a subagent."""
        self._stats.apply(event)
        if isinstance(event, ev.AssistantMessage):
            self.answer = event.text
            self._replies += 1
        elif isinstance(event, ev.TurnEnded):
            self.ending = event

    def result(self, seconds: float) -> Json:
        """The turn's last message."""
        usage = ev.Usage()
        by_purpose = {}
        for purpose, account in self._stats.accounts.items():  # a purpose is "main", "compaction" and so on
            usage = total(usage, account.usage)
            by_purpose[purpose] = {"requests": account.requests, **_tokens(account.usage)}
        failed = self.ending.outcome != "done"
        error = self.ending.error or "Interrupted."
        result: Json = {
            "type": "result",
            "subtype": _SUBTYPES.get(self.ending.outcome, "error_during_execution"),
            "is_error": failed,
            "result": error if failed else self.answer,
            "num_turns": self._replies,
            "duration_ms": round(seconds * 1000),
            "duration_api_ms": round(self._stats.seconds * 1000),
            "total_cost_usd": usage.cost,
            "usage": {**_tokens(usage), "by_purpose": by_purpose},
            "permission_denials": self._denials,
            "receipt": receipt_json(self.receipt or ev.Receipt(standing=self.earlier_standing)),
        }
        if usage.cost is None:  # the price is unknown
            del result["total_cost_usd"]
        return result


def _assistant_message(reply: ev.AssistantMessage, parent: str | None) -> Json:
    content: list[Json] = []
    if reply.text:
        content.append({"type": "text", "text": reply.text})
    for call in reply.calls:
        content.append({"type": "tool_use", "id": call.id, "name": call.name, "input": call.args})
    message = {"role": "assistant", "content": content, "model": reply.model}
    return {"type": "assistant", "message": message, "parent_tool_use_id": parent}


def _result_message(result: ev.ToolResult, parent: str | None) -> Json:
    block = {
        "type": "tool_result",
        "tool_use_id": result.call_id,
        "content": result.output,
        "is_error": result.status != "ok",
    }
    return {"type": "user", "message": {"role": "user", "content": [block]}, "parent_tool_use_id": parent}


def _label_message(label: ev.Label) -> Json:
    return {
        "type": "tool_use_summary",
        "summary": label.text,
        # The same ids in both spellings, for clients that expect either.
        "precedingToolUseIds": list(label.call_ids),
        "preceding_tool_use_ids": list(label.call_ids),
    }


def _tokens(usage: ev.Usage) -> Json:
    return {"input_tokens": usage.input, "output_tokens": usage.output, "cache_read_input_tokens": usage.cached}
