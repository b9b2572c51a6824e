"""The order of roles that every server takes.

A conversation often has several messages in the user's role in a row: git's state and then the prompt, or a prompt that
was interrupted and then the next. Many chat templates raise on that. Mistral's go further: leaving calls and their
results aside, the user and the assistant must take turns, so a message cannot follow a result either.
"""

from collections.abc import Iterable
from itertools import groupby

from shortlog_core.events import AssistantMessage
from shortlog_core.models.model import Model
from shortlog_core.models.request import Answered, Said, Turn

_AFTER_RESULTS = Answered(reply=AssistantMessage.of("(I have the results.)"))
_BETWEEN_REPLIES = Said(text="(Go on.)")


def joined(turns: Iterable[Turn]) -> list[Turn]:
    """The turns, with each run of messages in the user's role made into one."""
    merged: list[Turn] = []
    for kind, group in groupby(turns, key=type):
        run = list(group)
        if kind is Said and len(run) > 1:
            *earlier, last = run
            merged.append(last.kept(_joined_to, earlier))  # kept, so that the joined message too is encoded only once
        else:
            merged += run
    return merged


def _joined_to(last: Turn, earlier: list[Turn]) -> Said:
    messages = [turn for turn in (*earlier, last) if isinstance(turn, Said)]
    text = "\n\n".join(message.text for message in messages)
    images = tuple(image for message in messages for image in message.images)
    return Said(text=text, images=images)


def may_be_strict(model: Model) -> bool:
    """Whether its template may be Mistral's. A server of the user's own can serve one under any name."""
    if model.is_claude:
        return False
    behind_openais_variables = model.vendor == "openai" and model.wire == "chat" and not model.entry
    return model.is_mistral or model.on_own_server or behind_openais_variables


def alternating(turns: Iterable[Turn], model: Model) -> list[Turn]:
    """The turns, with a few words put in wherever a strict template would miss one side's message."""
    if not may_be_strict(model):
        return list(turns)
    spaced: list[Turn] = []
    previous = None
    for turn in turns:
        after_results = isinstance(previous, Answered) and bool(previous.results)
        if isinstance(turn, Said):
            if after_results:
                spaced.append(_AFTER_RESULTS)
        elif not after_results and not isinstance(previous, Said):
            spaced.append(_BETWEEN_REPLIES)  # another agent's session can have two replies in a row
        spaced.append(turn)
        previous = turn
    return spaced
