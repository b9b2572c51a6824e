"""What the REPL does with what the user types, and with what the agent reports."""

import asyncio
import importlib
import threading
import time

from shortlog import debug
from shortlog.agent import Agent
from shortlog.frontends.repl import commands
from shortlog.frontends.repl.asking import Asking
from shortlog.frontends.repl.choosing import Choosing
from shortlog.frontends.repl.commands import SlashCommand
from shortlog.frontends.repl.messages import message_of
from shortlog.frontends.repl.suggestion import Suggestion
from shortlog.frontends.repl.tasks import Tasks, Work
from shortlog.frontends.repl.user import ReplUser
from shortlog.frontends.repl.view import ScreenFrame
from shortlog.frontends.repl.waking import Waker
from shortlog.settings.config import Config
from shortlog_core import events as ev
from shortlog_core.context.prompts import slash_command
from shortlog_core.errors import UserError
from shortlog_core.models.errors import ModelError
from shortlog_core.permissions.questions import Answer
from shortlog_core.screen.routing import EnteredLine, ReplState, destination

_LONG_TURN_SECONDS = 10  # a turn that takes longer than this rings the bell when it ends
_USUAL_START_SECONDS = 0.1  # only a start that takes longer, as with a slow hook, gets a spinner
_QUIT_SECONDS = 2.0  # a second Ctrl+C within this time quits


class Repl:
    def __init__(self, config: Config, agent: Agent, user: ReplUser) -> None:
        self.config = config
        self.agent = agent
        self.user = user
        self.view = user.view
        self.quit_until = 0.0  # until this time, a second Ctrl+C quits
        self._last_enter_at: float | None = None
        self._deferred: list[EnteredLine] = []  # lines that wait for the main task to end
        self._tasks = Tasks(on_failure=self._show_error)
        self.suggestion = Suggestion(agent, user, self._tasks)
        self._waker = Waker(agent, user, self._tasks, start=self._start)
        agent.subscribe(self._on_event)
        user.is_models_work = self._is_models_work

    def _is_models_work(self) -> bool:
        return self.agent.history.in_turn and not self._tasks.is_called_from_alongside

    def _on_event(self, event: ev.Event) -> None:
        self.view.apply(event, self.agent.history)
        if isinstance(event, ev.UserMessage):
            self._show_queue()
        elif isinstance(event, ev.AssistantMessage):
            self.user.copyable = ""
        self.user.terminal.refresh()

    def _show_queue(self) -> None:
        for_the_turn = [message.typed or message.text for message in self.agent.turns.queued]
        self.view.queued = for_the_turn + [line.typed for line in self._deferred]

    @property
    def busy(self) -> bool:
        return self._tasks.has_main

    def frame(self, width: int, room: int) -> ScreenFrame:
        return self.view.frame(self.agent.history, width, room)

    # Lines that the user enters

    def submit(self, line: EnteredLine) -> bool:
        """Acts on a line. Returns False if it was refused, and should stay in the input line to be corrected."""
        self.user.terminal.refresh()
        name, argument = slash_command(line.text)
        command = commands.find(name, self.agent)
        timing = command.timing if command else None
        dialog = self.view.dialog
        now = time.monotonic()
        goes_to = destination(line, timing, self._state(), now)
        self._last_enter_at = now
        try:
            match goes_to:
                case Answer() as answer if isinstance(dialog, Asking):
                    self._answer(dialog, answer)
                case "marked" if isinstance(dialog, Asking):
                    self._answer(dialog, dialog.marked_answer)
                case "unclear" if isinstance(dialog, Asking):
                    dialog.ask_back(line)
                case "choice" if isinstance(dialog, Choosing):
                    return dialog.submit(line.text)
                case "not_on_offer" if isinstance(dialog, Asking):
                    dialog.decline(line)
                case "command" if command:
                    self._run_command(command, argument)
                case "own_command":  # `!command`
                    self._run_shell_command(line)
                case "later":
                    self._defer(line)
                case "queue":
                    self.agent.turns.queue(self._message(line))
                    self._show_queue()
                case "turn":
                    self._start(self._turn(self._message(line)))
        except Exception as error:
            self._show_error(error)
            if not name:  # not a slash command, so the text stays in the input line; a failed slash command is cleared
                return False
        return True

    def _answer(self, asking: Asking, answer: Answer) -> None:
        if answer.allows and asking.unclear_line:  # the words that came with the yes follow as a message
            self.agent.turns.queue(self._message(asking.unclear_line))
            self._show_queue()
        asking.settle(answer)

    def _state(self) -> ReplState:
        state = ReplState(busy=self.busy, in_turn=self.agent.history.in_turn, last_enter_at=self._last_enter_at)
        dialog = self.view.dialog
        if isinstance(dialog, Choosing):
            if dialog.asked_at is None:
                return state._replace(choosing="models_list", shown_at=dialog.shown_at)
            return state._replace(choosing="users_list", asked_at=dialog.asked_at)
        if isinstance(dialog, Asking) and not dialog.answer.done():
            return state._replace(question=dialog.question, shown_at=dialog.shown_at)
        return state

    def _run_command(self, command: SlashCommand, argument: str) -> None:
        self.view.seal()  # print the finished batches now, without waiting for their labels
        self.user.command_began_at = time.monotonic()
        work = command.run(self.agent, self.user, argument)
        if work is None:
            return
        if self.busy:
            self._start_alongside(work)
        else:
            self._start(work)

    def _run_shell_command(self, line: EnteredLine) -> None:
        self.view.seal()
        script = line.text.removeprefix("!").strip()
        if not script:
            raise UserError("Put a command after the !, like !git status.")
        self._start(self.agent.jobs.run_own(script))

    def _defer(self, line: EnteredLine) -> None:
        """Keeps the line until the main task has ended."""
        self.view.seal()
        # A permission question may be open when the line is submitted again. A line with no `began_at` (the time of
        # its first key press) never counts as an answer.
        self._deferred.append(line._replace(began_at=None))
        self._show_queue()
        if open_list := self.list_opened_by_user():
            open_list.dismiss()

    def list_opened_by_user(self) -> Choosing | None:
        """The open list of options, if the user opened it with a command such as /resume. None if the model opened it.

        Entering another command dismisses a list that the user opened.
        """
        dialog = self.view.dialog
        if isinstance(dialog, Choosing) and not dialog.by_model:
            return dialog
        return None

    def _message(self, line: EnteredLine) -> ev.UserMessage:
        self.view.seal()
        return message_of(line, self.agent)

    # Turns and other work

    async def _turn(self, message: ev.UserMessage) -> None:
        terminal = self.user.terminal
        has_model = await self.agent.models.ask_if_none()  # asks the user to choose a model if none is set
        if not has_model:
            terminal.put_back(message.text)
            return
        started = time.monotonic()
        ending = await self.agent.turns.run(message)
        took_long = time.monotonic() - started > _LONG_TURN_SECONDS
        if took_long or ending.outcome == "stuck":
            terminal.bell()
        if ending.outcome == "done" and not terminal.draft:
            self.suggestion.ask()

    def _start(self, work: Work) -> None:
        """Runs `work` as the main task."""
        self.suggestion.hide()
        self.view.start_doing("Working")
        self._tasks.start_main(work, then=self._take_up_what_waits)

    def _start_alongside(self, work: Work) -> None:
        task = self._tasks.start_alongside(work)
        if open_list := self.list_opened_by_user():
            task.add_done_callback(lambda _: open_list.dismiss())

    def _show_error(self, error: BaseException) -> None:
        if isinstance(error, UserError | ModelError | OSError):
            debug.log.traceback(error, "the REPL")
            self.user.tell(str(error), "error")
        else:
            self.user.tell(debug.unexpected(error, "the REPL").sentence, "error")

    def _take_up_what_waits(self) -> None:
        # Messages are still queued if the turn was interrupted or failed. The first one starts the next turn.
        if self.agent.turns.queued:
            self._start(self._turn(self.agent.turns.unqueue()))
        waiting = self._deferred
        self._deferred = []
        for line in waiting:
            if not self.submit(line):  # `submit` defers the line again if a new main task has started
                self.user.terminal.put_back(line.text)
        self._show_queue()
        self.user.terminal.refresh()

    # Keys

    def interrupt(self) -> bool:
        """Stops whatever is running. Returns whether anything was."""
        interrupted = self.agent.turns.interrupt() or bool(self._tasks.running())
        self.suggestion.drop()
        self._tasks.cancel()
        self.user.terminal.refresh()
        return interrupted

    def escape(self) -> None:
        """Closes a list that the user opened during a turn, and lets the turn go on. Otherwise it interrupts."""
        open_list = self.list_opened_by_user()
        if open_list and self.agent.history.in_turn:
            open_list.dismiss()
        else:
            self.interrupt()

    def quit_if_repeated(self) -> None:
        """Handles Ctrl+C on an empty line: quits if it is the second within _QUIT_SECONDS."""
        if time.monotonic() < self.quit_until:
            self.user.terminal.exit()
        self.quit_until = time.monotonic() + _QUIT_SECONDS
        self.user.terminal.refresh(_QUIT_SECONDS)  # to remove the hint "Ctrl+C again quits" when it expires

    def switch_view(self) -> None:
        self.view.switch(self.agent.history)
        self.user.terminal.refresh()

    def take_back(self) -> None:
        """Moves the last queued message back into the input line."""
        if self._deferred:
            text = self._deferred.pop().text
        else:
            message = self.agent.turns.unqueue(-1)
            text = message.typed or message.text
        self.user.terminal.put_back(text)
        self._show_queue()
        self.user.terminal.refresh()

    def edit_question(self) -> bool:
        """Opens the editor on the open question's text. Returns False if there is none to edit."""
        dialog = self.view.dialog
        if not isinstance(dialog, Asking) or not dialog.question.editable:
            return False
        self._start_alongside(self._answer_by_editing(dialog))
        return True

    async def _answer_by_editing(self, dialog: Asking) -> None:
        try:
            text = await self.user.terminal.edited(dialog.question.editable)
        finally:
            self.user.terminal.refresh()
        if not dialog.answer.done():
            dialog.answer.set_result(Answer("edited", text))

    def move_mark(self, by: int) -> None:
        if self.view.dialog:
            self._last_enter_at = None  # another key ends a held key's repeats
            self.view.dialog.move(by)
            self.user.terminal.refresh()

    # Starting and ending

    def begin(self, first_message: str) -> None:
        """Starts the agent, and then sends the message from the command line. Call it once the prompt is on screen."""
        if first_message:
            self._deferred.append(EnteredLine(typed=first_message, text=first_message))
        self._waker.begin()
        self._start(self._start_agent())
        self.view.start_doing("Starting", quiet_for=_USUAL_START_SECONDS)

    def run_only(self, work: Work) -> None:
        """An alternative to `begin`: runs only `work`, and then quits. Nothing that was typed meanwhile is sent."""
        self._tasks.start_main(work, then=self.user.terminal.exit)

    async def _start_agent(self) -> None:
        agent = self.agent
        await agent.start()
        threading.Thread(target=self._load_ahead, daemon=True).start()
        if agent.status().begun:  # a saved session was resumed
            self.view.resume(agent.status().session, agent.history)
        for warning in agent.warnings():
            self.user.tell(warning, "warning")
        if self.config.options.resume == "":  # --resume without an id
            await commands.resume(agent, self.user, prefix="")
        await agent.models.ask_if_none()  # asks the user to choose a model if none is set

    def _load_ahead(self) -> None:
        """Loads what the first turn needs, while the user types."""
        importlib.import_module("shortlog.screen.render")
        self.agent.models.load_ahead()

    async def aclose(self) -> None:
        self._waker.close()
        self._deferred.clear()
        while self.agent.turns.queued:
            self.agent.turns.unqueue()
        if tasks := self._tasks.running():
            self.interrupt()
            await asyncio.wait(tasks)
        self.suggestion.drop()
        await self.agent.aclose()
