"""The rules for speculation, which is work done ahead on a message that the user has not sent yet.

While shortlog suggests the user's next message, the fast model starts to answer it, with read-only calls. That work is
used only if the user sends the suggested message, and the calls still give the same results.
"""

from collections.abc import Sequence

from shortlog_core import events as ev
from shortlog_core.permissions.policy import Decision
from shortlog_core.tools.calls.registry import spec_for

_USABLE_SHARE = 0.8  # of the fast model's window


def has_room(tokens: int, window: int | None) -> bool:
    """Whether the conversation fits the fast model's window. It is never compacted just for speculation."""
    return not window or tokens <= window * _USABLE_SHARE


def only_reads(calls: Sequence[ev.ToolCall], finish: str) -> bool:
    """Whether a reply has calls, all read-only, and was not cut off by the token limit. `finish` is why it ended."""
    if not calls or finish == "length":
        return False
    return all(spec_for(call).kind == "read" for call in calls)


def goes_unnoticed(decision: Decision, *, has_hooks: bool) -> bool:
    """Whether a call may run speculatively. It must need no approval, and have no hooks, as speculation runs none."""
    return decision.verdict == "allow" and not has_hooks


def same_findings(earlier: Sequence[ev.ToolResult], later: Sequence[ev.ToolResult]) -> bool:
    """Whether two runs of a batch gave the same results and saw the same versions of files."""
    return [_findings(result) for result in earlier] == [_findings(result) for result in later]


def _findings(result: ev.ToolResult) -> object:
    return result.status, result.output, result.seen, result.instructions
