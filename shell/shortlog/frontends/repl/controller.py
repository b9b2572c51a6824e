"""What the REPL does with what the user types, and with what the agent reports."""

import asyncio
import importlib
import os
import threading
import time

from shortlog.agent import Agent
from shortlog.frontends.repl import commands
from shortlog.frontends.repl.commands import Work
from shortlog.frontends.repl.dialogs import Asking, Choosing
from shortlog.frontends.repl.user import ReplUser
from shortlog.settings.config import Config
from shortlog_core import events as ev
from shortlog_core.context.prompts import expand_command, slash_command
from shortlog_core.errors import UserError
from shortlog_core.models.errors import ModelError
from shortlog_core.permissions import questions

_LONG_TURN_SECONDS = 10
_QUIT_SECONDS = 2.0


class Repl:
    def __init__(self, config: Config, agent: Agent, user: ReplUser) -> None:
        self.config = config
        self.agent = agent
        self.user = user
        self.view = user.view
        self.suggestion = ""
        self.quit_until = 0.0  # till then, a second Ctrl+C quits
        self._work: asyncio.Task[None] | None = None
        self._later: list[tuple[str, str]] = []  # typed while something other than a turn was running
        self._suggesting: asyncio.Task[None] | None = None
        self._side_work: asyncio.Task[None] | None = None
        agent.subscribe(self._on_event)

    def _on_event(self, event: ev.Event) -> None:
        self.view.apply(event, self.agent.history)
        if isinstance(event, ev.UserMessage):
            self._show_queue()
        self.user.terminal.refresh()

    def _show_queue(self) -> None:
        self.view.queued = [*(m.typed or m.text for m in self.agent.turns.queued), *(typed for typed, _ in self._later)]

    @property
    def busy(self) -> bool:
        return self._work is not None

    def submit(self, typed: str, text: str, began: float = 0.0) -> bool:
        """`text` is `typed` with its pastes unfolded, begun at the time `began`. False leaves it in the line."""
        dialog = self.view.dialog
        self.user.terminal.refresh()
        name, argument = slash_command(text)
        command = commands.COMMANDS.get(commands.ALIASES.get(name, name))
        in_turn = self.agent.history.in_turn  # the model's question may have come in the middle of a message
        if (
            isinstance(dialog, Choosing)
            and not command
            and (not in_turn or questions.is_reply(began or time.monotonic(), dialog.shown_at))
        ):
            dialog.submit(text)
            return True
        if not text or (isinstance(dialog, Asking) and not command and self._answered(dialog, text, began)):
            return True
        self.view.seal()
        try:
            if command and command.at_once:
                if work := command.at_once(self.agent, self.user, argument):
                    self._alongside(work)
            elif self.busy and (command or typed.startswith("!") or not self.agent.history.in_turn):
                self._later.append((typed, text))
                if isinstance(dialog, Choosing) and not in_turn:
                    dialog.dismiss()
            elif command and command.in_turn:
                self._start(command.in_turn(self.agent, self.user, argument))
            elif typed.startswith("!"):
                if not text[1:].strip():
                    raise UserError("Put a command after the !, like !git status.")
                self._start(self.agent.jobs.run_own(text[1:].strip()))
            else:
                self._send(self.agent.turns.message(typed, self._expanded(name, argument) or text))
        except UserError as error:
            self.user.tell(str(error), "error")
            return bool(name)
        self._show_queue()
        return True

    def _answered(self, dialog: Asking, text: str, began: float) -> bool:
        """False if the text is a message, which waits while the question stays."""
        if dialog.answer.done() or not questions.is_reply(began, dialog.shown_at):
            return False
        if answer := questions.read_answer(text, dialog.question):
            dialog.answer.set_result(answer)
        elif text.lower() in ("a", "always"):
            self.user.tell(f'"{text}" is not on offer for this question.', "warning")
        else:
            return False
        return True

    def _expanded(self, name: str, argument: str) -> str:
        if name and name not in self.agent.custom_commands:
            if os.path.exists(f"/{name}"):
                return ""
            raise UserError(f"There is no command /{name}. /help lists them.")
        return expand_command(self.agent.custom_commands[name], argument) if name else ""

    def _send(self, message: ev.UserMessage) -> None:
        if self.busy:
            self.agent.turns.queue(message)
        else:
            self._start(self._turn(message))

    async def _turn(self, message: ev.UserMessage) -> None:
        terminal = self.user.terminal
        if not await self.agent.models.ask_if_none():
            terminal.put_back(message.text)
            return
        started = time.monotonic()
        ending = await self.agent.turns.run(message)
        if time.monotonic() - started > _LONG_TURN_SECONDS or ending.outcome == "stuck":
            terminal.bell()
        if ending.outcome == "done" and not terminal.draft:
            self._suggesting = asyncio.create_task(self._suggest())

    async def _suggest(self) -> None:
        self.suggestion = await self.agent.turns.suggest()
        self.agent.turns.speculate(self.suggestion)
        self.user.terminal.refresh()

    def drop_suggestion(self, draft: str | None = "") -> None:
        """The work on it goes on while the `draft` is the suggestion, or with None, for a turn to decide on."""
        if draft is not None:
            self.agent.turns.drop_speculation(unless=draft)
        self.suggestion = ""
        if self._suggesting:
            self._suggesting.cancel()

    def _start(self, work: Work) -> None:
        self.drop_suggestion(None)
        self.view.doing, self.view.since = "Working", time.monotonic()
        self._work = asyncio.create_task(work)
        self._work.add_done_callback(self._ended)

    def _alongside(self, work: Work) -> None:
        """Runs now, even during a turn. At rest it is the work in hand, so that the next message waits for it."""
        if not self.busy:
            self._start(work)
            return
        self._side_work = asyncio.create_task(work)
        self._side_work.add_done_callback(self._report)
        if isinstance(dialog := self.view.dialog, Choosing) and not self.agent.history.in_turn:
            self._side_work.add_done_callback(lambda _: dialog.dismiss())

    def _report(self, work: asyncio.Task[None]) -> None:
        if not work.cancelled() and (error := work.exception()):
            expected = isinstance(error, UserError | ModelError | OSError)
            self.user.tell(str(error) if expected else f"shortlog failed unexpectedly: {error!r}", "error")

    def _ended(self, work: asyncio.Task[None]) -> None:
        self._work = None
        self._report(work)
        later, self._later = self._later, []
        if self.agent.turns.queued:  # sent during a turn that was interrupted or failed: the user's redirection
            self._start(self._turn(self.agent.turns.unqueue()))
        for typed, text in later:
            if not self.submit(typed, text):
                self.user.terminal.put_back(text)
        self._show_queue()
        self.user.terminal.refresh()

    def interrupt(self) -> bool:
        """Whether there was anything to interrupt."""
        interrupted = self.agent.turns.interrupt() or self.busy
        self.drop_suggestion()
        if self._work and not self._work.cancelling():
            self._work.cancel()
        self.user.terminal.refresh()
        return interrupted

    def maybe_quit(self) -> None:
        if time.monotonic() < self.quit_until:
            self.user.terminal.exit()
        self.quit_until = time.monotonic() + _QUIT_SECONDS
        self.user.terminal.refresh(_QUIT_SECONDS)

    def switch_view(self) -> None:
        self.view.switch(self.agent.history)
        self.user.terminal.refresh()

    def take_back(self) -> None:
        """The last queued message goes back into the input line."""
        self.user.terminal.put_back(
            self._later.pop()[1] if self._later else (m := self.agent.turns.unqueue(-1)).typed or m.text
        )
        self._show_queue()
        self.user.terminal.refresh()

    def move_choice(self, by: int) -> None:
        if isinstance(dialog := self.view.dialog, Choosing) and dialog.options:
            dialog.selected = (dialog.selected + by) % len(dialog.options)
            self.user.terminal.refresh()

    def begin(self, first_message: str) -> None:
        """What it starts runs once the prompt is on screen."""
        if first_message:
            self._later.append((first_message, first_message))
        self._start(self._open())

    def run_only(self, work: Work) -> None:
        """In place of `begin`: the REPL quits when this work ends, and sends nothing that was typed meanwhile."""
        self._work = asyncio.create_task(work)
        self._work.add_done_callback(self._report)
        self._work.add_done_callback(lambda _: self.user.terminal.exit())

    async def _open(self) -> None:
        agent = self.agent
        await agent.start()
        threading.Thread(target=self._load_ahead, daemon=True).start()
        if agent.status().begun:
            self.view.resume(agent.status().session, agent.history)
        for warning in agent.warnings():
            self.user.tell(warning, "warning")
        if self.config.options.resume == "":
            await commands.resume(agent, self.user, "")
        await agent.models.ask_if_none()

    def _load_ahead(self) -> None:
        """What the first turn needs is loaded while the user types."""
        importlib.import_module("shortlog.screen.render")
        self.agent.models.load_ahead()

    async def aclose(self) -> None:
        self._later.clear()
        while self.agent.turns.queued:
            self.agent.turns.unqueue()
        if work := self._work:
            self.interrupt()
            await asyncio.wait([work])
        self.drop_suggestion()
        await self.agent.aclose()
