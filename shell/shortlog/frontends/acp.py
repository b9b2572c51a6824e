"""`--acp`: an editor as the front end."""

import asyncio
import os
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version

from shortlog.agent import Agent
from shortlog.frontends.rpc import Rpc
from shortlog.settings.config import Config, Options
from shortlog.signals import Signals
from shortlog_core import events as ev
from shortlog_core.context.prompts import expand_command, slash_command
from shortlog_core.errors import UserError
from shortlog_core.events import Json
from shortlog_core.formats import acp
from shortlog_core.models.errors import ModelError
from shortlog_core.permissions.modes import MODES
from shortlog_core.permissions.questions import Answer, Question
from shortlog_core.session.undo import number_and_paths

_COMMANDS = {"undo": "Put files back as before the last batch that changed any", "compact": "Shrink the context"}


class Thread:
    """One session, with the editor as its user."""

    present = True

    def __init__(self, rpc: Rpc, config: Config) -> None:
        self._rpc, self._config = rpc, config
        self.agent = Agent(config, self)
        self.id = self.agent.status().session
        self._updates = acp.Updates(config.root, self.agent.contents)
        self._work: asyncio.Task[ev.TurnEnded] | None = None
        self._started = False

    def _send(self, update: Json) -> None:
        self._rpc.notify("session/update", {"sessionId": self.id, "update": update})

    def show(self, event: ev.Event, replaying: bool = False) -> None:
        for update in self._updates.of(event, replaying):
            self._send(update)

    def tell(self, text: str, level: ev.Level = "info") -> None:
        self._send(acp.remark(text))

    async def _chosen(self, request: Json) -> str:
        outcome = (await self._rpc.request("session/request_permission", {"sessionId": self.id, **request})).get(
            "outcome", {}
        )
        offered = [option["optionId"] for option in request["options"]]
        return outcome["optionId"] if outcome.get("optionId") in offered else ""

    async def approve(self, question: Question) -> Answer:
        match await self._chosen(acp.permission(question, self._config.root, os.urandom(6).hex())):
            case "once" | "session" | "always" | "no" as chosen:
                return Answer(chosen)
        return Answer("nobody")

    async def ask(self, title: str, options: Sequence[str], secret: bool = False) -> int | None:
        chosen = await self._chosen(acp.choice(title, options, os.urandom(6).hex())) if options else ""
        return int(chosen) if chosen.isdecimal() else None

    def offer_commands(self) -> None:
        commands = {name: each.description for name, each in self.agent.custom_commands.items()} | _COMMANDS
        listed = [{"name": name, "description": about} for name, about in commands.items()]
        self._send({"sessionUpdate": "available_commands_update", "availableCommands": listed})

    async def prompt(self, blocks: Sequence[Json]) -> Json:
        if self._work and not self._work.done():
            raise UserError("A turn is running in this session. Cancel it first.")
        self._work = work = asyncio.create_task(self._turn(*acp.prompt(blocks)))
        await asyncio.wait([work])
        ending = ev.TurnEnded(outcome="interrupted") if work.cancelled() else work.result()
        if (status := self.agent.status()).window:
            self._send({"sessionUpdate": "usage_update", "used": status.tokens, "size": status.window})
        if ending.outcome == "failed":
            raise UserError(ending.error)
        if ending.error:
            self.tell(ending.error)
        return {"stopReason": acp.STOP_REASONS.get(ending.outcome, "end_turn")}

    async def _turn(self, text: str, files: tuple[ev.Attachment, ...]) -> ev.TurnEnded:
        agent, (name, argument) = self.agent, slash_command(text)
        if not self._started:  # only now can the editor be asked whether to trust the project
            self._started = True
            await agent.start()
            for warning in agent.warnings():
                self.tell(warning)
        if not agent.status().model:
            raise UserError("No model is set. Run shortlog once in a terminal to choose one.")
        if name in _COMMANDS:
            try:
                await (agent.undo(*number_and_paths(argument)) if name == "undo" else agent.compact(argument))
            except (UserError, ModelError) as error:
                self.tell(str(error))
            return ev.TurnEnded(outcome="done")
        custom = agent.custom_commands.get(name)
        message = agent.message(text or "See the attachment.", expand_command(custom, argument) if custom else "")
        return await agent.turn(replace(message, attachments=(*message.attachments, *files)))

    def cancel(self) -> None:
        self.agent.interrupt()
        if self._work and not self._work.cancelling():
            self._work.cancel()

    async def aclose(self) -> None:
        self.cancel()
        if self._work:
            await asyncio.wait([self._work])
        await self.agent.aclose()


class Server:
    def __init__(self, rpc: Rpc, options: Options) -> None:
        self.threads: dict[str, Thread] = {}
        self._rpc, self._options = rpc, options

    def _thread(self, params: Json) -> Thread:
        if params["sessionId"] not in self.threads:
            raise UserError(f"No session {params['sessionId']} is open. Load it first.")
        return self.threads[params["sessionId"]]

    async def initialize(self, _: Json) -> Json:
        about = {"name": "shortlog", "version": version("shortlog")}
        return {"protocolVersion": 1, "agentCapabilities": acp.CAPABILITIES, "agentInfo": about, "authMethods": []}

    async def open(self, params: Json, resume: str | None = None) -> Json:
        options = self._options._replace(
            resume=resume, latest=False, mcp_servers=acp.servers(params.get("mcpServers") or ())
        )
        thread = Thread(self._rpc, Config(params["cwd"], options))
        self.threads[thread.id] = thread
        for event in thread.agent.history.past():
            thread.show(event, replaying=True)
        thread.agent.subscribe(thread.show)
        asyncio.get_running_loop().call_soon(thread.offer_commands)  # after the answer, which gives the id
        return {"sessionId": thread.id, "modes": acp.modes(thread.agent.status().mode)}

    async def load(self, params: Json) -> Json:
        if (unused := self.threads.get(params["sessionId"])) and not unused.agent.status().begun:
            return {"modes": acp.modes(unused.agent.status().mode)}  # it has no file yet
        if earlier := self.threads.pop(params["sessionId"], None):
            await earlier.aclose()
        return {"modes": (await self.open(params, params["sessionId"]))["modes"]}

    async def prompt(self, params: Json) -> Json:
        return await self._thread(params).prompt(params["prompt"])

    async def cancel(self, params: Json) -> Json:
        self._thread(params).cancel()
        return {}

    async def set_mode(self, params: Json) -> Json:
        if params["modeId"] not in MODES:
            raise UserError(f"The modes are {', '.join(MODES)}.")
        self._thread(params).agent.set_mode(params["modeId"])
        return {}


async def run(options: Options) -> int:
    server = Server(rpc := Rpc(), options)
    signals = Signals(rpc.close)
    verbs = {
        "new": server.open,
        "load": server.load,
        "prompt": server.prompt,
        "cancel": server.cancel,
        "set_mode": server.set_mode,
    }
    try:
        await rpc.serve({"initialize": server.initialize} | {f"session/{name}": each for name, each in verbs.items()})
    finally:
        await asyncio.gather(*(thread.aclose() for thread in server.threads.values()))
    return signals.status
