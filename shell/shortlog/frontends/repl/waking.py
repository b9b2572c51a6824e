"""Giving the model a turn when a background job has ended, as soon as the user is not in the middle of something."""

import asyncio
from collections.abc import Callable

from shortlog.agent import Agent
from shortlog.frontends.repl.tasks import Tasks, Work
from shortlog.frontends.repl.user import ReplUser
from shortlog_core import events as ev
from shortlog_core.session.wake_ups import AT_THE_LIMIT

# The REPL must be at rest at two looks in a row, this far apart. So jobs that end together share a turn, and a user
# who clears the line to type something else is not cut off.
_SECONDS_BETWEEN_LOOKS = 0.5


class Waker:
    def __init__(self, agent: Agent, user: ReplUser, tasks: Tasks, start: Callable[[Work], None]) -> None:
        """`start` runs work as the REPL's main task."""
        self._agent = agent
        self._user = user
        self._tasks = tasks
        self._start = start
        self._is_on = False
        self._waiting: asyncio.Task[None] | None = None

    def begin(self) -> None:
        # Where typing cannot be seen, the user's half-typed message could become the answer to the turn's question.
        if self._user.terminal.sees_typing:
            self._is_on = True
            self._agent.turns.promise_wake_ups()
            self._agent.subscribe(self._on_event)

    def close(self) -> None:
        self._is_on = False
        if self._waiting:
            self._waiting.cancel()

    def _on_event(self, event: ev.Event) -> None:
        # A job may also end during a turn's last request, too late for the model to hear of it.
        if not self._is_on or not isinstance(event, ev.JobEnded | ev.TurnEnded):
            return
        is_waiting = self._waiting is not None and not self._waiting.done()
        if self._agent.turns.wake_up_is_held_back():
            # Soon, not now, so that it comes below the notice of the job's end.
            asyncio.get_running_loop().call_soon(self._user.tell, AT_THE_LIMIT, "warning")
        elif not is_waiting and self._agent.turns.wake_up_due():
            self._waiting = asyncio.create_task(self._wake_at_rest())

    async def _wake_at_rest(self) -> None:
        was_at_rest = False
        while self._agent.turns.wake_up_due():  # no longer, once a message has taken the news along
            is_at_rest = self._is_at_rest()
            if is_at_rest and was_at_rest:
                self._start(self._turn())
                return
            was_at_rest = is_at_rest
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)

    def _is_at_rest(self) -> bool:
        return not (self._tasks.running() or self._user.view.dialog or self._user.terminal.is_typing)

    async def _turn(self) -> None:
        await self._agent.turns.wake()
        self._user.terminal.bell()  # the user is probably looking elsewhere
