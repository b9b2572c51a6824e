"""The agent as a front end knows it: methods to call, events to hear, and folds of the log to read."""

import asyncio
import os
import time
from collections.abc import AsyncGenerator, Callable, Container, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from shortlog.agent.approvals import Approvals
from shortlog.agent.labeller import Labeller
from shortlog.agent.loop import Loop
from shortlog.agent.model_choice import ModelChoice
from shortlog.agent.pipeline import CallPipeline
from shortlog.agent.requests import Requests
from shortlog.agent.sessions import Sessions
from shortlog.agent.spending import Spending
from shortlog.agent.subagent import run_subagent
from shortlog.models.client import Models, Route
from shortlog.models.listings import Listings
from shortlog.session.log import Emit, Session
from shortlog.settings.config import Config
from shortlog.settings.keys import Keys, provider_variables
from shortlog.settings.project import Project, git_status
from shortlog.tools.workspace import Workspace
from shortlog.user import User
from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.checks.receipt import receipt_of
from shortlog_core.context import compaction, prompts
from shortlog_core.errors import UserError
from shortlog_core.labels.gate import labels_enabled
from shortlog_core.models.errors import ModelError
from shortlog_core.permissions import trust
from shortlog_core.permissions.listing import ListedRule, granted_in_brief
from shortlog_core.permissions.modes import next_mode
from shortlog_core.permissions.policy import Policy
from shortlog_core.permissions.questions import Preview
from shortlog_core.session.batch import Batch
from shortlog_core.session.history import History
from shortlog_core.session.reading import SessionSummary
from shortlog_core.session.usage import Stats
from shortlog_core.text import one_line, short_path
from shortlog_core.tools.builtin import job
from shortlog_core.tools.mcp import ServerState

if TYPE_CHECKING:
    from shortlog.agent.hook_runner import HookRunner
    from shortlog.agent.speculation import Speculation
    from shortlog_core.screen.blocks import Block


class AgentStatus(NamedTuple):
    session: str
    begun: bool  # the user has done something, so the session is saved
    model: str
    mode: ev.Mode
    tokens: int
    window: int | None
    effort: ev.Effort | None
    unasked: str  # what answers of `a` have let run


class JobState(NamedTuple):
    number: int
    command: str
    state: str
    lines: tuple[str, ...]


class Agent:
    def __init__(self, config: Config, user: User, script: Route | None = None) -> None:
        """Raises UserError, and then leaves nothing behind. Starts nothing in the background: `start` does."""
        options = config.options
        self._config = config
        self._user = user
        self._script = script
        self._environment = config.environment
        self._keys = Keys(config.data)
        self._with_keys = provider_variables(config)
        self._sessions = Sessions(config)
        self._project = Project(config.root, config.folder)
        self._prompt = prompts.system_prompt(
            self._project.surroundings._replace(
                added_folders=config.added_folders, appended=options.append_system_prompt
            )
        )
        self._speculation: Speculation | None = None
        self._turn: asyncio.Task[object] | None = None
        self._session = self._sessions.first()
        try:
            self._workspace = Workspace(config, self._session, self._child_environment)
        except BaseException:
            self._session.close()
            raise
        self._apply_settings()

    def _apply_settings(self) -> None:
        config, settings = self._config, self._config.settings
        self._models = Models(settings, self._with_keys, self._script, Listings(config.data))
        self._labeller = Labeller(self._models, labels_enabled(self._environment, settings.labels))
        self._choice = ModelChoice(
            config, self._models, self._labeller, self._user, lambda event: self._session.emit(event), settings.effort
        )
        policy = Policy(
            config.root,
            os.path.realpath(os.path.expanduser("~")),
            settings.mode,
            protected=tuple(map(os.path.realpath, (config.folder, config.user_file, config.data))),
            readable=(self._workspace.outputs, *self._project.skill_folders()),
            added=config.added_folders,
        )
        self._approvals = Approvals(policy, self._user, config)
        self._begin_session()

    def _begin_session(self) -> None:
        options = self._config.options
        self._spending = Spending(options.max_budget, self._session.stats, self._approvals)
        self._hook_runner: HookRunner | None = None
        if hooks := self._config.settings.hooks:
            from shortlog.agent import hook_runner

            self._hook_runner = hook_runner.HookRunner(
                hooks, self._session, self._approvals, self._child_environment, self._workspace.scratch
            )
        self._loop = self._new_loop(self._session, None)
        self._loop.labeller, self._loop.requests_left = self._labeller, options.max_turns

    def _new_loop(self, session: Session, subagent: str | None) -> Loop:
        prompt = self._prompt if subagent is None else {**self._prompt, "subagent": prompts.SUBAGENT}
        requests = Requests(session, self._models, "main" if subagent is None else "subagent")
        pipeline = CallPipeline(
            session,
            self._workspace,
            self._approvals,
            self._project,
            self._delegate,
            self._config.settings.disabled,
            subagent,
        )
        if self._hook_runner:
            from shortlog.agent.hooks import Hooks

            requests.hooks = pipeline.hooks = Hooks(self._hook_runner, session, self._workspace, subagent)
        return Loop(session, self._models, requests, pipeline, prompt, self._spending, lambda: self._choice.effort)

    def _child_environment(self) -> dict[str, str]:
        keys = self._models.key_variables()
        return {name: value for name, value in self._environment.items() if name not in keys}

    async def _delegate(self, call_id: str, name: str, prompt: str) -> ev.ToolResult:
        session = Session(self._config.root)
        session.history.text_only = self.history.text_only
        loop = self._new_loop(session, name)
        loop.requests_left = limits.SUBAGENT_REQUESTS
        return await run_subagent(loop, call_id, prompt, self._session.emit)

    # Starting and ending

    def subscribe(self, listener: Emit) -> None:
        """It hears every event from now on, also in the sessions that follow this one."""
        self._session.listeners.append(listener)

    async def start(self) -> None:
        """Asks whether to trust the project, if that is open, and starts what runs in the background."""
        if self._config.trusted is None:
            with suppress(asyncio.CancelledError):  # Esc leaves the question open
                answer = await self._user.approve(trust.question(self._config.guarded))
                if answer.choice != "nobody":
                    chosen, default = self._approvals.policy.mode, self._config.settings.mode
                    self._config.remember_trust(answer.allows)
                    self._apply_settings()
                    if chosen != default:
                        self.set_mode(chosen)
        self._models.warm_up()
        self._workspace.mcp.start(self._config.settings.mcp_servers)
        if hooks := self._loop.pipeline.hooks:
            await hooks.session_start("resume" if self._session.begun else "startup")

    def load_ahead(self) -> None:
        """Imports what the first request needs. For a thread, while the user types."""
        self._models.load_ahead()

    async def get_ready(self) -> None:
        """Waits for what the first turn would wait for. Raises UserError if the model cannot be found."""
        try:
            await self._models.resolve(self._models.main_name, self._session.emit)
        except ModelError as error:
            raise UserError(str(error)) from error
        await self._workspace.mcp.wait_briefly()

    async def aclose(self) -> None:
        await self._leave_session("other")
        await self._workspace.aclose()
        await self._models.aclose()
        self._session.close()

    # What there is to show

    @property
    def history(self) -> History:
        return self._session.history

    @property
    def stats(self) -> Stats:
        return self._session.stats

    @property
    def custom_commands(self) -> Mapping[str, prompts.Document]:
        return self._project.commands

    def status(self) -> AgentStatus:
        session, name = self._session, self._models.main_name
        model, mode = self._models.known(name), self._approvals.policy.mode
        return AgentStatus(
            session.id,
            session.begun,
            name,
            mode,
            session.conversation.tokens,
            model.window if model else None,
            self._choice.effort,
            granted_in_brief(self._approvals.policy),
        )

    def warnings(self) -> list[str]:
        config = self._config
        found = [*config.warnings, *self._project.warnings]
        if not config.trusted:
            ignored = ", ".join(config.guarded)
            found.append(
                f"This project is not trusted, so its settings for {ignored} are ignored. --trust applies them."
            )
        return [*found, *self._session.warnings()]

    def tool_names(self) -> list[str]:
        return [spec.name for spec in self._loop.pipeline.specs(self._models.main_name)]

    def servers(self) -> list[ServerState]:
        return self._workspace.mcp.states()

    def context(self) -> "list[Block]":
        from shortlog_core.context.breakdown import breakdown

        return breakdown(self._session.conversation, self.status().window)

    def rules(self) -> list[ListedRule]:
        return self._approvals.rules()

    def jobs(self) -> list[JobState]:
        return [
            JobState(
                each.number,
                each.script.source,
                job.state(each.ending, each.seconds),
                each.running.window.last_lines(20),
            )
            for each in self._workspace.commands.jobs.all
        ]

    def label_health(self) -> list[str]:
        return self._labeller.health.describe(time.monotonic())

    def contents(self, version: str) -> bytes:
        """Of one side of a change. Raises OSError if it is no longer kept."""
        return self._workspace.checkpoints.versions.load(version)

    def diffs(self, batch: Batch) -> Iterator[tuple[ev.FileChange, str]]:
        return self._workspace.checkpoints.diffs(batch.changes)

    def net_change(self, batches: Container[int] | None) -> tuple[list[Preview], list[str]]:
        """The diffs, and remarks on what they leave out."""
        from shortlog_core.changes.net_diff import NetDiff

        net = NetDiff(self._session.ledger, self.contents, batches)
        return list(net.previews()), net.remarks

    def blame(self, given: str, when: Callable[[float], str]) -> "list[Block]":
        from shortlog.verbs.blame import blamed

        return [*blamed(given, None, self._config.root, self._config.data, when)]

    async def project_files(self) -> list[str]:
        from shortlog.tools.search import project_files

        files = await project_files(self._config.root)
        return [*(short_path(file, self._config.root) for file in files), *self._workspace.mcp.resources()]

    # Turns

    def message(self, typed: str, text: str = "") -> ev.UserMessage:
        """`text` is what is sent, if it differs from what was typed; only what was typed can attach files."""
        if len(text or typed) > limits.MESSAGE_CHARS:
            most = limits.size(limits.MESSAGE_CHARS)
            raise UserError(f"The message is longer than the limit of {most}. Put the text in a file and name that.")
        files = []
        if "@" in typed:
            from shortlog.agent.attachments import attached

            takes_images = self.history.takes_images(self._models.known(self._models.main_name))
            files = list(
                attached(
                    typed, self._approvals.policy, takes_images, self._user.tell, [each.name for each in self.servers()]
                )
            )
        return ev.UserMessage(
            text=text or typed,
            attachments=tuple(file.found for file in files),
            typed=typed if text not in ("", typed) else "",
            seen=tuple(seen for file in files for seen in file.seen),
        )

    async def turn(self, message: ev.UserMessage) -> ev.TurnEnded:
        """Run it as a task of its own: `interrupt` cancels that."""
        self._turn = asyncio.current_task()
        self._record_choices()
        ledger, speculation, self._speculation = self._session.ledger, self._speculation, None
        earlier = ledger.began

        async def ready() -> None:
            await self._before_first_request()
            if speculation:
                await speculation.hand_over(message)

        try:
            return await self._loop.turn(message, ready)
        except asyncio.CancelledError:
            self._labeller.cancel()
            raise
        finally:
            self._turn = None
            if speculation:
                speculation.drop()
            if ledger.began != earlier and (receipt := receipt_of(ledger, self.contents, time.time())):
                self._session.emit(receipt)

    async def _before_first_request(self) -> None:
        if not self._session.conversation.briefing.system and (
            status := await asyncio.to_thread(git_status, self._config.root)
        ):
            self._session.emit(ev.Told(text=prompts.git_state(status), aside=True))
        await self._workspace.mcp.wait_briefly()

    async def run(self, message: ev.UserMessage, stop: asyncio.Event) -> AsyncGenerator[ev.Event, None]:
        """One turn's events, then those of the labels that arrive soon after. `stop` interrupts it."""

        async def turn_and_labels() -> None:
            try:
                await self.turn(message)
                await self._labeller.finish(limits.LABEL_WAIT_SECONDS)
            finally:
                await self._labeller.finish(0)

        events: asyncio.Queue[ev.Event | None] = asyncio.Queue()
        self._session.listeners.append(events.put_nowait)
        work, stopped = asyncio.create_task(turn_and_labels()), asyncio.create_task(stop.wait())
        work.add_done_callback(lambda _: events.put_nowait(None))
        stopped.add_done_callback(lambda _: work.cancelling() or work.cancel())
        try:
            while (event := await events.get()) is not None:
                yield event
        finally:
            stopped.cancel()
            with suppress(asyncio.CancelledError):
                await work
            self._session.listeners.remove(events.put_nowait)

    def queue(self, message: ev.UserMessage) -> None:
        """It joins the running turn after the batch in hand."""
        self._loop.queued.append(message)

    @property
    def queued(self) -> tuple[ev.UserMessage, ...]:
        return tuple(self._loop.queued)

    def unqueue(self, index: int = 0) -> ev.UserMessage:
        return self._loop.queued.pop(index)

    def interrupt(self) -> bool:
        """Ends the turn and the labels on their way. Returns whether there were any."""
        busy = self._turn is not None or self._labeller.busy
        self._labeller.cancel()
        if self._turn and not self._turn.cancelling():
            self._turn.cancel()
        return busy

    async def suggest(self) -> str:
        return (
            await self._labeller.suggest(self._session)
            if self._config.settings.suggestions and not self._spending.spent
            else ""
        )

    def speculate(self, suggestion: str) -> None:
        """Starts on a suggestion, if that is turned on. The next turn takes the work over if it is that suggestion."""
        if suggestion and self._config.settings.speculation and not self._spending.spent:
            from shortlog.agent.speculation import Speculation

            self._speculation = Speculation(suggestion, self._loop)

    def drop_speculation(self, unless: str = "") -> None:
        if self._speculation and self._speculation.text != unless:
            self._speculation.drop()
            self._speculation = None

    # The user's own commands

    async def run_own(self, command: str) -> None:
        """`!command`. It is the user's own, so no rule and no sandbox applies."""
        emit = self._session.emit
        emit(ev.Activity(text=f"Running {one_line(command)}"))
        ran = await self._workspace.commands.foreground("!", command, self._config.root, None, emit)
        emit(ev.UserCommand(command=command, output=ran.text, exit_code=ran.exit_code))

    def move_to_background(self) -> bool:
        """Whether a command of the model's was running."""
        return self.history.running is not None and self._workspace.commands.move_to_background()

    async def stop_job(self, number: int) -> None:
        await self._workspace.commands.jobs.find(number).stop()

    async def sign_in(self, server: str) -> None:
        await self._workspace.mcp.sign_in(server)

    def remove_rule(self, entry: ListedRule) -> None:
        self._approvals.remove(entry)

    async def undo(self, number: int | None, paths: Sequence[str] = ()) -> None:
        root = self._config.root
        only = [short_path(os.path.normpath(os.path.join(root, os.path.expanduser(path))), root) for path in paths]
        await self._undo(number, only, "/undo takes this back; /undo N goes further back.")

    async def _undo(self, number: int | None, only: Sequence[str], hint: str) -> bool:
        from shortlog.verbs.undo import undo

        return await undo(number, only, self._session, self._workspace.checkpoints, self._user, hint)

    async def compact(self, focus: str) -> bool:
        """Everything that the model has answered gives way to a summary. False if there is nothing of the kind."""
        everything = self.history.next_batch
        if not compaction.to_summarise(self._session.conversation, everything):
            return False
        model = await self._models.resolve(self._models.main_name, self._session.emit)
        await self._loop.requests.make_room(model, compaction.Summarise(everything), focus)
        return True

    # Modes and models

    def set_mode(self, mode: ev.Mode) -> None:
        self._approvals.policy = self._approvals.policy._replace(mode=mode)
        self._record_choices()

    def next_mode(self) -> None:
        self.set_mode(next_mode(self._approvals.policy.mode, self._config.settings.mode))

    def describe_models(self) -> str:
        return self._choice.describe()

    async def set_model(self, given: str, fast: bool = False) -> None:
        await self._choice.set(given, fast)
        self._record_choices()

    async def has_model(self) -> bool:
        """Asks for one if none is set."""
        if not self._models.main_name:
            await self.auth()
        return bool(self._models.main_name)

    async def auth(self) -> None:
        from shortlog.agent.auth import Auth

        await Auth(self._choice, self._keys, self._with_keys).run()
        self._record_choices()

    def set_effort(self, level: str) -> None:
        self._choice.set_effort(level)
        self._record_choices()

    def _record_choices(self) -> None:
        mode = ev.ModeSet(mode=self._approvals.policy.mode)
        models = ev.ModelsSet(main=self._models.main_name, fast=self._models.fast_name, effort=self._choice.effort)
        for event in (mode, models):
            if event not in (self.history.mode, self.history.models):
                self._session.emit(event)

    # Sessions

    def other_sessions(self, most: int) -> list[SessionSummary]:
        return [summary for summary in self._sessions.summaries(most) if summary.id != self._session.id]

    async def new_session(self) -> None:
        await self._switch_to(self._sessions.new)

    async def resume(self, prefix: str) -> list[str]:
        """Returns warnings."""
        path = self._sessions.find(prefix)
        if path.stem == self._session.id:
            raise UserError("That is this session.")
        await self._switch_to(lambda: self._sessions.open(path))
        return self._session.warnings()

    async def rewind(self, number: int | None) -> ev.UserMessage | None:
        """Goes on in a copy, from before the request that led to this batch. Returns that, unless the user said no."""
        place, request, first = self.history.request_before(number)
        changed = any(batch >= first and step.changes for batch, step in self.history.trail)
        if changed and not await self._undo(
            first, (), f"Session {self._session.id} keeps it all; there, /undo brings the files back."
        ):
            return None
        await self._switch_to(lambda: self._sessions.before_message(self._session, place))
        return request

    async def _switch_to(self, other: Callable[[], Session]) -> None:
        following = other()
        await self._leave_session("resume" if following.begun else "clear")
        old, self._session = self._session, following
        self._session.listeners = old.listeners
        old.close()
        self._workspace.move_to(self._session)
        self._approvals.policy = self._approvals.policy._replace(granted=frozenset())
        self._begin_session()
        if hooks := self._loop.pipeline.hooks:
            await hooks.session_start("resume" if following.begun else "clear")

    async def _leave_session(self, reason: str) -> None:
        if speculation := self._speculation:
            await speculation.stop()
        self._speculation = None
        await self._labeller.finish(0)
        if hooks := self._loop.pipeline.hooks:
            await hooks.session_end(reason)
