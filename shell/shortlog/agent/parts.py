"""Putting an agent's parts together, and replacing some when its settings or its session change."""

import asyncio
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from shortlog.agent.approvals import Approvals
from shortlog.agent.hook_points import NO_HOOKS, HookPoints
from shortlog.agent.labeller import Labeller
from shortlog.agent.loop import Loop
from shortlog.agent.model_choice import ModelChoice
from shortlog.agent.pipeline import CallPipeline
from shortlog.agent.receipts import TurnReceipts
from shortlog.agent.requests import Requests
from shortlog.agent.sessions import Sessions
from shortlog.agent.spending import Spending
from shortlog.agent.subagent import run_subagent
from shortlog.models.client import Models, Route
from shortlog.models.listings import Listings
from shortlog.session.log import Session
from shortlog.settings.config import Config
from shortlog.settings.keys import provider_variables
from shortlog.settings.project import Project
from shortlog.tools.workspace import Workspace
from shortlog.user import User
from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.context import prompts
from shortlog_core.permissions.policy import Policy
from shortlog_core.permissions.trust import OWN_FILE
from shortlog_core.tools.calls.registry import BUILT_IN, available

if TYPE_CHECKING:
    from shortlog.agent.hook_runner import HookRunner
    from shortlog.agent.speculation import Speculation
    from shortlog_core.context.subagents import CustomSubagent


class Parts:
    """The agent's current components.

    Look a component up each time it is needed, since it may be replaced when the settings or the session change.
    """

    def __init__(self, config: Config, user: User, script: Route | None) -> None:
        """`script` is a scripted stand-in for the real models. If this raises UserError, nothing is left open."""
        self.config = config
        self.user = user
        self._script = script
        self.variables = provider_variables(config)  # where the models find their keys and URLs
        self.sessions = Sessions(config)
        self.project = Project(config)
        surroundings = self.project.surroundings._replace(
            added_folders=config.added_folders, appended=config.options.append_system_prompt
        )
        self._prompt = prompts.system_prompt(surroundings)
        self._environment = config.environment
        self._speculation: Speculation | None = None  # work begun on a suggested message
        self.session = self.sessions.first()
        try:
            self.workspace = Workspace(config, self.session, self._child_environment)
        except BaseException:
            self.session.close()
            raise
        self.apply_settings()
        self.session.listeners.append(self._on_event)

    @property
    def window(self) -> int | None:
        """The size of the main model's context window, if that is known by now."""
        model = self.models.known(self.models.main_name)
        return model.window if model else None

    def emit(self, event: ev.Event) -> None:
        self.session.emit(event)

    def _on_event(self, event: ev.Event) -> None:
        if isinstance(event, ev.JobEnded):
            self.receipts.after_job(event)

    def record_choices(self) -> None:
        """Logs the permission mode and the models, if they differ from the ones that were last logged."""
        history = self.session.history
        mode = ev.ModeSet(mode=self.approvals.policy.mode)
        if mode != history.mode:
            self.emit(mode)
        models = ev.ModelsSet(main=self.models.main_name, fast=self.models.fast_name, effort=self.choice.effort)
        if models != history.models:
            self.emit(models)

    def _child_environment(self) -> dict[str, str]:
        """The environment for commands, hooks and MCP servers: every variable except the models' API keys."""
        keys = self.models.key_variables()
        inherited = {name: value for name, value in self._environment.items() if name not in keys}
        return inherited | self.config.command_variables

    # What depends on the settings

    def apply_settings(self) -> None:
        """Builds the components that depend on the settings, replacing any earlier ones."""
        config = self.config
        settings = config.settings
        self.models = Models(settings, self.variables, self._script, Listings(config.data))
        self.labeller = Labeller(self.models, self._environment, settings.labels)
        self.choice = ModelChoice(
            config=config,
            models=self.models,
            labeller=self.labeller,
            user=self.user,
            emit=self.emit,
            effort=settings.effort,
        )
        self.approvals = Approvals(self._new_policy(), self.user, config)
        self._begin_session()

    def _new_policy(self) -> Policy:
        config = self.config
        # The project's files are protected by their folders' names too, but they may be links to other places.
        project_files = (Path(config.root, OWN_FILE), *config.claude_files)
        shortlog_paths = (config.folder, config.user_file, config.data, *project_files)
        return Policy(
            root=config.root,
            home=os.path.realpath(os.path.expanduser("~")),
            mode=config.settings.mode,
            protected=tuple(os.path.realpath(path) for path in shortlog_paths),
            readable=(self.workspace.outputs, *self.project.skill_folders()),
            added=config.added_folders,
        )

    # What depends on the session

    def _begin_session(self) -> None:
        self.spending = Spending(self.config.options.max_budget, self.session.stats, self.approvals)
        self.receipts = TurnReceipts(self.session, self.workspace, self.config.settings)
        self._hook_runner = self._new_hook_runner()
        self.loop = self._new_loop(self.session, subagent=None)

    async def switch_to(self, open_session: Callable[[], Session]) -> None:
        """Switches to the session that `open_session` returns. If that raises, the current session stays in use."""
        new_session = await _open_in_thread(open_session)
        # The reason that SessionEnd and SessionStart hooks are given. Only a saved session has already `begun`.
        reason = "resume" if new_session.begun else "clear"
        await self._leave_session(reason)
        new_session.listeners = self.session.listeners
        self.session.close()
        self.session = new_session
        self.workspace.move_to(new_session)
        # What the user allowed "for this session" does not carry over.
        self.approvals.policy = self.approvals.policy._replace(granted=frozenset())
        self._begin_session()
        await self.loop.hooks.session_start(reason)

    async def _leave_session(self, reason: str) -> None:
        speculation = self.take_speculation()
        if speculation:
            await speculation.stop()
        await self.labeller.finish(seconds=0)  # cancels the pending labels
        await self.receipts.finish()
        await self.loop.hooks.session_end(reason)

    async def aclose(self) -> None:
        await self._leave_session(reason="other")  # what SessionEnd hooks are given when shortlog exits
        await self.workspace.aclose()
        await self.models.aclose()
        self.session.close()

    # Speculation: working ahead on a suggested message, before the user sends it

    def speculate(self, suggestion: str) -> None:
        from shortlog.agent.speculation import Speculation

        self._speculation = Speculation(suggestion, self.loop)

    def take_speculation(self, unless: str = "") -> "Speculation | None":
        """Removes and returns the running speculation, which the caller must then stop or use.

        Returns None if no speculation is running. A speculation on the message `unless` is left running, and None is
        returned for it too.
        """
        speculation = self._speculation
        if speculation is None or speculation.text == unless:
            return None
        self._speculation = None
        return speculation

    # Loops: the main agent's, and one for each subagent

    def _main_prompt(self) -> dict[str, str]:
        if not self.project.subagents:
            return self._prompt
        from shortlog_core.context.subagents import with_listing

        tools = available(BUILT_IN, self.config.settings.disabled, subagent=False)
        return with_listing(self._prompt, self.project.subagents, tools)

    def _new_loop(
        self, session: Session, subagent: str | None, *, read_only: bool = False, custom: "CustomSubagent | None" = None
    ) -> Loop:
        purpose: ev.Purpose
        if subagent is None:
            purpose = "main"
            prompt = self._main_prompt()
            labeller = self.labeller
            most_requests = self.config.options.max_turns
        else:
            purpose = "subagent"
            prompt = {**self._prompt, "subagent": prompts.SUBAGENT}
            # A disabled labeller: a subagent's batches get no labels, only the parent's batch that started it.
            labeller = Labeller(self.models, environment={}, setting=False)
            most_requests = limits.SUBAGENT_REQUESTS
        own_model = ""
        if custom:
            prompt = {**prompt, "role": custom.role}
            most_requests = custom.most_requests
            read_only = read_only or custom.read_only
            own_model = self._model_of(custom)
        approvals = self.approvals
        disabled = self.config.settings.disabled
        if read_only:
            approvals = approvals.for_reading()
            disabled += tuple(spec.name for spec in BUILT_IN if spec.kind == "edit")
        hooks = self._new_hooks(session, subagent, agent_type=custom.name if custom else "")
        pipeline = CallPipeline(
            session=session,
            workspace=self.workspace,
            approvals=approvals,
            project=self.project,
            hooks=hooks,
            delegate=self.delegate,
            disabled=disabled,
            subagent=subagent,
            has_tool=custom.has_tool if custom else None,
        )
        return Loop(
            session=session,
            models=self.models,
            requests=Requests(session, self.models, hooks, purpose),
            pipeline=pipeline,
            hooks=hooks,
            labeller=labeller,
            spending=self.spending,
            prompt=prompt,
            effort=lambda: None if own_model else self.choice.effort,  # the effort was chosen for the main model
            own_model=own_model,
            requests_left=most_requests,
            receipts=self.receipts if subagent is None else None,
        )

    def _model_of(self, custom: "CustomSubagent") -> str:
        """The name of a custom subagent's model, or "" for the main one."""
        from shortlog_core.context.subagent_models import chosen_model

        models = self.models
        choice = chosen_model(custom.model, models.main_name, models.fast_name, models.endpoints, self.variables)
        if choice.is_refused:
            text = f"The subagent {custom.name} runs on {models.main_name}, since you have not set up {custom.model}."
            self.emit(ev.Notice(text=text, level="warning"))
        return choice.name

    async def delegate(
        self, call_id: str, name: str, prompt: str, custom_name: str = "", *, read_only: bool = False
    ) -> ev.ToolResult:
        """Runs a subagent for a tool call, in a session that has no file. Raises ToolError for an unknown subagent."""
        custom = self.project.subagent_named(custom_name)
        if custom:
            name = f"{custom.name}, {name}"
        loop = self._new_loop(Session(self.config.root), subagent=name, read_only=read_only, custom=custom)
        return await run_subagent(loop, self.session, call_id, prompt)

    def _new_hook_runner(self) -> "HookRunner | None":
        hooks = self.config.settings.hooks
        if not hooks:
            return None
        from shortlog.agent.hook_runner import HookRunner

        return HookRunner(hooks, self.session, self.approvals, self._child_environment, self.workspace.scratch)

    def _new_hooks(self, session: Session, subagent: str | None, agent_type: str) -> HookPoints:
        if self._hook_runner is None:
            return NO_HOOKS
        from shortlog.agent.hooks import Hooks

        return Hooks(self._hook_runner, session, self.workspace, subagent, agent_type)


async def _open_in_thread(open_session: Callable[[], Session]) -> Session:
    """Opens a session in a thread, since a long one takes a while to load.

    A thread cannot be cancelled, so after an interrupt the session is closed as soon as it has opened.
    """
    opening = asyncio.ensure_future(asyncio.to_thread(open_session))
    try:
        return await asyncio.shield(opening)
    except asyncio.CancelledError:
        opening.add_done_callback(_close_unused)
        raise


def _close_unused(opening: asyncio.Future[Session]) -> None:
    if not opening.cancelled() and opening.exception() is None:
        opening.result().close()
