"""The REPL's controller: it joins the keys, the agent and the view."""

import asyncio
import importlib
import json
import os
import shutil
import threading
import time
from collections.abc import Coroutine, Sequence
from contextlib import aclosing, suppress
from typing import Any, cast

from prompt_toolkit.formatted_text import StyleAndTextTuples

from shortlog.agent.agent import Agent
from shortlog.agent.approvals import Answer, Question
from shortlog.frontends.repl import commands, status
from shortlog.frontends.repl.dialogs import Asking, Choosing
from shortlog.frontends.repl.dumb import DumbTerminal
from shortlog.frontends.repl.model_choice import choose_model
from shortlog.frontends.repl.opening import EarlyKeys
from shortlog.frontends.repl.terminal import Terminal
from shortlog.frontends.repl.view import View
from shortlog.models.client import Route
from shortlog.settings.config import Config
from shortlog.signals import Signals
from shortlog_core import events as ev
from shortlog_core.context.prompts import expand_command, slash_command
from shortlog_core.errors import ModelError, UserError
from shortlog_core.permissions.policy import next_mode
from shortlog_core.screen.blocks import Note, Preview

_LONG_TURN_SECONDS = 10
_QUIT_SECONDS = 2.0


class Repl:
    def __init__(self, config: Config, prompt: str, script: Route | None, early: EarlyKeys | None) -> None:
        self.config = config
        self.agent = Agent(config, self.ask, script)
        self.view = View(config.root, config.settings.compact)
        self.suggestion = ""
        self.terminal: Terminal | DumbTerminal = Terminal(self, early) if early else DumbTerminal(self)
        self._first_message = prompt
        self._work: asyncio.Task[None] | None = None
        self._later: list[tuple[str, str]] = []  # typed while something other than a turn was running
        self._suggesting: asyncio.Task[None] | None = None
        self._side_work: asyncio.Task[None] | None = None
        self._quit_until = 0.0
        self.agent.session.listeners.append(self._on_event)

    def _on_event(self, event: ev.Event) -> None:
        self.view.apply(event, self.agent.session.history)
        if isinstance(event, ev.UserMessage):
            self._show_queue()
        self.terminal.refresh()

    def _show_queue(self) -> None:
        self.view.queued = [*(m.typed or m.text for m in self.agent.loop.queued), *(typed for typed, _ in self._later)]

    def note(self, text: str, level: ev.Level = "info") -> None:
        self.view.show(Note(text, level))
        self.terminal.refresh()

    @property
    def busy(self) -> bool:
        return self._work is not None

    def status(self, width: int) -> StyleAndTextTuples:
        if self.busy and self.view.doing and not self.view.dialog:
            return status.status_line(self.agent, self.view.doing, self.view.since, width)
        return status.status_line(self.agent, "Ctrl+C again quits" * (time.monotonic() < self._quit_until), None, width)

    def next_frame(self) -> float | None:
        """Seconds until the screen changes by itself. At rest it never does."""
        now, deadline = time.monotonic(), self.view.transcript.deadline()
        waits = [0.0] * self.view.behind + [status.TICK_SECONDS] * (self.busy and not self.view.dialog)
        return min([*waits, *(at - now for at in (deadline, self._quit_until) if at and at > now - 0.01)], default=None)

    def command_names(self) -> dict[str, str]:
        custom = {name: command.description for name, command in self.agent.project.commands.items()}
        built_in = {name: command.about for name, command in commands.COMMANDS.items()}
        return built_in | {name: about for name, about in custom.items() if name not in built_in}

    def submit(self, typed: str, text: str) -> bool:
        """`text` is `typed` with its pastes unfolded. Returns False to leave it in the input line."""
        dialog = self.view.dialog
        self.terminal.refresh()
        name, argument = slash_command(text)
        command = commands.COMMANDS.get(commands.ALIASES.get(name, name))
        if isinstance(dialog, Choosing) and not command:
            dialog.submit(text)
            return True
        if not text or (isinstance(dialog, Asking) and text.lower() in ("y", "a", "n")):
            return True
        self.view.seal()
        try:
            if command and command.at_once:
                command.at_once(self, argument)
            elif self.busy and (command or typed.startswith("!") or not self.agent.session.history.in_turn):
                self._later.append((typed, text))
                if isinstance(dialog, Choosing):
                    dialog.dismiss()
            elif command and command.in_turn:
                self._start(command.in_turn(self, argument))
            elif typed.startswith("!"):
                self._start(commands.run_own(self, text[1:].strip()))
            else:
                self._send(self.agent.message(typed, self._expanded(name, argument) or text))
        except UserError as error:
            self.note(str(error), "error")
            return bool(name)
        self._show_queue()
        return True

    def _expanded(self, name: str, argument: str) -> str:
        if name and name not in self.agent.project.commands:
            if os.path.exists(f"/{name}"):
                return ""
            raise UserError(f"There is no command /{name}. /help lists them.")
        return expand_command(self.agent.project.commands[name], argument) if name else ""

    def _send(self, message: ev.UserMessage) -> None:
        if self.busy:
            self.agent.loop.queued.append(message)
        else:
            self._start(self._turn(message))

    async def _turn(self, message: ev.UserMessage) -> None:
        if not self.agent.models.main_name and not await choose_model(self):
            self.terminal.put_back(message.text)
            return
        started = time.monotonic()
        ending = await self.agent.turn(message)
        if time.monotonic() - started > _LONG_TURN_SECONDS or ending.outcome == "stuck":
            self.terminal.bell()
        if ending.outcome == "done" and self.config.settings.suggestions and not self.terminal.draft:
            self._suggesting = asyncio.create_task(self._suggest())

    async def _suggest(self) -> None:
        self.suggestion = await self.agent.labeller.suggest(self.agent.session)
        self.terminal.refresh()

    def drop_suggestion(self) -> None:
        self.suggestion = ""
        if self._suggesting:
            self._suggesting.cancel()

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        self.drop_suggestion()
        self.view.doing, self.view.since = "Working", time.monotonic()
        self._work = asyncio.create_task(work)
        self._work.add_done_callback(self._ended)

    def alongside(self, work: Coroutine[Any, Any, None]) -> None:
        """Runs now, even during a turn. At rest it is the work in hand, so that the next message waits for it."""
        if not self.busy:
            self._start(work)
            return
        self._side_work = asyncio.create_task(work)
        self._side_work.add_done_callback(self._report)
        if isinstance(dialog := self.view.dialog, Choosing):
            self._side_work.add_done_callback(lambda _: dialog.dismiss())

    def _report(self, work: asyncio.Task[None]) -> None:
        if not work.cancelled() and (error := work.exception()):
            expected = isinstance(error, UserError | ModelError | OSError)
            self.note(str(error) if expected else f"shortlog failed unexpectedly: {error!r}", "error")

    def _ended(self, work: asyncio.Task[None]) -> None:
        self._work = None
        self._report(work)
        queued, later = self.agent.loop.queued, self._later
        self._later = []
        if queued:  # sent during a turn that was interrupted or failed: the user's redirection
            self._start(self._turn(queued.pop(0)))
        for typed, text in later:
            if not self.submit(typed, text):
                self.terminal.put_back(text)
        self._show_queue()
        self.terminal.refresh()

    def interrupt(self) -> bool:
        """Whether there was anything to interrupt."""
        interrupted = self.busy or self.agent.labeller.busy
        self.agent.labeller.cancel()
        self.drop_suggestion()
        if self._work and not self._work.cancelling():
            self._work.cancel()
        self.terminal.refresh()
        return interrupted

    def maybe_quit(self) -> None:
        if time.monotonic() < self._quit_until:
            self.terminal.exit()
        self._quit_until = time.monotonic() + _QUIT_SECONDS
        self.terminal.refresh(_QUIT_SECONDS)

    def next_mode(self) -> None:
        approvals = self.agent.approvals
        approvals.policy = approvals.policy._replace(mode=next_mode(approvals.policy.mode))

    def switch_view(self) -> None:
        self.view.switch(self.agent.session.history)
        self.terminal.refresh()

    async def _dialog(self, dialog: Asking | Choosing) -> Any:
        self.view.dialog = dialog
        self.terminal.refresh()
        try:
            return await dialog.answer
        finally:
            self.view.dialog = None
            self.terminal.refresh()

    async def ask(self, question: Question) -> Answer:
        self.terminal.bell()
        return cast(Answer, await self._dialog(Asking(question)))

    async def choose(self, title: str, options: Sequence[str]) -> int | str | None:
        return cast(int | str | None, await self._dialog(Choosing(title, options)))

    def answer(self, key: str) -> None:
        if isinstance(dialog := self.view.dialog, Asking) and not dialog.answer.done():
            dialog.answer.set_result(cast(Answer, key))

    def move_choice(self, by: int) -> None:
        if isinstance(dialog := self.view.dialog, Choosing) and dialog.options:
            dialog.selected = (dialog.selected + by) % len(dialog.options)
            self.terminal.refresh()

    def begin(self) -> None:
        """What it starts runs once the prompt is on screen."""
        if self._first_message:
            self._later.append((self._first_message, self._first_message))
        self._start(self._open())

    async def _open(self) -> None:
        if self.config.trusted is None:
            await self._ask_for_trust()
        agent = self.agent
        agent.toolbox.commands.on_exit = self.terminal.refresh
        agent.start()
        threading.Thread(target=_import_ahead, args=(bool(agent.models.endpoints),), daemon=True).start()
        if agent.session.begun:
            self.view.resume(agent.session.id, agent.session.history)
        for warning in agent.warnings():
            self.note(warning, "warning")
        if self.config.options.resume == "":
            await commands.resume(self, "")
        if not agent.models.main_name:
            await choose_model(self)

    async def _ask_for_trust(self) -> None:
        settings = Preview(
            json.dumps(self.config.guarded, indent=2, ensure_ascii=False), title=".shortlog/settings.json"
        )
        reason = "trust it only if you know the project: they can run programs and send your code elsewhere"
        try:
            answer = await self.ask(Question("this project's settings", settings, reason))
        except asyncio.CancelledError:
            return
        self.config.remember_trust(answer == "y")
        if answer == "y":
            await self.agent.aclose()
            self.agent = Agent(self.config, self.ask)
            self.agent.session.listeners.append(self._on_event)

    async def aclose(self) -> None:
        self._later.clear()
        self.agent.loop.queued.clear()
        if work := self._work:
            self.interrupt()
            await asyncio.wait([work])
        self.drop_suggestion()
        await self.agent.aclose()


def _import_ahead(direct: bool) -> None:
    """What the first turn needs is loaded while the user types."""
    for name in (
        "shortlog.screen.render",
        *(("shortlog.models.direct", "httpcore2", "anyio._backends._asyncio") * direct),
    ):
        importlib.import_module(name)


async def run(config: Config, prompt: str, script: Route | None, early: EarlyKeys | None) -> int:
    """With no `early` line, the terminal is one whose cursor cannot be moved."""
    async with aclosing(Repl(config, prompt, script, early)) as repl:
        signals = Signals(repl.terminal.exit, repl.interrupt)
        with suppress(EOFError):  # the terminal was closed
            await repl.terminal.run(repl.begin)
    with suppress(OSError):
        session = repl.agent.session
        if session.begun and not script:
            repl.view.show(Note(f"To go on: shortlog --resume {session.id}"))
        repl.view.seal()
        while repl.view.behind:
            print("\n".join(repl.view.frame(shutil.get_terminal_size().columns, 0)[0]), flush=True)
    return signals.status
