"""One turn with no REPL: `-p`, and what the Python API yields."""

import asyncio
import json
import sys
import time
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from shortlog.agent.agent import Agent
from shortlog.models.client import Route
from shortlog.settings.config import Config
from shortlog.signals import Signals
from shortlog_core import events as ev
from shortlog_core.context.prompts import expand_command, slash_command
from shortlog_core.errors import ModelError, UserError
from shortlog_core.formats.messages import TurnReport
from shortlog_core.text import printable, well_formed


def warn(text: str) -> None:
    print(f"shortlog: {printable(text)}", file=sys.stderr, flush=True)


async def turn_messages(
    config: Config,
    prompt: str,
    piped: str = "",
    stop: asyncio.Event | None = None,
    script: Route | None = None,
    on_notice: Callable[[str], None] = warn,
) -> AsyncGenerator[ev.Json, None]:
    started = time.monotonic()
    if not (prompt + piped).strip():
        raise UserError("The prompt is empty.")
    if config.options.resume == "":
        raise UserError("Without the REPL there is no picker: give --resume an id, or use --continue.")
    async with aclosing(Agent(config, script=script)) as agent:
        for warning in agent.warnings():
            on_notice(warning)
        if not agent.models.main_name:
            raise UserError(
                f'No model is set. Pass --model PROVIDER/MODEL, or set "model.name" in {config.user_file}, '
                "as /model NAME [URL] in the REPL does."
            )
        agent.start()
        try:
            await agent.models.resolve(agent.models.main_name, agent.session.emit)
        except ModelError as error:
            raise UserError(str(error)) from error
        name, argument = slash_command(prompt)
        text = expand_command(custom, argument) if (custom := agent.project.commands.get(name)) else prompt
        message = agent.message(prompt, f"{text}\n\n{piped}".strip("\n") if piped else text)

        def stamped(fields: ev.Json) -> ev.Json:
            return {**fields, "uuid": _uuid(), "session_id": agent.session.id}

        agent.session.listeners.append(lambda event: _notice(event, on_notice))
        await agent.toolbox.mcp.wait_briefly()
        tools = [tool.name for tool in agent.loop.runner.tools()]
        about = {"model": agent.models.main_name, "cwd": config.root, "tools": tools}
        yield stamped({"type": "system", "subtype": "init", **about})
        report = TurnReport()
        async with aclosing(agent.run(message, stop or asyncio.Event())) as events:
            async for event in events:
                if fields := report.message(event):
                    yield stamped(fields)
        yield stamped(report.result(time.monotonic() - started))


def _uuid() -> str:
    from uuid import uuid4

    return str(uuid4())


def _notice(event: ev.Event, on_notice: Callable[[str], None]) -> None:
    if isinstance(event, ev.Notice):
        on_notice(event.text)
    elif isinstance(event, ev.Retrying):
        on_notice(f"{event.reason} Retrying in {event.delay:.1f} s.")


async def run(config: Config, prompt: str, piped: str, output_format: str, script: Route | None) -> int:
    stop, task = asyncio.Event(), asyncio.current_task()
    seen: list[ev.Json] = []
    # Before the turn begins there is nothing to wind down.
    signals = Signals(lambda: stop.set() if seen or not task else task.cancel())
    try:
        async with aclosing(turn_messages(config, prompt, piped, stop, script)) as messages:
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
            print(printable(well_formed(result["result"])).rstrip("\n"))
    return signals.status or int(result["is_error"])
