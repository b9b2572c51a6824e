"""The agent as a front end knows it: controls for each subject, events to hear, and folds of the log to read."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from shortlog.agent.controls import (
    ContextControls,
    JobControls,
    ModelControls,
    PermissionControls,
    SessionControls,
    ToolControls,
)
from shortlog.agent.parts import Parts
from shortlog.agent.turns import TurnControls
from shortlog.models.client import Route
from shortlog.session.log import Emit
from shortlog.settings.config import Config
from shortlog.user import User
from shortlog_core import events as ev
from shortlog_core.context import prompts
from shortlog_core.errors import UserError
from shortlog_core.file_version import Version
from shortlog_core.models.errors import ModelError
from shortlog_core.permissions import trust
from shortlog_core.permissions.listing import granted_in_brief
from shortlog_core.session.history import History
from shortlog_core.session.usage import Stats

if TYPE_CHECKING:
    from shortlog.verbs.undo import Undoing
    from shortlog.verbs.verbs import Verbs


class AgentStatus(NamedTuple):
    session: str
    begun: bool  # the user has done something, so the session is saved
    model: str
    mode: ev.Mode
    tokens: int
    window: int | None
    effort: ev.Effort | None
    unasked: str  # what answers of `a` have let run


class Agent:
    def __init__(self, config: Config, user: User, script: Route | None = None) -> None:
        """Raises UserError, and then leaves nothing behind. Starts nothing in the background: `start` does."""
        self._parts = Parts(config, user, script)
        self.turns = TurnControls(self._parts)
        self.models = ModelControls(self._parts)
        self.permissions = PermissionControls(self._parts)
        self.jobs = JobControls(self._parts)
        self.tools = ToolControls(self._parts)
        self.context = ContextControls(self._parts)
        self.sessions = SessionControls(self._parts)

    # Starting and ending

    def subscribe(self, listener: Emit) -> None:
        """Has the listener hear every event from now on, also in the sessions that follow this one."""
        self._parts.session.listeners.append(listener)

    async def start(self) -> None:
        """Asks whether to trust the project, if that is open, and starts what runs in the background."""
        parts = self._parts
        if parts.config.trusted is None:
            with suppress(asyncio.CancelledError):  # Esc leaves the question open
                await self._ask_for_trust()
        parts.models.warm_up()
        parts.workspace.mcp.start(parts.config.settings.mcp_servers)
        await parts.loop.hooks.session_start("resume" if parts.session.begun else "startup")

    async def _ask_for_trust(self) -> None:
        parts = self._parts
        answer = await parts.user.approve(trust.question(parts.config.guarded))
        if answer.choice == "nobody":
            return
        mode = parts.approvals.policy.mode
        user_chose_mode = mode != parts.config.settings.mode
        parts.config.remember_trust(answer.allows)
        parts.apply_settings()
        if user_chose_mode:
            self.permissions.set_mode(mode)

    async def get_ready(self) -> None:
        """Waits for what the first turn would wait for. Raises UserError if the model cannot be found."""
        parts = self._parts
        try:
            await parts.models.resolve(parts.models.main_name, parts.session.emit)
        except ModelError as error:
            raise UserError(str(error)) from error
        await parts.workspace.mcp.wait_briefly()

    async def aclose(self) -> None:
        await self._parts.aclose()

    # What there is to show

    @property
    def history(self) -> History:
        return self._parts.session.history

    @property
    def stats(self) -> Stats:
        return self._parts.session.stats

    @property
    def custom_commands(self) -> Mapping[str, prompts.Document]:
        return self._parts.project.commands

    def status(self) -> AgentStatus:
        parts = self._parts
        return AgentStatus(
            session=parts.session.id,
            begun=parts.session.begun,
            model=parts.models.main_name,
            mode=parts.approvals.policy.mode,
            tokens=parts.session.conversation.tokens,
            window=parts.window,
            effort=parts.choice.effort,
            unasked=granted_in_brief(parts.approvals.policy),
        )

    def warnings(self) -> list[str]:
        config = self._parts.config
        warnings = [*config.warnings, *self._parts.project.warnings]
        if not config.trusted:
            ignored = ", ".join(config.guarded)
            warnings.append(
                f"This project is not trusted, so its settings for {ignored} are ignored. --trust applies them."
            )
        return [*warnings, *self._parts.session.warnings()]

    # The log's verbs

    @property
    def verbs(self) -> "Verbs":
        """The verbs that read this session's log."""
        from shortlog.verbs.verbs import Verbs

        config = self._parts.config
        return Verbs(config.root, config.data, self._parts.session.file)

    def contents(self, version: Version) -> bytes:
        """The contents of one side of a change. Raises OSError if they are no longer kept."""
        return self._parts.workspace.checkpoints.versions.load(version)

    async def undo(self, number: int | None, paths: Sequence[str] = ()) -> None:
        await self._undoing().undo(number, paths)

    async def rewind(self, number: int | None) -> ev.UserMessage | None:
        """Goes on in a copy, from before the request that led to this batch. Returns that, or None if it stopped."""
        parts = self._parts
        request = self.history.request_before(number)
        if not await self._undoing().clear_for_rewind(request.first_batch):
            return None
        await parts.switch_to(lambda: parts.sessions.before_message(parts.session, request.place))
        return request.message

    def _undoing(self) -> "Undoing":
        from shortlog.verbs.undo import Undoing

        parts = self._parts
        return Undoing(parts.session, parts.config.data, parts.workspace.checkpoints.versions, parts.user)
