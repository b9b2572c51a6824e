"""Rearranging a conversation into an order of roles that every server accepts.

A conversation often has several user messages in a row: git's state and then the prompt, or an interrupted prompt and
then the next one. Many chat templates raise an error on that. Mistral's templates also reject a user message that
directly follows a tool result, because they skip calls and results when they check that the roles alternate.

A `Turn` here is either `Said`, a user message, or `Answered`, an assistant reply with its tool results.
"""

from collections.abc import Iterable
from itertools import groupby

from shortlog_core.events import AssistantMessage
from shortlog_core.models.model import Model
from shortlog_core.models.request import Answered, Said, Turn

_FILLER_REPLY = Answered(reply=AssistantMessage.of("(I have the results.)"))
_FILLER_USER_MESSAGE = Said(text="(Go on.)")


def joined(turns: Iterable[Turn]) -> list[Turn]:
    """The turns, with consecutive user messages merged into one."""
    merged: list[Turn] = []
    for kind, group in groupby(turns, key=type):
        run = list(group)
        if kind is Said and len(run) > 1:
            *earlier, last = run
            # `kept` caches `_joined_to(last, earlier)`, so each request reuses the merged message and its bytes.
            merged.append(last.kept(_joined_to, earlier))
        else:
            merged += run
    return merged


def _joined_to(last: Turn, earlier: list[Turn]) -> Said:
    messages = [turn for turn in (*earlier, last) if isinstance(turn, Said)]
    text = "\n\n".join(message.text for message in messages)
    images = tuple(image for message in messages for image in message.images)
    return Said(text=text, images=images)


def may_be_strict(model: Model) -> bool:
    """Whether the model may use Mistral's strict chat template. A self-hosted server can serve it under any name."""
    if model.is_claude:
        return False
    # OPENAI_BASE_URL can point "openai/NAME" at any server. That is likely if NAME has no entry in litellm's catalogue.
    may_be_self_hosted = model.vendor == "openai" and model.wire == "chat" and not model.entry
    return model.is_mistral or model.on_own_server or may_be_self_hosted


def alternating(turns: Iterable[Turn], model: Model) -> list[Turn]:
    """The turns, with filler messages inserted so that user and assistant alternate, if the model may require that."""
    if not may_be_strict(model):
        return list(turns)
    padded: list[Turn] = []
    previous = None
    for turn in turns:
        after_results = isinstance(previous, Answered) and bool(previous.results)
        reply_is_due = after_results or isinstance(previous, Said)
        if isinstance(turn, Said) and after_results:
            padded.append(_FILLER_REPLY)
        elif isinstance(turn, Answered) and not reply_is_due:
            padded.append(_FILLER_USER_MESSAGE)  # a session imported from another agent can have two replies in a row
        padded.append(turn)
        previous = turn
    return padded
