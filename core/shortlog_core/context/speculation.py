"""What the fast model may do ahead of a suggested message, and when that work still counts."""

from collections.abc import Sequence

from shortlog_core import events as ev
from shortlog_core.permissions.policy import Decision
from shortlog_core.tools.calls.registry import spec_for

_USABLE_SHARE = 0.8  # of the fast model's window


def has_room(tokens: int, window: int | None) -> bool:
    """Whether the fast model can take a conversation of this size. Nothing is compacted for a guess."""
    return not window or tokens <= window * _USABLE_SHARE


def only_reads(calls: Sequence[ev.ToolCall], finish: str) -> bool:
    """Whether a reply is a whole batch of calls that change nothing."""
    if not calls or finish == "length":
        return False
    return all(spec_for(call).kind == "read" for call in calls)


def goes_unnoticed(decision: Decision, *, has_hooks: bool) -> bool:
    """Whether a call can run with no question to the user, and with no hook passed over."""
    return decision.verdict == "allow" and not has_hooks


def same_findings(earlier: Sequence[ev.ToolResult], later: Sequence[ev.ToolResult]) -> bool:
    """Whether two runs of a batch tell the model the same, of the same versions of files."""
    return [_findings(result) for result in earlier] == [_findings(result) for result in later]


def _findings(result: ev.ToolResult) -> object:
    return result.status, result.output, result.seen, result.instructions
