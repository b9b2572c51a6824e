"""Which of a reply's calls run, and which of them together."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from shortlog_core import limits
from shortlog_core.errors import ToolError
from shortlog_core.events import ToolCall
from shortlog_core.tools.calls.registry import use_of
from shortlog_core.tools.spec import Spec


def why_none_runs(calls: Sequence[ToolCall], cut_off: bool) -> str:
    if cut_off:
        return "Your reply hit the output limit, so its calls may be incomplete and none ran. Send less at a time."
    if len(calls) > limits.CALLS_IN_BATCH:
        return f"A reply may hold at most {limits.CALLS_IN_BATCH} calls. None ran; send fewer."
    return ""


def check_is_taken(call: ToolCall, taken: Sequence[Spec], offered: Sequence[str]) -> None:
    """More tools are taken than are offered, such as `edit` from a model that is given patches."""
    names = [spec.name for spec in taken]
    if use_of(call).spec.name not in names:
        usable = (name for name in offered if name in names)
        raise ToolError(f"There is no tool named {call.name!r}. Use: {', '.join(usable)}.")


def stages(calls: Sequence[ToolCall]) -> Iterator[list[ToolCall]]:
    """Neighbours that may run in parallel share a stage; the rest keep the model's order."""
    for together, run in groupby(calls, lambda call: use_of(call).spec.parallel):
        stage = list(run)
        yield from [stage] if together else ([call] for call in stage)
