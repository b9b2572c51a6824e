"""Every wire, and the one that a model speaks."""

from collections.abc import Callable
from typing import NamedTuple

from shortlog_core.models.providers import Model
from shortlog_core.models.reply import Reply
from shortlog_core.models.request import Outgoing, Request
from shortlog_core.models.wires import chat


class Wire(NamedTuple):
    request: Callable[[Model, Request], Outgoing]
    reply: Callable[[], Reply]


_WIRES = {chat.NAME: Wire(chat.request, chat.ChatReply)}


def wire_of(model: Model) -> Wire:
    return _WIRES[model.wire]
