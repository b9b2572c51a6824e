"""Puts the REPL together, runs it, and says how to go on afterwards."""

import shutil
from contextlib import aclosing, suppress
from functools import partial

from shortlog.agent import Agent
from shortlog.frontends.repl.controller import Repl
from shortlog.frontends.repl.desk import Desk
from shortlog.frontends.repl.dumb import DumbTerminal
from shortlog.frontends.repl.opening import EarlyKeys
from shortlog.frontends.repl.terminal import Terminal
from shortlog.frontends.repl.view import View
from shortlog.models.client import Route
from shortlog.settings.config import Config
from shortlog.signals import Signals
from shortlog_core.screen.blocks import Note


async def run(config: Config, prompt: str, script: Route | None, early: EarlyKeys | None) -> int:
    """With no `early` line, the terminal is one whose cursor cannot be moved."""
    desk = Desk(view := View(config.root, config.settings.compact))
    async with aclosing(Repl(config, agent := Agent(config, desk, script), desk)) as repl:
        desk.terminal = terminal = Terminal(repl, early) if early else DumbTerminal(repl)
        signals = Signals(terminal.exit, repl.interrupt)
        with suppress(EOFError):  # the terminal was closed
            await terminal.run(partial(repl.begin, prompt))
    with suppress(OSError):
        if agent.status().begun and not script:
            view.show(Note(f"To go on: shortlog --resume {agent.status().session}"))
        view.seal()
        while view.behind:
            print("\n".join(view.frame(shutil.get_terminal_size().columns, 0)[0]), flush=True)
    return signals.status
