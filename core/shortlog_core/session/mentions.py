"""Finding a text in the parts of a batch: its calls, their results, and the work of its subagents."""

from collections.abc import Iterable, Iterator

from shortlog_core import events as ev
from shortlog_core.session.batch import Batch
from shortlog_core.text import excerpt
from shortlog_core.tools.error_wording import without_tags

BETWEEN_TEXTS = "\0" * 4  # a command's argument cannot have a NUL, so no match spans two texts


class Mentions:
    """Each method that finds the text gives the words around it. It gives "" if there is none, or nothing is wanted."""

    def __init__(self, wanted: str) -> None:
        self.is_search = bool(wanted)
        self._wanted = wanted
        self._in_subagents: dict[str, str] = {}  # by the id of the main agent's call that delegated the work
        self._delegated_by: dict[str, str] = {}  # that id, for each call of a subagent

    def in_text(self, text: str) -> str:
        return excerpt(text, self._wanted) if self._wanted else ""

    def in_answers(self, so_far: str, answer: str) -> str:
        """For a turn with several answers. `so_far` is what this method gave for the earlier ones."""
        return so_far or self.in_text(answer)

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
        call_id, parts = self._delegated_parts(nested)
        found = self._in_parts(parts)
        if not found or call_id in self._in_subagents:
            return ""
        self._in_subagents[call_id] = found
        return call_id

    def _delegated_parts(self, nested: ev.Nested) -> tuple[str, list[object]]:
        """The id of the main agent's call that the event counts for, and the event's parts."""
        call_id = self._delegated_by.get(nested.parent_id, nested.parent_id)  # a subagent may have its own
        calls = nested.event.calls if isinstance(nested.event, ev.AssistantMessage) else ()
        for call in calls:
            self._delegated_by[call.id] = call_id
        return call_id, [*calls, nested.event]

    def _in_parts(self, parts: Iterable[object]) -> str:
        excerpts = (self.in_text(text) for part in parts for text in _texts_of(part))
        return next(filter(None, excerpts), "")


class EveryText(Mentions):
    """In place of an excerpt, each method gives all that a search would look through, to be searched later."""

    def __init__(self) -> None:
        super().__init__(wanted="")
        self.is_search = True
        self._of_subagents: dict[str, list[str]] = {}

    def in_text(self, text: str) -> str:
        return text

    def in_answers(self, so_far: str, answer: str) -> str:
        return BETWEEN_TEXTS.join(filter(None, (so_far, answer)))

    def in_batch(self, batch: Batch) -> str:
        texts: list[str] = []
        for step in batch.steps:
            texts += _texts_of(step.call)
            texts += _texts_of(step.result)
            texts += self._of_subagents.get(step.call.id, ())
        return BETWEEN_TEXTS.join(texts) or BETWEEN_TEXTS

    def search_subagent(self, nested: ev.Nested) -> str:
        call_id, parts = self._delegated_parts(nested)
        texts = [text for part in parts for text in _texts_of(part)]
        self._of_subagents.setdefault(call_id, []).extend(texts)
        return call_id if texts else ""


def _texts_of(part: object) -> Iterator[str]:
    match part:
        case ev.ToolCall():
            yield from map(str, part.args.values())
        case ev.ToolResult():
            yield without_tags(part.output)
            yield from (change.path for change in part.changes)
        case ev.JobEnded():
            yield part.tail
