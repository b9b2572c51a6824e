"""Finding a text in the parts of a batch: its calls, their results, and the work of its subagents."""

from collections.abc import Iterable, Iterator

from shortlog_core import events as ev
from shortlog_core.session.batch import Batch
from shortlog_core.text import excerpt
from shortlog_core.tools.error_wording import without_tags


class Mentions:
    """Each method that finds the text gives the words around it. It gives "" if there is none, or nothing is wanted."""

    def __init__(self, wanted: str) -> None:
        self._wanted = wanted
        self._in_subagents: dict[str, str] = {}  # by the id of the main agent's call that delegated the work
        self._delegated_by: dict[str, str] = {}  # that id, for each call of a subagent

    def in_text(self, text: str) -> str:
        return excerpt(text, self._wanted) if self._wanted else ""

    def in_batch(self, batch: Batch) -> str:
        if not self._wanted:
            return ""
        for step in batch.steps:
            found = self._in_parts([step.call, step.result]) or self._in_subagents.get(step.call.id)
            if found:
                return found
        return ""

    def search_subagent(self, nested: ev.Nested) -> str:
        """Keeps a subagent's first mention for `in_batch`. Returns the id of the main agent's call if this is it."""
        if not self._wanted:
            return ""
        call_id = self._delegated_by.get(nested.parent_id, nested.parent_id)  # a subagent may have its own
        calls = nested.event.calls if isinstance(nested.event, ev.AssistantMessage) else ()
        for call in calls:
            self._delegated_by[call.id] = call_id
        found = self._in_parts([*calls, nested.event])
        if not found or call_id in self._in_subagents:
            return ""
        self._in_subagents[call_id] = found
        return call_id

    def _in_parts(self, parts: Iterable[object]) -> str:
        excerpts = (self.in_text(text) for part in parts for text in _texts_of(part))
        return next(filter(None, excerpts), "")


def _texts_of(part: object) -> Iterator[str]:
    match part:
        case ev.ToolCall():
            yield from map(str, part.args.values())
        case ev.ToolResult():
            yield without_tags(part.output)
            yield from (change.path for change in part.changes)
        case ev.JobEnded():
            yield part.tail
