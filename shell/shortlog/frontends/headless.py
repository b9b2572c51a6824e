"""Running one turn without the REPL, for `-p` and for the Python API."""

import asyncio
import json
import sys
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing

from shortlog.agent import Agent
from shortlog.models.client import Route
from shortlog.screen.printing import warn
from shortlog.settings.config import Config
from shortlog.signals import Signals
from shortlog_core import events as ev
from shortlog_core.context.prompts import expand_command, slash_command
from shortlog_core.errors import UserError
from shortlog_core.formats.messages import TurnReport
from shortlog_core.permissions.questions import Answer, Question
from shortlog_core.text import printable, well_formed
from shortlog_core.tools.builtin import job


class Nobody:
    """The agent's `User` for an unattended run: questions go unanswered, and remarks go to stderr."""

    present = False

    async def approve(self, question: Question) -> Answer:
        return Answer("nobody")

    async def ask(self, title: str, options: Sequence[str], secret: bool = False) -> None:
        return None

    def tell(self, text: str, level: ev.Level = "info") -> None:
        warn(text)


class HeadlessTurn:
    def __init__(self, config: Config, prompt: str, piped: str = "", script: Route | None = None) -> None:
        """`piped` is the text from stdin. `script` is a scripted model to use in place of a real one."""
        self._config = config
        self._prompt = prompt
        self._piped = piped
        self._script = script
        self._session = ""  # its id, once it is open
        self.stop = asyncio.Event()  # set it to interrupt the turn
        self.report = TurnReport()

    async def messages(self) -> AsyncGenerator[ev.Json, None]:
        """Runs the turn, and yields its messages in the stream-json output format. The last message is the result."""
        from uuid import uuid4

        async with aclosing(self.messages_without_ids()) as messages:
            async for fields in messages:
                yield {**fields, "uuid": str(uuid4()), "session_id": self._session}

    async def messages_without_ids(self) -> AsyncGenerator[ev.Json, None]:
        started = time.monotonic()
        if not (self._prompt + self._piped).strip():
            raise UserError("The prompt is empty.")
        if self._config.options.resume == "":  # --resume without an id
            raise UserError("Without the REPL there is no picker: give --resume an id, or use --continue.")
        async with aclosing(Agent(self._config, Nobody(), self._script)) as agent:
            await self._start(agent)
            message = agent.turns.message(self._prompt, self._text_to_send(agent))
            self._session = agent.status().session
            yield self._init_message(agent)
            async with aclosing(agent.turns.stream(message, self.stop)) as events:
                async for event in events:
                    fields = self.report.message(event)
                    if fields:  # some events have no message in the output format
                        yield fields
            if self.report.receipt is None:  # this turn had none, but earlier turns may have run checks
                self.report.earlier_standing = await agent.turns.standing()
            yield self.report.result(time.monotonic() - started)

    async def _start(self, agent: Agent) -> None:
        agent.subscribe(_warn_of)
        for warning in agent.warnings():
            warn(warning)
        if not agent.status().model:
            raise UserError(
                f'No model is set. Pass --model PROVIDER/MODEL, or set "model.name" in {self._config.user_file}, '
                "as /model NAME [URL] in the REPL does."
            )
        await agent.start()
        await agent.get_ready()  # looks up the model, and waits briefly for MCP servers

    def _text_to_send(self, agent: Agent) -> str:
        """The prompt, expanded if it names a custom slash command, followed by the piped text."""
        name, argument = slash_command(self._prompt)
        custom = agent.custom_commands.get(name)
        text = expand_command(custom, argument) if custom else self._prompt
        if self._piped:
            return f"{text}\n\n{self._piped}".strip("\n")
        return text

    def _init_message(self, agent: Agent) -> ev.Json:
        return {
            "type": "system",
            "subtype": "init",
            "model": agent.status().model,
            "cwd": self._config.root,
            "tools": agent.tools.names(),
        }


def _warn_of(event: ev.Event) -> None:
    if isinstance(event, ev.Notice):
        warn(event.text)
    elif isinstance(event, ev.JobEnded) and event.failed:
        warn(job.notice(event).text)
    elif isinstance(event, ev.Retrying):
        warn(f"{event.reason} Retrying in {event.delay:.1f} s.")


async def run(turn: HeadlessTurn, output_format: str) -> int:
    """Prints the turn in this format, and returns the exit status."""
    task = asyncio.current_task()
    # The format "json" prints all messages at the end, so it keeps them all. The other formats keep only the latest.
    kept: list[ev.Json] = []

    def on_signal() -> None:
        turn_has_begun = bool(kept)  # the first message is yielded just before the turn begins
        if task and not turn_has_begun:  # still starting up, so there is no turn to stop gracefully
            task.cancel()
        else:
            turn.stop.set()

    signals = Signals(on_signal)
    messages = turn.messages_without_ids() if output_format == "text" else turn.messages()  # uuid is slow to import
    try:
        async with aclosing(messages):
            async for message in messages:
                if output_format != "json":
                    kept.clear()
                kept.append(message)
                if output_format == "stream-json":
                    print(json.dumps(message), flush=True)
    except asyncio.CancelledError:
        return signals.status
    result = kept[-1]
    if output_format == "json":
        print(json.dumps(kept))
    elif output_format == "text":
        _print_as_text(result, turn.report.receipt)
    if signals.status:  # a signal stopped the turn
        return signals.status
    return 1 if result["is_error"] else 0


def _print_as_text(result: ev.Json, receipt: ev.Receipt | None) -> None:
    """Prints the answer on stdout. Warnings, errors and the receipt go to stderr."""
    refused_tools = dict.fromkeys(denial["tool_name"] for denial in result["permission_denials"])
    if refused_tools:
        warn(f"Calls of {', '.join(refused_tools)} were refused. See --approval-mode, --allowed-tools and deny rules.")
    if result["is_error"]:
        warn(result["result"])
    else:
        answer = printable(well_formed(result["result"]))
        print(answer.rstrip("\n"), flush=True)
    if receipt:
        from shortlog_core.screen.receipt import receipt_text

        print(printable(receipt_text(receipt)), file=sys.stderr, flush=True)
