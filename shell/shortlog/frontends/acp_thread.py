"""One session of `--acp` (the Agent Client Protocol), in which an editor is the front end."""

import asyncio
import os
import time
from collections.abc import Sequence
from dataclasses import replace

from shortlog.agent import Agent
from shortlog.frontends.rpc import Rpc
from shortlog.models import catalogue
from shortlog.settings.config import Config
from shortlog.settings.sign_in import read_sign_in
from shortlog_core import events as ev
from shortlog_core.context.prompts import expand_command, slash_command
from shortlog_core.errors import UserError
from shortlog_core.events import Json
from shortlog_core.formats import acp, acp_offers, acp_questions
from shortlog_core.formats.acp_requests import Prompt
from shortlog_core.models.errors import ModelError
from shortlog_core.models.sign_in import NO_MODEL
from shortlog_core.models.to_pick import CatalogueAccess, names_to_pick
from shortlog_core.permissions.questions import Answer, Question

_CATALOGUE = CatalogueAccess(entry=catalogue.entry, everything=catalogue.everything)


class Thread:
    """One conversation in the editor; not an OS thread.

    It owns the session's agent and implements the agent's `User` protocol: whatever the agent tells or asks the user is
    sent to the editor.
    """

    present = True  # someone is there to answer questions

    def __init__(self, rpc: Rpc, config: Config) -> None:
        self._rpc = rpc
        self._config = config
        self._sign_in = read_sign_in(config)  # the model and keys at the start, to notice a later sign-in
        self._models_offered = names_to_pick(self._sign_in, _CATALOGUE, today=time.strftime("%Y-%m-%d"))
        self._needs_key = False  # the last turn failed because an API key was missing or refused
        self._turn_task: asyncio.Task[ev.TurnEnded] | None = None
        self._started = False
        self.agent = Agent(config, self)
        self.id = self.agent.status().session
        self._updates = acp.Updates(config.root, self.agent.contents)
        self._options_sent = self.config_options()
        self.agent.subscribe(self._show)

    # What the editor is shown

    def _send(self, update: Json) -> None:
        self._rpc.notify("session/update", {"sessionId": self.id, "update": update})

    def _show(self, event: ev.Event) -> None:
        for update in self._updates.of(event):
            self._send(update)
        if isinstance(event, ev.ModeSet | ev.ModelsSet):
            self._update_options()

    def _update_options(self) -> None:
        options = self.config_options()
        if options != self._options_sent:
            self._options_sent = options
            self._send({"sessionUpdate": "config_option_update", "configOptions": options})

    def _update_usage(self) -> None:
        status = self.agent.status()
        if status.window:
            self._send({"sessionUpdate": "usage_update", "used": status.tokens, "size": status.window})

    def replay(self) -> None:
        for event in self.agent.history.past():
            for update in self._updates.of(event, replaying=True):
                self._send(update)

    def offer_commands(self) -> None:
        self._send(acp_offers.commands_update(self.agent.custom_commands))

    def models(self) -> list[str]:
        """The model names that the editor's model picker offers."""
        current = self.agent.status().model
        # `_models_offered` was computed at start-up. Since then, trusting the project may have selected another model.
        if current and current not in self._models_offered:
            return [current, *self._models_offered]
        return self._models_offered

    def config_options(self) -> list[Json]:
        status = self.agent.status()
        return acp_offers.config_options(status.mode, status.model, self.models())

    def pickers(self) -> Json:
        """The fields of a session's JSON-RPC result that fill the editor's pickers for mode and model."""
        return {"modes": acp_offers.modes(self.agent.status().mode), "configOptions": self.config_options()}

    # The editor as the agent's user

    def tell(self, text: str, level: ev.Level = "info") -> None:
        self._send(acp.remark(text))

    async def _request_choice(self, request: Json) -> str:
        """Sends a permission request, and returns the id of the option that the user chose, or "" if none."""
        answer = await self._rpc.request("session/request_permission", {"sessionId": self.id, **request})
        return acp_questions.chosen_option(answer, request)

    async def approve(self, question: Question) -> Answer:
        request = acp_questions.permission(question, self._config.root, own_id=_new_id())
        match await self._request_choice(request):
            case "once" | "session" | "always" | "no" as chosen:
                return Answer(chosen)
        return Answer("nobody")  # the editor cancelled the request, or chose no offered option

    async def ask(self, title: str, options: Sequence[str], secret: bool = False) -> int | None:
        """Returns the index of the option that the user chose, or None."""
        if not options:  # the question wants free text, but the protocol can only offer choices
            return None
        chosen = await self._request_choice(acp_questions.choice(title, options, own_id=_new_id()))
        return int(chosen) if chosen.isdecimal() else None

    # What the editor asks for

    async def set_model(self, name: str) -> None:
        if name == self.agent.status().model:
            return
        try:
            await self.agent.models.choose(name, save=False)
        except ModelError as error:
            raise UserError(str(error)) from error

    def config_after_sign_in(self) -> Config | None:
        """A reloaded configuration that resumes this session, or None if the session need not be reopened.

        It must be reopened if the last turn failed for lack of an API key, and the model or keys have changed since.
        """
        status = self.agent.status()
        is_saved = status.begun  # only a saved session can be resumed
        if not self._needs_key or not is_saved:
            return None
        options = self._config.options._replace(resume=self.id, approval_mode=status.mode, fork_session=False)
        config = Config(self._config.root, options)
        if read_sign_in(config) == self._sign_in:
            return None
        return config

    async def prompt(self, prompt: Prompt) -> Json:
        if self._turn_task and not self._turn_task.done():
            raise UserError("A turn is running in this session. Cancel it first.")
        self._needs_key = False
        task = asyncio.create_task(self._turn(prompt))
        self._turn_task = task
        await asyncio.wait([task])  # unlike `await task`, this does not raise if the turn is cancelled
        ending = ev.TurnEnded(outcome="interrupted") if task.cancelled() else task.result()
        self._update_usage()
        return self._answer_to_prompt(ending)

    def _answer_to_prompt(self, ending: ev.TurnEnded) -> Json:
        if ending.needs_key:
            self._needs_key = True
            raise acp_offers.sign_in_first(ending.error)
        if ending.filtered:  # the provider's content filter cut the reply off
            return {"stopReason": "refusal"}
        if ending.outcome == "failed":
            raise UserError(ending.error)
        if ending.error:
            self.tell(ending.error)
        return {"stopReason": acp.STOP_REASONS.get(ending.outcome, "end_turn")}

    async def _turn(self, prompt: Prompt) -> ev.TurnEnded:
        agent = self.agent
        # The agent is started at the first prompt, not earlier. Starting may ask whether to trust the project, and the
        # editor accepts questions only during a prompt.
        if not self._started:
            self._started = True
            await agent.start()
            for warning in agent.warnings():
                self.tell(warning)
        if not agent.status().model:
            return ev.TurnEnded(outcome="failed", error=NO_MODEL, needs_key=True)
        name, argument = slash_command(prompt.text)
        is_a_turn = name == "review"
        if acp_offers.is_built_in(name, agent.custom_commands) and not is_a_turn:
            await self._command(name, argument, prompt.attachments)
            return ev.TurnEnded(outcome="done")
        custom = agent.custom_commands.get(name)
        expanded = expand_command(custom, argument) if custom else ""
        message = agent.turns.message(prompt.text or "See the attachment.", expanded)
        attachments = (*message.attachments, *prompt.attachments)
        return await agent.turns.run(replace(message, attachments=attachments))

    async def _command(self, name: str, argument: str, attachments: Sequence[ev.Attachment]) -> None:
        from shortlog.frontends import acp_commands

        # The editor may send a file that the user names as an attachment, and not as text.
        attached = [file.name for file in attachments]
        try:
            texts = await acp_commands.run(self.agent, name, argument, attached)
        except (UserError, ModelError) as error:
            texts = [str(error)]
        for text in texts:
            self.tell(text)

    def cancel(self) -> None:
        self.agent.turns.interrupt()
        if self._turn_task and not self._turn_task.cancelling():
            self._turn_task.cancel()

    async def aclose(self) -> None:
        self.cancel()
        if self._turn_task:
            await asyncio.wait([self._turn_task])
        await self.agent.aclose()


def _new_id() -> str:
    return os.urandom(6).hex()
