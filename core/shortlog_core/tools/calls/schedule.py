"""Deciding whether the calls of a model's reply may run, and which of them run in parallel."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from shortlog_core import limits
from shortlog_core.errors import ToolError
from shortlog_core.events import ToolCall
from shortlog_core.tools.calls.registry import use_of
from shortlog_core.tools.spec import Spec


def why_none_runs(calls: Sequence[ToolCall], cut_off: bool) -> str:
    """What the model is told if the whole batch is refused, or "" if it may run.

    `cut_off` is whether the reply hit the output token limit.
    """
    if cut_off:
        return "Your reply hit the output limit, so its calls may be incomplete and none ran. Send less at a time."
    if len(calls) > limits.CALLS_IN_BATCH:
        return f"A reply may hold at most {limits.CALLS_IN_BATCH} calls. None ran; send fewer."
    return ""


def check_is_taken(call: ToolCall, accepted: Sequence[Spec], offered: Sequence[str]) -> None:
    """Raises ToolError unless the call is for one of the `accepted` tools.

    `offered` is the model's tool list, from which the error suggests names. A tool can be accepted but not offered:
    `edit` works even for a model that was offered only `apply_patch`.
    """
    accepted_names = [spec.name for spec in accepted]
    if use_of(call).spec.name not in accepted_names:
        usable = (name for name in offered if name in accepted_names)
        raise ToolError(f"There is no tool named {call.name!r}. Use: {', '.join(usable)}.")


def stages(calls: Sequence[ToolCall]) -> Iterator[list[ToolCall]]:
    """The calls in groups that run one after another. Neighbours that may run in parallel share a group."""
    for parallel, neighbours in groupby(calls, key=lambda call: use_of(call).spec.parallel):
        if parallel:
            yield list(neighbours)
        else:
            for call in neighbours:
                yield [call]
