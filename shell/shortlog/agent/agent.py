"""The agent's interface for front ends: groups of controls, a feed of events, and the session's state for display."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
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
from shortlog_core.permissions.listing import granted_in_brief
from shortlog_core.session.history import EarlierRequest, History
from shortlog_core.session.usage import Stats

if TYPE_CHECKING:
    from shortlog.verbs.receipt import SessionReceipts
    from shortlog.verbs.undo import Undoing
    from shortlog.verbs.verbs import SessionSummaryText, Verbs


class AgentStatus(NamedTuple):
    session: str  # the session's id
    name: str  # what the user has named the session, or ""
    begun: bool  # the user has done something, so the session is saved
    model: str
    mode: ev.Mode
    tokens: int  # the size of the conversation
    window: int | None  # the size of the main model's context window, if known
    effort: ev.Effort | None
    unasked: str  # what now runs without a question, for the rest of the session, such as "edits allowed"


class Agent:
    def __init__(self, config: Config, user: User, script: Route | None = None) -> None:
        """Builds the agent. Background work does not begin until `start`.

        `script` is a scripted stand-in for the real models. If this raises UserError, nothing is left open.
        """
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
        """Calls the listener with every event from now on, even after a switch to another session."""
        self._parts.session.listeners.append(listener)

    async def start(self) -> None:
        """Asks whether to trust the project, if the user has not yet decided, and starts the background work."""
        parts = self._parts
        if parts.config.undecided:
            with suppress(asyncio.CancelledError):  # Esc leaves it undecided
                await self._ask_for_trust()
        parts.models.warm_up()
        parts.workspace.mcp.start(parts.config.settings.mcp_servers)
        await parts.loop.hooks.session_start("resume" if parts.session.begun else "startup")

    async def _ask_for_trust(self) -> None:
        from shortlog_core.settings import trust_question

        parts = self._parts
        answer = await parts.user.approve(trust_question.question(parts.config.undecided))
        if answer.choice == "nobody":  # no user is present to answer
            return
        mode = parts.approvals.policy.mode
        user_chose_mode = mode != parts.config.settings.mode
        model = parts.models.main_name
        user_chose_model = model != parts.config.settings.model  # as in an editor's picker, before the first prompt
        parts.config.remember_trust(answer.allows)
        parts.apply_settings()
        if user_chose_model:
            parts.models.main_name = model
        if user_chose_mode:  # apply_settings() has replaced the user's choice with the mode in the settings
            self.permissions.set_mode(mode)

    async def get_ready(self) -> None:
        """Looks up the main model and waits briefly for MCP servers. Raises UserError if the model is not found."""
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
            name=parts.session.name,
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
        if config.untrusted:
            from shortlog_core.settings import trust_question

            warnings.append(trust_question.warning(config.untrusted))
        return [*warnings, *self._parts.session.warnings()]

    # Querying the log, and undoing or committing changes

    @property
    def verbs(self) -> "Verbs":
        """The commands that query this session's log, such as `log` and `diff`."""
        from shortlog.verbs.verbs import Verbs

        config = self._parts.config
        return Verbs(config.root, config.data, self._parts.session.file, own_checks=config.settings.own_checks)

    def contents(self, version: Version) -> bytes:
        """The stored contents of a file version. Raises OSError if they are no longer kept."""
        return self._parts.workspace.checkpoints.versions.load(version)

    async def undo(self, number: int | None, paths: Sequence[str] = ()) -> None:
        """Restores files to their state before batch `number` (by default, the last batch that changed any)."""
        await self._undoing().undo(number, paths)

    async def revert(self, batches: range) -> None:
        await self._undoing().revert(batches)

    async def commit(self, ranges: Sequence[range]) -> None:
        from shortlog.agent.committing import commit

        await commit(self._parts, self.verbs, ranges)

    async def receipt(self, warn: Callable[[str], None]) -> "SessionReceipts":
        return await asyncio.to_thread(self.verbs.receipt, warn, self._parts.config)

    async def summary(self) -> "SessionSummaryText":
        return await asyncio.to_thread(self.verbs.summary, self._parts.config)

    async def rewind(self, request: EarlierRequest) -> ev.UserMessage | None:
        """Goes back to just before one of the user's messages.

        The files are restored, and the agent switches to a copy of the session that ends before that message. Returns
        the message, or None if the rewind was abandoned, as when the user declines to restore the files.
        """
        parts = self._parts
        may_go_on = await self._undoing().restore_before_rewind(request.first_batch)  # asks, then restores the files
        if not may_go_on:
            return None
        original = parts.session
        await parts.switch_to(lambda: parts.sessions.copy_before_message(original, message_index=request.place))
        if original.name:
            parts.sessions.hand_name_over(original, copy=parts.session)
        return request.message

    def _undoing(self) -> "Undoing":
        from shortlog.verbs.undo import Undoing

        parts = self._parts
        return Undoing(parts.session, parts.config.data, parts.workspace.checkpoints.versions, parts.user)
