"""The next message that the fast model proposes, which is shown in the empty input line."""

import asyncio

from shortlog.agent import Agent
from shortlog.frontends.repl.tasks import Tasks
from shortlog.frontends.repl.user import ReplUser


class Suggestion:
    def __init__(self, agent: Agent, user: ReplUser, tasks: Tasks) -> None:
        self.text = ""
        self._agent = agent
        self._user = user
        self._tasks = tasks
        self._asking: asyncio.Task[None] | None = None

    def ask(self) -> None:
        self._asking = asyncio.create_task(self._show_when_ready())
        self._asking.add_done_callback(self._tasks.report_failure)

    async def _show_when_ready(self) -> None:
        self.text = await self._agent.turns.suggest()
        self._agent.turns.speculate(self.text)  # may start work on the suggestion before the user accepts it
        self._user.terminal.refresh()

    def hide(self) -> None:
        """Any work that the agent has done on it is kept, since a new turn may reuse it."""
        self.text = ""
        if self._asking:
            self._asking.cancel()

    def drop(self, draft: str = "") -> None:
        """Hides it, and cancels the work on it unless `draft`, the text in the input line, equals it."""
        self._agent.turns.drop_speculation(unless=draft)
        self.hide()
