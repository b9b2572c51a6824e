"""Parsing a streamed reply from OpenAI's Responses API."""

from collections.abc import Iterator

from shortlog_core.events import Json, Part, Reasoning, Text, ToolCall, Usage
from shortlog_core.models.errors import error_from
from shortlog_core.models.model import Model
from shortlog_core.models.reply import CALLING, THINKING, WRITING, Reply, reported_cost
from shortlog_core.models.request import Request
from shortlog_core.models.wires.responses import NAME

# The kind of item that each sort of delta adds to.
_KIND_BY_DELTA = {
    "output_text": "message",
    "refusal": "message",
    "reasoning_summary_text": "reasoning",
    "reasoning_text": "reasoning",
    "function_call_arguments": "function_call",
}
_STATUS_BY_KIND = {"message": WRITING, "reasoning": THINKING, "function_call": CALLING}
_ENDINGS = ("completed", "incomplete", "failed")


class _Item:
    """An item of the output that may still be arriving."""

    def __init__(self, fields: Json) -> None:
        self.fields = fields
        self.pieces: list[str] = []

    @property
    def kind(self) -> str:
        return str(self.fields["type"])

    @property
    def text(self) -> str:
        """The item's text, or a call's arguments. Until the item is finished, this is the deltas received so far."""
        parts = self.fields.get("summary") or self.fields.get("content") or ()
        gap = "\n\n" if self.kind == "reasoning" else ""
        finished = gap.join(part.get("text") or part.get("refusal") or "" for part in parts)
        return self.fields.get("arguments") or finished or "".join(self.pieces)


class ResponsesReply(Reply):
    wire = NAME

    def __init__(self, model: Model, asked: Request) -> None:
        super().__init__(model, asked)
        self._items: list[_Item] = []
        # Keyed by (kind, index or id). An item is entered under every index and id that it has been seen with.
        self._by_key: dict[tuple[str, object], _Item] = {}

    def _take(self, event: Json) -> str:
        # A type is like "response.output_text.delta", or "response.completed" for the reply as a whole.
        subject, _, stage = str(event.get("type")).removeprefix("response.").rpartition(".")
        if subject == "output_item":
            return self._take_item(event["item"], event.get("output_index"), is_new=stage == "added")
        if subject in _KIND_BY_DELTA and stage == "delta":
            return self._take_delta(_KIND_BY_DELTA[subject], event)
        begins_summary_part = subject == "reasoning_summary_part" and stage == "added"
        if begins_summary_part and event.get("summary_index"):  # every part after the first, whose index is 0
            self._items[-1].pieces.append("\n\n")
            return ""
        if stage == "error" or event.get("error"):
            raise error_from(status=None, body=event)
        if not subject and stage in _ENDINGS:
            return self._end(event["response"], failed=stage == "failed")
        return ""

    def _take_item(self, fields: Json, index: int | None, is_new: bool) -> str:
        """Handles an item's "added" or "done" event. Returns a message's text if no delta has delivered it already."""
        item = self._find_or_add_item(fields, index, is_new)
        item.fields = fields
        was_streamed = bool(item.pieces)
        if item.kind != "message" or was_streamed:
            return ""
        unstreamed = item.text
        if unstreamed:
            item.pieces.append(unstreamed)
        return unstreamed

    def _take_delta(self, kind: str, event: Json) -> str:
        item = self._find_or_add_item(
            {"type": kind, "id": event.get("item_id")}, event.get("output_index"), is_new=False
        )
        item.pieces.append(event["delta"])
        if kind != "message":
            return ""
        return str(event["delta"])

    def _find_or_add_item(self, fields: Json, index: int | None, is_new: bool) -> _Item:
        """The item that an event is about. This also sets `doing`, the status line's text, from the item's kind.

        Some servers give no index, and some change an item's id from one event to the next.
        """
        kind = fields["type"]
        index_or_id = index
        if index_or_id is None:
            index_or_id = fields.get("call_id") or fields.get("id")
        item = self._by_key.get((kind, index_or_id))
        id_may_have_changed = not is_new and index is None and "call_id" not in fields
        if item is None and id_may_have_changed:
            item = self._last_of(kind)
        if item is None:
            item = _Item(fields)
            self._items.append(item)
        self._by_key[kind, index_or_id] = item
        self._by_key[kind, fields.get("id")] = item
        self.doing = _STATUS_BY_KIND.get(kind, self.doing)
        return item

    def _last_of(self, kind: str) -> _Item | None:
        for item in reversed(self._items):
            if item.kind == kind:
                return item
        return None

    def _end(self, response: Json, failed: bool) -> str:
        """Handles the final event. Returns the reply's text if none of it was streamed, or else ""."""
        self.usage = _usage(response.get("usage") or {})
        if failed:
            raise error_from(status=None, body=response.get("error") or "the reply failed")
        self.finish = _finish(response)
        if self._items:
            return ""
        text = ""  # nothing has streamed, so the whole output is here
        for index, fields in enumerate(response.get("output") or ()):
            text += self._take_item(fields, index, is_new=True)
        return text

    def _parts(self) -> Iterator[Part]:
        for item in self._items:
            fields = item.fields
            provider_fields = {key: fields[key] for key in ("id", "phase") if fields.get(key)}
            if item.kind == "reasoning":
                to_send_back = {key: value for key, value in fields.items() if value and key != "status"}
                # The item is sent back in later requests, where the API requires a "summary" key.
                yield Reasoning(text=item.text, opaque={"summary": [], **to_send_back})
            elif item.kind == "message" and item.text:
                yield Text(text=item.text, opaque=provider_fields or None)
            elif item.kind == "function_call":
                call_id = str(fields.get("call_id") or "")
                name = str(fields.get("name") or "")
                yield ToolCall(id=call_id, name=name, arguments=item.text, opaque=provider_fields or None)


def _finish(response: Json) -> str:
    details = response.get("incomplete_details") or {}
    reason = details.get("reason")
    if not reason:
        return "stop"
    if reason == "content_filter":
        return "content_filter"
    return "length"  # any other reason for an incomplete reply, usually "max_output_tokens"


def _usage(usage: Json) -> Usage:
    details = usage.get("input_tokens_details") or {}
    return Usage(
        input=int(usage.get("input_tokens") or 0),
        output=int(usage.get("output_tokens") or 0),
        cached=int(details.get("cached_tokens") or 0),
        cache_written=int(details.get("cache_write_tokens") or 0),
        cost=reported_cost(usage),
    )
