"""Holding the permission policy, and putting its questions to the user one at a time."""

import asyncio

from shortlog.agent.user import User
from shortlog.disk import real_path
from shortlog_core.permissions import policy as permissions
from shortlog_core.permissions import questions
from shortlog_core.permissions.places import Disk
from shortlog_core.permissions.policy import Decision, Policy
from shortlog_core.permissions.questions import Answer, Preview
from shortlog_core.tools.spec import Use


class Approvals:
    def __init__(self, policy: Policy, user: User) -> None:
        self.policy = policy
        self.one_at_a_time = asyncio.Lock()
        self.user = user

    async def decide(self, use: Use) -> Decision:
        if use.access.script is None:
            return permissions.decide(use, self.policy, Disk(real_path))
        from shortlog.permissions.disk import DISK

        return await asyncio.to_thread(permissions.decide, use, self.policy, DISK)  # it may have to walk a tree

    async def ask(self, use: Use, decision: Decision, preview: Preview | None, subagent: str) -> Answer:
        answer = await self.user.approve(questions.about_call(use, decision, self.policy.root, preview, subagent))
        self.policy = questions.after(answer, decision, self.policy)
        return answer
