"""Converting another agent's session into a shortlog session, so that it can be resumed."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from shortlog_core import events as ev
from shortlog_core.tools.calls.registry import spec_for, use_of

# Every provider accepts a tool name of up to 64 ASCII letters, digits, "_" and "-".
_NOT_IN_A_NAME = re.compile(r"[^\w-]", re.ASCII)
_LONGEST_NAME = 64


def as_ours(events: Iterable[ev.Stored]) -> Iterator[ev.Stored]:
    """The events with shortlog's tool names, and with call ids that every provider accepts.

    Subagents' calls are dropped. The result of the call that started one becomes unwatched instead, so that no check
    from before it seems to still hold.
    """
    new_ids: dict[str, str] = {}
    delegating: set[str] = set()  # the ids of the calls that started a subagent
    for event in events:
        match event:
            case ev.AssistantMessage():
                for index, call in enumerate(event.calls):
                    new_ids[call.id] = f"call_{event.batch}_{index}"
                delegating.update(call.id for call in event.calls if spec_for(call).kind == "delegate")
                calls = [_renamed(call, new_ids[call.id]) for call in event.calls]
                yield replace(ev.AssistantMessage.of(event.text, calls, event.batch), time=event.time)
            case ev.ToolResult():
                unwatched = event.unwatched or event.call_id in delegating
                yield replace(event, call_id=new_ids[event.call_id], unwatched=unwatched)
            case ev.Changed():
                yield replace(event, call_id=new_ids.get(event.call_id, ""))
            case ev.Nested() | ev.Writing():
                pass
            case ev.JobStarted():
                yield replace(event, call_id=new_ids[event.call_id])
            case ev.Label():
                calls_are_known = all(call_id in new_ids for call_id in event.call_ids)
                if calls_are_known:
                    yield replace(event, call_ids=tuple(new_ids[call_id] for call_id in event.call_ids))
            case ev.SessionStarted():
                pass  # the new session has its own SessionStarted
            case _:
                yield event


def _renamed(call: ev.ToolCall, new_id: str) -> ev.ToolCall:
    use = use_of(call)
    name = _NOT_IN_A_NAME.sub("_", use.spec.name)[:_LONGEST_NAME]
    return ev.ToolCall(id=new_id, name=name or "tool", arguments=json.dumps(use.args, ensure_ascii=False))
