"""All that the agent needs from a person. Each front end implements it."""

from collections.abc import Sequence
from typing import Protocol

from shortlog_core.events import Level
from shortlog_core.permissions.questions import Answer, Question


class User(Protocol):
    present: bool  # someone can answer

    async def approve(self, question: Question) -> Answer: ...

    async def ask(self, title: str, options: Sequence[str], secret: bool = False) -> int | str | None:
        """Returns the index of an option, text of their own, or None for no answer. A `secret` is typed unseen."""

    def tell(self, text: str, level: Level = "info") -> None:
        """Shows a remark about a command of theirs. It is no part of the session."""
