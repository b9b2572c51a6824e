"""What the hook prints for the agent."""

from collections.abc import Sequence

from shortlog_core import events as ev
from shortlog_core.screen.receipt import receipt_text
from shortlog_core.session.numbering import numbers_text
from shortlog_core.text import one_line, printable
from shortlog_core.values import Json

_REASON_CHARS = 300
_MOST_REASONS = 3


def verdict(receipt: ev.Receipt | None, uncaptured: Sequence[int], reasons: Sequence[str]) -> Json:
    """The answer to Stop. `uncaptured` are the batches whose changes are not known, and `reasons` may say why."""
    lines = []
    if uncaptured:
        lines.append(f"   ! Not captured, so not undoable: what {numbers_text(uncaptured)} may have changed.")
    distinct = list(dict.fromkeys(one_line(reason, _REASON_CHARS) for reason in reasons))
    lines += (f"   ! Not captured: {reason}." for reason in distinct[:_MOST_REASONS])
    if receipt is None and not lines:
        return {}
    heading = receipt_text(receipt) if receipt else ""
    return {"systemMessage": printable("\n".join([f"shortlog {heading}", *lines]))}


def sending_back(events: Sequence[ev.Stored]) -> Json:
    """The answer to Stop that gives the model another go. `events` are those of `Receipts.sent_back`."""
    return {"decision": "block", "reason": "\n".join(event.text for event in events if isinstance(event, ev.Told))}


def news_of_undos(undos: Sequence[ev.Undone]) -> Json:
    """The answer to UserPromptSubmit."""
    if not undos:
        return {}
    from shortlog_core.context.entries import undo_as_text

    told = "\n".join(["From the user, through shortlog:", *map(undo_as_text, undos)])
    return {"hookSpecificOutput": {"hookEventName": "UserPromptSubmit", "additionalContext": told}}
