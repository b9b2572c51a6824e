"""Puts the parts together. The REPL, `-p` and the Python API all drive one of these."""

import asyncio
import os
from collections.abc import AsyncGenerator
from contextlib import suppress

from shortlog.agent.approvals import Approvals, Ask
from shortlog.agent.labeller import Labeller
from shortlog.agent.loop import Loop
from shortlog.agent.pipeline import Runner
from shortlog.agent.subagent import run_subagent
from shortlog.models.by_name import user_environment
from shortlog.models.client import Models, Route
from shortlog.session.log import Session
from shortlog.session.store import Store
from shortlog.settings.config import Config
from shortlog.settings.project import Project
from shortlog.tools.files import attach
from shortlog.tools.workspace import Toolbox
from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.context import prompts
from shortlog_core.errors import UserError
from shortlog_core.labels.gate import labels_enabled
from shortlog_core.permissions.policy import Policy

_LABEL_WAIT_SECONDS = 3.0


class Agent:
    def __init__(self, config: Config, ask: Ask | None = None, script: Route | None = None) -> None:
        """Raises UserError. Starts nothing in the background: `start` does."""
        settings, environment, options = config.settings, user_environment(), config.options
        self.config = config
        self.store = Store(config.data, config.root)
        self.project = Project(config.root, config.folder)
        self.models = Models(settings, environment, script)
        self.labeller = Labeller(self.models, labels_enabled(environment, settings.labels))
        resumed = self.store.find(options.resume or "") if options.resume or options.latest else None
        self.toolbox = Toolbox(config, self.models, environment, lambda event: self.session.emit(event))
        policy = Policy(
            config.root,
            os.path.realpath(os.path.expanduser("~")),
            settings.mode,
            settings.allow,
            settings.ask,
            settings.deny,
            protected=tuple(map(os.path.realpath, (config.folder, config.user_file, config.data))),
            readable=(self.toolbox.commands.logs, *self.project.skill_folders()),
        )
        self.approvals = Approvals(policy, ask)
        self._prompt = prompts.system_prompt(self.project.surroundings)
        self._enter(Session.resume(config.root, resumed) if resumed else Session.new(config.root, self.store))

    def _enter(self, session: Session) -> None:
        self.session = session
        self.approvals.policy = self.approvals.policy._replace(granted=frozenset())
        runner = Runner(self.toolbox, self.approvals, session.emit, self._delegate)
        most = self.config.options.max_turns
        self.loop = Loop(session, self.models, runner, self._system, labeller=self.labeller, requests_left=most)

    def start(self) -> None:
        self.models.warm_up()
        self.toolbox.mcp.start()

    def warnings(self) -> list[str]:
        found = [*self.config.warnings, *self.project.warnings]
        if not self.config.trusted:
            ignored = ", ".join(self.config.guarded)
            found.append(
                f"This project is not trusted, so its settings for {ignored} are ignored. --trust applies them."
            )
        if self.session.folder != self.config.root:
            found.append(f"This session began in {self.session.folder}; it goes on in {self.config.root}.")
        return found

    def _system(self) -> str:
        return f"{self._prompt}\n\n{prompts.PLAN_MODE}" if self.approvals.policy.mode == "plan" else self._prompt

    async def _delegate(self, call: ev.ToolCall, prompt: str) -> ev.ToolResult:
        session = Session(self.config.root)
        runner = Runner(self.toolbox, self.approvals, session.emit, None, who=call.text("description"))
        loop = Loop(session, self.models, runner, lambda: f"{self._system()}\n\n{prompts.SUBAGENT}", "subagent")
        return await run_subagent(loop, call.id, prompt, self.session.emit)

    def message(self, typed: str, text: str = "") -> ev.UserMessage:
        """`text` is what is sent, if it differs from what was typed; only what was typed can attach files."""
        if len(text or typed) > limits.MESSAGE_CHARS:
            most = limits.size(limits.MESSAGE_CHARS)
            raise UserError(f"The message is longer than the limit of {most}. Put the text in a file and name that.")
        attachments = attach(typed, self.approvals.policy, self.toolbox.takes_images())
        return ev.UserMessage(text or typed, attachments, typed if text not in ("", typed) else "")

    async def turn(self, message: ev.UserMessage) -> ev.TurnEnded:
        try:
            return await self.loop.turn(message, self.toolbox.mcp.wait_briefly)
        except asyncio.CancelledError:
            self.labeller.cancel()
            raise

    async def run(self, message: ev.UserMessage, stop: asyncio.Event) -> AsyncGenerator[ev.Event, None]:
        """One turn's events, then those of the labels that arrive soon after. `stop` interrupts it."""

        async def turn_and_labels() -> None:
            try:
                await self.turn(message)
                await self.labeller.finish(_LABEL_WAIT_SECONDS)
            finally:
                await self.labeller.finish(0)

        events: asyncio.Queue[ev.Event | None] = asyncio.Queue()
        self.session.listeners.append(events.put_nowait)
        work, stopped = asyncio.create_task(turn_and_labels()), asyncio.create_task(stop.wait())
        work.add_done_callback(lambda _: events.put_nowait(None))
        stopped.add_done_callback(lambda _: work.cancelling() or work.cancel())
        try:
            while (event := await events.get()) is not None:
                yield event
        finally:
            stopped.cancel()
            with suppress(asyncio.CancelledError):
                await work
            self.session.listeners.remove(events.put_nowait)

    async def compact(self, focus: str) -> bool:
        return await self.loop.compact(await self.models.resolve(self.models.main_name, self.session.emit), focus)

    async def switch_to(self, session: Session) -> None:
        await self.labeller.finish(0)
        session.listeners = self.session.listeners
        self.session.close()
        self._enter(session)

    async def aclose(self) -> None:
        await self.labeller.finish(0)
        await self.toolbox.aclose()
        await self.models.aclose()
        self.session.close()
