"""The objects that `-o json`, `-o stream-json` and the Python API give. docs/scripting.md describes them."""

from shortlog_core import events as ev
from shortlog_core.checks.receipt import as_json
from shortlog_core.events import Json
from shortlog_core.session.usage import Stats, total

_SUBTYPES: dict[ev.TurnOutcome, str] = {
    "done": "success",
    "max_turns": "error_max_turns",
    "max_budget": "error_max_budget_usd",
}


class TurnReport:
    """Folds one turn's events into messages, and at last into its result."""

    def __init__(self) -> None:
        self.ending = ev.TurnEnded(outcome="interrupted")
        self.answer = ""
        self.receipt = ev.Receipt()
        self._replies = 0
        self._stats = Stats()
        self._calls: dict[tuple[str | None, str], ev.ToolCall] = {}
        self._denials: list[Json] = []

    def message(self, event: ev.Event, parent: str | None = None) -> Json | None:
        if parent is None:
            self._stats.apply(event)
        match event:
            case ev.Nested():
                return self.message(event.event, event.parent_id)
            case ev.AssistantMessage():
                if parent is None:
                    self.answer, self._replies = event.text, self._replies + 1
                self._calls |= {(parent, call.id): call for call in event.calls}
                text = [{"type": "text", "text": event.text}] if event.text else []
                uses = [{"type": "tool_use", "id": c.id, "name": c.name, "input": c.args} for c in event.calls]
                return _spoken("assistant", [*text, *uses], parent, model=event.model)
            case ev.ToolResult():
                call = self._calls.pop((parent, event.call_id))
                if event.status == "refused":
                    self._denials.append({"tool_name": call.name, "tool_use_id": call.id, "tool_input": call.args})
                result = {"tool_use_id": call.id, "content": event.output, "is_error": event.status != "ok"}
                return _spoken("user", [{"type": "tool_result", **result}], parent)
            case ev.Label() if event.text:
                ids = {key: [*event.call_ids] for key in ("precedingToolUseIds", "preceding_tool_use_ids")}
                return {"type": "tool_use_summary", "summary": event.text, **ids}
            case ev.Receipt():
                self.receipt = event
            case ev.TurnEnded() if parent is None:
                self.ending = event
        return None

    def result(self, seconds: float) -> Json:
        usage = ev.Usage()
        for account in self._stats.accounts.values():
            usage = total(usage, account.usage)
        by_purpose = {name: {"requests": a.requests, **_tokens(a.usage)} for name, a in self._stats.accounts.items()}
        failed = self.ending.outcome != "done"
        return {
            "type": "result",
            "subtype": _SUBTYPES.get(self.ending.outcome, "error_during_execution"),
            "is_error": failed,
            "result": (self.ending.error or "Interrupted.") if failed else self.answer,
            "num_turns": self._replies,
            "duration_ms": round(seconds * 1000),
            "duration_api_ms": round(self._stats.seconds * 1000),
            **({} if usage.cost is None else {"total_cost_usd": usage.cost}),
            "usage": {**_tokens(usage), "by_purpose": by_purpose},
            "permission_denials": self._denials,
            "receipt": as_json(self.receipt),
        }


def _spoken(role: str, content: list[Json], parent: str | None, **more: str) -> Json:
    return {"type": role, "message": {"role": role, "content": content, **more}, "parent_tool_use_id": parent}


def _tokens(usage: ev.Usage) -> Json:
    return {"input_tokens": usage.input, "output_tokens": usage.output, "cache_read_input_tokens": usage.cached}
