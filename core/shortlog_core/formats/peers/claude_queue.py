"""The messages that the user types while Claude Code is at work, as its `queue-operation` records tell of them.

Older files have no other record of such a message. In newer ones, an attachment repeats it.
"""

import re
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from shortlog_core.formats.peers.claude_text import typed_text
from shortlog_core.values import Json

# The queue also holds notes about tasks, as JSON, and slash commands, which wait for the turn to end.
_NOT_FOR_THE_MODEL = re.compile(r'\{"task_id"|/[\w:-]+(?:\s|$)')


class _Delivery(NamedTuple):
    text: str
    time: float


class MessageQueue:
    def __init__(self) -> None:
        self._waiting: deque[str] = deque()
        self._delivered: deque[_Delivery] = deque()  # given to the model, and not yet taken from here
        self._taken: list[str] = []  # in this turn

    def read(self, record: Json, time: float) -> None:
        text = typed_text(record.get("content"))
        match record.get("operation"):
            case "enqueue" if text and not _NOT_FOR_THE_MODEL.match(text):
                self._waiting.append(text)
            case "remove" if "content" in record:  # only newer files say what, and those have the attachment
                pass
            case "remove" if self._waiting:  # it joins the running turn
                self._delivered.append(_Delivery(self._waiting.popleft(), time))
            case "dequeue" if self._waiting:  # it begins a turn, and so gets a record of its own
                self._waiting.popleft()
            case "popAll":  # the user took them back
                self._waiting.clear()

    def take_delivered(self, until: float) -> Iterator[str]:
        """The messages that the model had by that time. A queue's records may be written ahead of earlier replies."""
        while self._delivered and self._delivered[0].time <= until:
            text = self._delivered.popleft().text
            self._taken.append(text)
            yield text

    def withdraw(self, text: str) -> bool:
        """Forgets a message that another record gives. Returns whether it had been taken already."""
        delivery = next((delivery for delivery in self._delivered if delivery.text == text), None)
        if delivery:
            self._delivered.remove(delivery)
        elif text in self._waiting:
            self._waiting.remove(text)
        elif text in self._taken:
            self._taken.remove(text)
            return True
        return False

    def end_turn(self) -> None:
        self._delivered.clear()
        self._taken.clear()
