"""Puts the REPL together, runs it, and says how to go on afterwards."""

import shutil
from collections.abc import Callable
from contextlib import aclosing, suppress
from functools import partial

from shortlog import debug
from shortlog.agent import Agent
from shortlog.frontends.repl.controller import Repl
from shortlog.frontends.repl.dumb import DumbTerminal
from shortlog.frontends.repl.opening import EarlyKeys
from shortlog.frontends.repl.terminal import Terminal
from shortlog.frontends.repl.user import ReplUser
from shortlog.frontends.repl.view import View
from shortlog.models.client import Route
from shortlog.settings.config import Config
from shortlog.settings.sign_in import read_sign_in
from shortlog.signals import Signals
from shortlog_core.screen.blocks import Note


async def run(config: Config, prompt: str, script: Route | None, early: EarlyKeys | None) -> int:
    """Runs the REPL, and returns the exit status. `early` is None in a terminal whose cursor cannot be moved."""
    repl = _assemble(config, script)
    status = await _interact(repl, early, partial(repl.begin, prompt))
    session = repl.agent.status()
    if session.begun and not script:
        repl.view.show(Note(f"To go on: shortlog --resume {session.session}"))
    _print_the_rest(repl)
    return status


async def sign_in(config: Config, early: EarlyKeys | None) -> int:
    """Asks the questions of /auth and nothing else, for `--auth`. An editor takes exit status 0 for success."""
    repl = _assemble(config, script=None)
    answered = False

    async def ask() -> None:
        nonlocal answered
        await repl.agent.models.auth()
        answered = True

    status = await _interact(repl, early, lambda: repl.run_only(ask()))
    lack = read_sign_in(Config(config.root, config.options)).lack()
    if lack:
        repl.view.show(Note(lack, "error"))
    _print_the_rest(repl)
    if status:
        return status
    signed_in = answered and not lack
    return 0 if signed_in else 1


def _assemble(config: Config, script: Route | None) -> Repl:
    user = ReplUser(View(config.root, config.settings.compact))
    return Repl(config, Agent(config, user, script), user)


async def _interact(repl: Repl, early: EarlyKeys | None, begin: Callable[[], None]) -> int:
    """Runs the REPL until it quits, and closes it. Returns the exit status that a signal calls for, or 0."""
    async with aclosing(repl):
        terminal = Terminal(repl, early) if early else DumbTerminal(repl)
        repl.user.terminal = terminal
        signals = Signals(terminal.exit, repl.interrupt)
        debug.tell_through(repl.user.tell)
        with suppress(EOFError):  # the terminal was closed
            await terminal.run(begin)
    return signals.status


def _print_the_rest(repl: Repl) -> None:
    with suppress(OSError):  # the terminal has gone
        repl.view.seal()
        while repl.view.behind:
            frame = repl.frame(shutil.get_terminal_size().columns, room=0)
            print("\n".join(frame.sealed), flush=True)
