"""Puts the REPL together, runs it, and finally prints the command that resumes the session."""

import shlex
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
from shortlog.signals import Signals
from shortlog_core.screen.blocks import Note


async def run(config: Config, prompt: str, script: Route | None, early: EarlyKeys | None) -> int:
    """Runs the REPL, and returns the exit status.

    `script` is a scripted model to use in place of a real one, as in the demo. `early` holds the keys typed during
    start-up, and is None if the terminal is dumb (`TERM=dumb`).
    """
    repl = _assemble(config, script)
    status = await _interact(repl, early, partial(repl.begin, prompt))
    session = repl.agent.status()
    if session.begun and not script:  # `begun`: the user did something, so the session was saved
        repl.view.show(Note(f"To go on: shortlog --resume {shlex.quote(repl.agent.sessions.handle())}"))
    _print_the_rest(repl)
    return status


async def sign_in(config: Config, early: EarlyKeys | None) -> int:
    """Runs only the dialog of /auth, for `--auth`. Editors rely on exit status 0 to mean that the user signed in."""
    from shortlog.settings.sign_in import read_sign_in

    repl = _assemble(config, script=None)
    answered = False

    async def ask() -> None:
        nonlocal answered
        await repl.agent.models.auth()
        answered = True

    status = await _interact(repl, early, lambda: repl.run_only(ask()))
    reloaded_config = Config(config.root, config.options)  # with what the dialog has just saved
    what_is_missing = read_sign_in(reloaded_config).lack()  # a sentence about a missing model or API key, or ""
    if what_is_missing:
        repl.view.show(Note(what_is_missing, "error"))
    _print_the_rest(repl)
    if status:  # a signal ended the REPL
        return status
    signed_in = answered and not what_is_missing
    return 0 if signed_in else 1


def _assemble(config: Config, script: Route | None) -> Repl:
    user = ReplUser(View(config.root, config.settings.compact))
    return Repl(config, Agent(config, user, script), user)


async def _interact(repl: Repl, early: EarlyKeys | None, begin: Callable[[], None]) -> int:
    """Runs the REPL until it quits, and closes it. Returns 0, or the exit status for the signal that ended it."""
    async with aclosing(repl):
        terminal = Terminal(repl, early) if early else DumbTerminal(repl)
        repl.user.terminal = terminal
        signals = Signals(terminal.exit, repl.interrupt)
        debug.tell_through(repl.user.tell)  # reports of internal errors now appear in the REPL
        with suppress(EOFError):  # the terminal was closed
            await terminal.run(begin)
    return signals.status


def _print_the_rest(repl: Repl) -> None:
    """Prints the output that the REPL had not drawn yet when it quit."""
    with suppress(OSError):  # the terminal has gone
        repl.view.seal()  # makes all pending output final, so that the frames below return it as `sealed`
        while repl.view.has_unprinted:
            frame = repl.frame(shutil.get_terminal_size().columns, room=0)
            print("\n".join(frame.sealed), flush=True)
