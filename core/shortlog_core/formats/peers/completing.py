"""Another agent's events with whole files in place of its diffs, so that its changes can be undone as ours are."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from shortlog_core import events as ev
from shortlog_core.changes.steps import LoggedStep


def with_changes_of(
    events: Sequence[ev.Stored], recorded: Sequence[LoggedStep], whole: Sequence[LoggedStep]
) -> Iterator[ev.Stored]:
    """`recorded` are the steps of the events, and `whole` are the same steps with the changes to put in."""
    better = {
        (step.record.call_id, old): new
        for step, whole_step in zip(recorded, whole, strict=True)
        for old, new in zip(step.changes, whole_step.changes, strict=True)
    }
    delegated: defaultdict[str, list[ev.FileChange]] = defaultdict(list)  # a call repeats its subagent's changes

    def completed(result: ev.ToolResult) -> ev.ToolResult:
        own = (better.get((result.call_id, change), change) for change in result.changes)
        return replace(result, changes=tuple(delegated.pop(result.call_id, []) or own))

    for event in events:
        match event:
            case ev.Nested(event=ev.ToolResult() as result):
                result = completed(result)
                delegated[event.parent_id] += result.changes
                yield replace(event, event=result)
            case ev.ToolResult():
                yield completed(event)
            case _:
                yield event
