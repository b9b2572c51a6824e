"""What a front end does with the agent's models, permissions, jobs, tools, context and sessions."""

import time
from typing import TYPE_CHECKING, NamedTuple

from shortlog.agent.parts import Parts
from shortlog.settings.keys import Keys
from shortlog_core import events as ev
from shortlog_core.context import compaction
from shortlog_core.errors import UserError
from shortlog_core.permissions.listing import ListedRule
from shortlog_core.permissions.modes import next_mode
from shortlog_core.session.summaries import SessionSummary
from shortlog_core.text import one_line, short_path
from shortlog_core.tools.builtin import job
from shortlog_core.tools.mcp import ServerState

if TYPE_CHECKING:
    from shortlog_core.models.to_pick import ModelsToPick
    from shortlog_core.screen.blocks import Block

_JOB_TAIL_LINES = 20


class _Controls:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts


class ModelControls(_Controls):
    def describe(self) -> str:
        return self._parts.choice.describe()

    def label_health(self) -> list[str]:
        """Lines for the user about failures of the fast model's label requests."""
        return self._parts.labeller.health.describe(time.monotonic())

    def to_pick(self, *, fast: bool) -> "ModelsToPick":
        """The main or fast models to offer. No provider is asked. Call it in a thread."""
        from shortlog.models.to_pick import models_to_pick

        parts = self._parts
        return models_to_pick(parts.models, parts.config.settings, parts.variables, fast=fast)

    async def choose(self, name_and_url: str, *, fast: bool = False, save: bool) -> None:
        if save:
            await self._parts.choice.set(name_and_url, fast)
        else:
            await self._parts.choice.set_unsaved(name_and_url, fast)
        self._parts.record_choices()

    def set_effort(self, level: str) -> None:
        self._parts.choice.set_effort(level)
        self._parts.record_choices()

    async def auth(self) -> None:
        """Asks for a provider, its key and its models."""
        from shortlog.agent.auth import Auth

        parts = self._parts
        await Auth(parts.choice, Keys(parts.config.data), parts.variables).run()
        parts.record_choices()

    async def ask_if_none(self) -> bool:
        """Asks for a main model if none is set. Returns whether there now is one."""
        if not self._parts.models.main_name:
            await self.auth()
        return bool(self._parts.models.main_name)

    def load_ahead(self) -> None:
        """Imports the modules that the first request needs. Call it in a thread, while the user types."""
        self._parts.models.load_ahead()


class PermissionControls(_Controls):
    def set_mode(self, mode: ev.Mode) -> None:
        approvals = self._parts.approvals
        approvals.policy = approvals.policy._replace(mode=mode)
        self._parts.record_choices()

    def next_mode(self) -> None:
        """Cycles to the next permission mode."""
        parts = self._parts
        self.set_mode(next_mode(parts.approvals.policy.mode, started_in=parts.config.settings.mode))

    def rules(self) -> list[ListedRule]:
        return self._parts.approvals.rules()

    def remove_rule(self, rule: ListedRule) -> None:
        self._parts.approvals.remove(rule)


class JobState(NamedTuple):
    """A command that runs, or ran, in the background."""

    number: int
    command: str
    state: str
    lines: tuple[str, ...]  # the last lines of its output


class JobControls(_Controls):
    """The commands that the user starts, moves to the background or stops."""

    def states(self) -> list[JobState]:
        return [
            JobState(
                number=background_job.number,
                command=background_job.script.source,
                state=job.state(background_job.ending, background_job.seconds),
                lines=background_job.running.window.last_lines(_JOB_TAIL_LINES),
            )
            for background_job in self._parts.workspace.commands.jobs.all
        ]

    async def stop(self, number: int) -> None:
        await self._parts.workspace.commands.jobs.find(number).stop()

    def move_to_background(self) -> bool:
        """Turns the command that the model is running into a background job. Returns whether there was one."""
        parts = self._parts
        if parts.session.history.running is None:  # no batch is running, so no command is the model's
            return False
        return parts.workspace.commands.move_to_background()

    async def run_own(self, command: str) -> None:
        """Runs a `!command` that the user typed. No permission rule and no sandbox applies to it."""
        parts = self._parts
        emit = parts.session.emit
        emit(ev.Activity(text=f"Running {one_line(command)}"))
        call_id = "!"  # a placeholder, since this is not a tool call
        ran = await parts.workspace.commands.foreground(call_id, command, parts.config.root, seconds=None, emit=emit)
        emit(ev.UserCommand(command=command, output=ran.text, exit_code=ran.exit_code))


class ToolControls(_Controls):
    """The tools, and the MCP servers that provide some of them."""

    def names(self) -> list[str]:
        parts = self._parts
        return [spec.name for spec in parts.loop.pipeline.specs(parts.models.main_name)]

    def servers(self) -> list[ServerState]:
        return self._parts.workspace.mcp.states()

    async def sign_in(self, server: str) -> None:
        await self._parts.workspace.mcp.sign_in(server)


class ContextControls(_Controls):
    """What is in the model's context window, and what can be put there."""

    def breakdown(self) -> "list[Block]":
        from shortlog_core.context.breakdown import breakdown

        parts = self._parts
        return breakdown(parts.session.conversation, parts.window)

    async def compact(self, focus: str) -> bool:
        """Replaces the conversation so far with a summary. Returns False if there is nothing to summarise.

        `focus` is what the user wants the summary to concentrate on, and may be empty.
        """
        parts = self._parts
        keep_from = parts.session.history.next_batch  # the first batch to keep in full: none of those so far
        if not compaction.to_summarise(parts.session.conversation, keep_from):
            return False
        model = await parts.models.resolve(parts.models.main_name, parts.session.emit)
        await parts.loop.requests.make_room(model, compaction.Summarise(keep_from), focus)
        return True

    async def mentionable(self) -> list[str]:
        """The project's files and the MCP servers' resources that an `@` mention can name."""
        from shortlog.tools.search import project_files

        root = self._parts.config.root
        files = [short_path(file, root) for file in await project_files(root)]
        return [*files, *self._parts.workspace.mcp.resources()]


class SessionControls(_Controls):
    def others(self, most: int) -> list[SessionSummary]:
        """Up to `most` of the latest saved sessions, without the current session."""
        parts = self._parts
        return [summary for summary in parts.sessions.summaries(most) if summary.id != parts.session.id]

    async def new(self) -> None:
        await self._parts.switch_to(self._parts.sessions.new)

    def rename(self, name: str) -> None:
        self._parts.session.rename(name)

    def handle(self) -> str:
        """The name or id by which `--resume` finds this session."""
        return self._parts.sessions.handle_of(self._parts.session)

    async def resume(self, wanted: str) -> list[str]:
        """Switches to the saved session of that name, id or id prefix. Returns warnings about that session."""
        parts = self._parts
        path = parts.sessions.find(wanted)
        if path.stem == parts.session.id:
            raise UserError("That is this session.")
        await parts.switch_to(lambda: parts.sessions.open(path))
        return parts.session.warnings()
