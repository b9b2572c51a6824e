"""Holding the permission policy, and putting its questions to the user one at a time."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from typing import Literal, NamedTuple

from shortlog_core.events import Json
from shortlog_core.permissions import policy as permissions
from shortlog_core.permissions.policy import Decision, Policy
from shortlog_core.screen.blocks import Preview

Answer = Literal["y", "a", "n"]


class Question(NamedTuple):
    text: str  # what follows "Allow"
    preview: Preview
    reason: str = ""
    always: str = ""  # what `a` would allow; if empty, `a` is not offered


Ask = Callable[[Question], Awaitable[Answer]]


class Approvals:
    def __init__(self, policy: Policy, ask: Ask | None) -> None:
        self.policy = policy
        self._ask = ask
        self._one_at_a_time = asyncio.Lock()

    def path(self, args: Json) -> str:
        given = args.get("file_path") or args.get("path") or args.get("directory") or "."
        return permissions.absolute(given, self.policy)

    def decide(self, name: str, args: Json) -> Decision:
        return permissions.decide(name, args, self.policy, os.path.realpath)

    async def ask(self, name: str, args: Json, question: Question) -> str:
        """Returns what to tell the model if the call may not run, and "" if it may."""
        if self._ask is None:
            return "Refused: this call needs the user's approval, and nobody can be asked in this run."
        async with self._one_at_a_time:
            decision = self.decide(name, args)  # an earlier answer may have settled it
            if decision.verdict != "ask":
                return "" if decision.verdict == "allow" else f"Refused: {decision.reason}."
            answer = await self._ask(question._replace(reason=decision.reason, always=decision.grant_text))
        if answer == "a" and decision.grant:
            self.policy = self.policy._replace(granted=self.policy.granted | {decision.grant})
        return "The user refused this call. Do not try it another way; ask what they want." if answer == "n" else ""
