"""One turn with no REPL: `-p`, and what the Python API yields."""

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
from shortlog_core.screen.log import receipt_row
from shortlog_core.text import printable, well_formed
from shortlog_core.tools.builtin import job


class Nobody:
    """The user of a run in which nobody can be asked."""

    present = False

    async def approve(self, question: Question) -> Answer:
        return Answer("nobody")

    async def ask(self, title: str, options: Sequence[str], secret: bool = False) -> None:
        return None

    def tell(self, text: str, level: ev.Level = "info") -> None:
        warn(text)


async def turn_messages(
    config: Config,
    prompt: str,
    piped: str = "",
    stop: asyncio.Event | None = None,
    script: Route | None = None,
    report: TurnReport | None = None,
) -> AsyncGenerator[ev.Json, None]:
    started = time.monotonic()
    if not (prompt + piped).strip():
        raise UserError("The prompt is empty.")
    if config.options.resume == "":
        raise UserError("Without the REPL there is no picker: give --resume an id, or use --continue.")
    async with aclosing(Agent(config, Nobody(), script)) as agent:
        agent.subscribe(_notice)
        for warning in agent.warnings():
            warn(warning)
        status = agent.status()
        if not status.model:
            raise UserError(
                f'No model is set. Pass --model PROVIDER/MODEL, or set "model.name" in {config.user_file}, '
                "as /model NAME [URL] in the REPL does."
            )
        await agent.start()
        await agent.get_ready()
        name, argument = slash_command(prompt)
        text = expand_command(custom, argument) if (custom := agent.custom_commands.get(name)) else prompt
        message = agent.turns.message(prompt, f"{text}\n\n{piped}".strip("\n") if piped else text)

        def stamped(fields: ev.Json) -> ev.Json:
            return {**fields, "uuid": _uuid(), "session_id": status.session}

        about = {"model": status.model, "cwd": config.root, "tools": agent.tools.names()}
        yield stamped({"type": "system", "subtype": "init", **about})
        report = report or TurnReport()
        async with aclosing(agent.turns.stream(message, stop or asyncio.Event())) as events:
            async for event in events:
                if fields := report.message(event):
                    yield stamped(fields)
        yield stamped(report.result(time.monotonic() - started))


def _uuid() -> str:
    from uuid import uuid4

    return str(uuid4())


def _notice(event: ev.Event) -> None:
    if isinstance(event, ev.Notice):
        warn(event.text)
    elif isinstance(event, ev.JobEnded) and event.failed:
        warn(job.notice(event).text)
    elif isinstance(event, ev.Retrying):
        warn(f"{event.reason} Retrying in {event.delay:.1f} s.")


async def run(config: Config, prompt: str, piped: str, output_format: str, script: Route | None) -> int:
    stop, task = asyncio.Event(), asyncio.current_task()
    seen: list[ev.Json] = []
    report = TurnReport()
    # Before the turn begins there is nothing to wind down.
    signals = Signals(lambda: stop.set() if seen or not task else task.cancel())
    try:
        async with aclosing(turn_messages(config, prompt, piped, stop, script, report)) as messages:
            async for message in messages:
                seen = seen if output_format == "json" else []
                seen.append(message)
                if output_format == "stream-json":
                    print(json.dumps(message), flush=True)
    except asyncio.CancelledError:
        return signals.status
    result = seen[-1]
    if output_format == "json":
        print(json.dumps(seen))
    elif output_format == "text":
        if denied := dict.fromkeys(denial["tool_name"] for denial in result["permission_denials"]):
            warn(f"Calls of {', '.join(denied)} were refused. See --approval-mode, --allowed-tools and deny rules.")
        if result["is_error"]:
            warn(result["result"])
        else:
            print(printable(well_formed(result["result"])).rstrip("\n"), flush=True)
        if report.receipt != ev.Receipt():
            print(printable(receipt_row(report.receipt).text), file=sys.stderr, flush=True)
    return signals.status or int(result["is_error"])
