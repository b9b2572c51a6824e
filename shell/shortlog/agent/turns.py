"""What a front end does with turns: it makes a message, runs it, queues more, and interrupts."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from shortlog.agent.parts import Parts
from shortlog.settings.git_state import git_status
from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.context import prompts
from shortlog_core.errors import UserError

if TYPE_CHECKING:
    from shortlog.agent.speculation import Speculation

REVIEW = "review"


class TurnControls:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._running: asyncio.Task[object] | None = None

    # Messages

    def message(self, typed: str, text: str = "") -> ev.UserMessage:
        """Builds the message for what the user typed.

        If `text` is given, such as the expansion of a custom command, the model gets `text` instead of `typed`. Files
        are attached for the `@` mentions in `typed`, but not for those in `text`.
        """
        text = text or typed
        focus = self._focus_of_review(typed)
        if focus is not None:
            text = f"{prompts.REVIEW} {focus}".strip()
        if len(text) > limits.MESSAGE_CHARS:
            most = limits.size(limits.MESSAGE_CHARS)
            raise UserError(f"The message is longer than the limit of {most}. Put the text in a file and name that.")
        message = ev.UserMessage(text=text, typed="" if text == typed else typed)
        if "@" in typed:
            return self._with_files(message, typed)
        return message

    def _focus_of_review(self, typed: str) -> str | None:
        """The argument of the built-in /review, or None if something else was typed."""
        name, focus = prompts.slash_command(typed)
        if name != REVIEW or name in self._parts.project.commands:
            return None
        return focus

    def _with_files(self, message: ev.UserMessage, typed: str) -> ev.UserMessage:
        from shortlog.agent.attachments import attached

        parts = self._parts
        servers = [server.name for server in parts.workspace.mcp.states()]
        files = list(attached(typed, parts.approvals.policy, self.takes_images, parts.user.tell, servers))
        return replace(
            message,
            attachments=tuple(file.attachment for file in files),
            seen=tuple(seen for file in files for seen in file.seen),
        )

    @property
    def takes_images(self) -> bool:
        parts = self._parts
        return parts.session.history.takes_images(parts.models.known(parts.models.main_name))

    def queue(self, message: ev.UserMessage) -> None:
        """Queues a message, which joins the running turn after the current batch."""
        self._parts.loop.queued.append(message)

    @property
    def queued(self) -> tuple[ev.UserMessage, ...]:
        return tuple(self._parts.loop.queued)

    def unqueue(self, index: int = 0) -> ev.UserMessage:
        return self._parts.loop.queued.pop(index)

    # Running

    async def run(self, message: ev.UserMessage) -> ev.TurnEnded:
        """Runs one turn. Call it in a task of its own, since `interrupt` cancels that task."""
        return await self._run(message, instead=await self._review_for(message))

    async def _review_for(self, message: ev.UserMessage) -> Callable[[], Awaitable[ev.TurnEnded]] | None:
        """If the message is the built-in /review, what its turn does. Raises UserError if nothing has changed."""
        focus = self._focus_of_review(message.typed)
        if focus is None:
            return None
        from shortlog.agent import reviewing

        prompt = await asyncio.to_thread(reviewing.review_prompt, self._parts, focus)
        return partial(reviewing.run_review, self._parts, prompt)

    async def _run(
        self, opening: ev.UserMessage | ev.Woken, instead: Callable[[], Awaitable[ev.TurnEnded]] | None
    ) -> ev.TurnEnded:
        parts = self._parts
        self._running = asyncio.current_task()
        parts.record_choices()
        speculation = parts.take_speculation()  # work already done on a suggested message, if any
        previous_turn = parts.session.checks.turn.number
        try:
            return await parts.loop.turn(opening, partial(self._prepare, opening, speculation), instead)
        except asyncio.CancelledError:
            parts.labeller.cancel()
            raise
        finally:
            self._running = None
            if speculation:
                speculation.drop()
            # If a hook blocked the message, no new turn began, and there is no receipt to log.
            if parts.session.checks.turn.number != previous_turn:
                await parts.receipts.log()

    async def _prepare(self, opening: ev.UserMessage | ev.Woken, speculation: "Speculation | None") -> None:
        """Does the work that comes after the message is logged and before the turn's first request."""
        parts = self._parts
        is_first_turn = not parts.session.conversation.briefing.system  # no system prompt has been sent yet
        if is_first_turn:
            asking_git = asyncio.get_running_loop().run_in_executor(None, git_status, parts.config.root)
            parts.models.open_main_route()  # does the first request's slow imports while git runs
            status = await asking_git
            if status:  # `aside` puts this note to the model before the user's message
                parts.emit(ev.Told(text=prompts.git_state(status), aside=True))
        await parts.workspace.mcp.wait_briefly()
        if speculation and isinstance(opening, ev.UserMessage):
            await speculation.hand_over(opening)

    async def stream(self, message: ev.UserMessage, stop: asyncio.Event) -> AsyncGenerator[ev.Event, None]:
        """Runs one turn and yields its events, including labels that arrive shortly after the turn has ended.

        Setting `stop` interrupts the turn.
        """
        events: asyncio.Queue[ev.Event | None] = asyncio.Queue()  # None marks the end
        listeners = self._parts.session.listeners
        listeners.append(events.put_nowait)
        work = asyncio.create_task(self._run_with_labels(message))
        work.add_done_callback(lambda _: events.put_nowait(None))
        # `work` is cancelled as soon as `stop_watcher` ends, whether `stop` was set or the watcher was cancelled.
        stop_watcher = asyncio.create_task(stop.wait())
        stop_watcher.add_done_callback(lambda _: _cancel_once(work))
        try:
            while (event := await events.get()) is not None:
                yield event
        finally:
            stop_watcher.cancel()  # this cancels `work` too, in case the caller stopped iterating early
            with suppress(asyncio.CancelledError):
                await work
            listeners.remove(events.put_nowait)

    async def _run_with_labels(self, message: ev.UserMessage) -> None:
        try:
            await self.run(message)
            await self._parts.labeller.finish(limits.LABEL_WAIT_SECONDS)
        finally:
            await self._parts.labeller.finish(seconds=0)  # cancels any labels that are still pending

    def interrupt(self) -> bool:
        """Cancels the running turn and the pending labels. Returns whether there was anything to cancel."""
        labeller = self._parts.labeller
        was_busy = self._running is not None or labeller.busy
        labeller.cancel()
        if self._running:
            _cancel_once(self._running)
        return was_busy

    async def standing(self) -> tuple[ev.Standing, ...]:
        """Where each kind of check stands, over the whole session."""
        return await self._parts.receipts.standing()

    # Turns that the end of a background job begins

    def promise_wake_ups(self) -> None:
        """Lets the model be told that a job's end will give it a turn. The front end must then call `wake`."""
        self._parts.workspace.jobs_wake_model = True

    def wake_up_due(self) -> ev.Woken | None:
        """The beginning of the turn that ended jobs call for now, if there is one."""
        if not self._parts.loop.may_ask_again:
            return None
        return self._parts.session.history.wake_ups.due(self._unheard_jobs())

    def wake_up_is_held_back(self) -> bool:
        """Whether a turn would be due, if jobs had not begun too many in a row."""
        return self._parts.session.history.wake_ups.is_held_back(self._unheard_jobs())

    def _unheard_jobs(self) -> dict[int, ev.JobEnded]:
        unheard = self._parts.session.history.unheard
        if not unheard:
            return {}
        of_this_run = {job.number for job in self._parts.workspace.commands.jobs.all}  # a resumed session has others
        return {job: ending for job, ending in unheard.items() if job in of_this_run}

    async def wake(self) -> None:
        """Runs that turn, if it is still due. Call it in a task of its own, like `run`."""
        self.drop_speculation()
        await self._parts.receipts.finish()  # the last turn's receipt is given anew when a background check ends
        woken = self.wake_up_due()
        if woken:
            await self._run(woken, instead=None)

    # The turn that may come next

    async def suggest(self) -> str:
        """What the user may want to send next, or "" if there is no suggestion."""
        parts = self._parts
        if not parts.config.settings.suggestions or parts.spending.exhausted:
            return ""
        return await parts.labeller.suggest(parts.session)

    def speculate(self, suggestion: str) -> None:
        """Starts working ahead on a suggested message, if that is turned on.

        If the user then sends exactly that message, the turn reuses the work.
        """
        parts = self._parts
        if suggestion and parts.config.settings.speculation and not parts.spending.exhausted:
            parts.speculate(suggestion)

    def drop_speculation(self, unless: str = "") -> None:
        """Cancels the work on a suggested message, unless that message equals `unless`."""
        speculation = self._parts.take_speculation(unless)
        if speculation:
            speculation.drop()


def _cancel_once(task: asyncio.Task[object]) -> None:
    """Cancels a task unless it is already being cancelled: a second cancel would interrupt its cleanup."""
    if not task.cancelling():
        task.cancel()
