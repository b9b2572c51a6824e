"""All that the agent needs from a person. Each front end implements it."""

from collections.abc import Sequence
from typing import Protocol

from shortlog_core.events import Level
from shortlog_core.permissions.questions import Answer, Question


class User(Protocol):
    present: bool  # whether a person is there to answer; False in a headless run

    async def approve(self, question: Question) -> Answer: ...

    async def ask(self, title: str, options: Sequence[str], secret: bool = False) -> int | str | None:
        """Returns the chosen option's index, the text that the user typed instead, or None for no answer.

        With `secret`, the typed text is not echoed.
        """

    def tell(self, text: str, level: Level = "info") -> None:
        """Shows a message in response to one of the user's commands. It is not saved in the session."""
