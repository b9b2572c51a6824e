"""Resources shared by all tool calls, including those of subagents. Costly ones are created on first use."""

import os
from collections.abc import Callable
from contextlib import AsyncExitStack
from functools import cached_property
from typing import TYPE_CHECKING

from shortlog.disk import project_key
from shortlog.session.log import Session
from shortlog.settings.config import Config
from shortlog.tools.commands.scratch import Scratch
from shortlog.tools.mcp.servers import McpServers
from shortlog_core import events as ev

if TYPE_CHECKING:
    from shortlog.changes.checkpoints import Checkpoints
    from shortlog.tools.commands.runner import Commands
    from shortlog.tools.commands.sandbox import Sandbox


class Workspace:
    def __init__(self, config: Config, session: Session, environment: Callable[[], dict[str, str]]) -> None:
        """`environment` gives the variables that commands and MCP servers inherit.

        Raises UserError, after cleaning up, if the sandbox cannot be set up.
        """
        self.root = config.root
        self._config = config
        self._session = session
        self._environment = environment
        self._cleanup = AsyncExitStack()
        self.scratch = Scratch()
        self._cleanup.callback(self.scratch.remove)
        # The environment variables that SessionStart hooks have set for commands. A value of None unsets the variable.
        self.exported: dict[str, str | None] = {}
        # The folder for the full text of outputs that were too long for the model.
        self.outputs = os.path.realpath(config.data / "outputs" / project_key(config.root))
        # {URL: text} for the last page fetched only. A later web_fetch with an offset continues in this same text.
        self.last_page: dict[str, str] = {}
        self.jobs_wake_model = False  # whether the front end gives the model a turn when a job ends
        self.mcp = McpServers(config.root, config.data, environment, self._emit)
        self._sandbox = self._make_sandbox() if config.options.sandbox else None

    def _emit(self, event: ev.Event) -> None:
        """Emits to the current session. Handing out `session.emit` itself would miss a later `move_to`."""
        self._session.emit(event)

    def _command_environment(self) -> dict[str, str]:
        variables = self._environment() | self.exported
        return {name: value for name, value in variables.items() if value is not None}

    def _make_sandbox(self) -> "Sandbox":
        from shortlog.tools.commands.sandbox import Sandbox

        try:
            sandbox = Sandbox(self._config, self.scratch)
        except BaseException:
            self.scratch.remove()
            raise
        self._cleanup.callback(sandbox.close)
        return sandbox

    @cached_property
    def checkpoints(self) -> "Checkpoints":
        from shortlog.changes.checkpoints import Checkpoints

        checkpoints = Checkpoints(self.root, self._config.data, self._emit)
        self._cleanup.callback(checkpoints.close)
        return checkpoints

    @cached_property
    def commands(self) -> "Commands":
        from shortlog.tools.commands.jobs import Jobs
        from shortlog.tools.commands.runner import Commands

        commands = Commands(
            self.scratch, self.outputs, self._sandbox, self._command_environment, Jobs(self._session), self._emit
        )
        self._cleanup.push_async_callback(commands.aclose)
        return commands

    def move_to(self, session: Session) -> None:
        """Switches to another session, as after /clear or /resume."""
        self._session = session
        if "commands" in vars(self):  # only if the cached property has been created
            self.commands.jobs.move_to(session)

    async def aclose(self) -> None:
        await self._cleanup.aclose()
        await self.mcp.aclose()
