"""The tools' effects, and what the main agent and its subagents share of them."""

import os
import tempfile
from collections.abc import Mapping

from shortlog.models.client import Models
from shortlog.session.checkpoints import Checkpoints
from shortlog.session.log import Emit
from shortlog.settings.config import Config
from shortlog.tools import sandbox, search
from shortlog.tools.commands import Commands
from shortlog.tools.mcp import McpServers
from shortlog_core import events as ev
from shortlog_core.permissions.policy import Policy
from shortlog_core.tools import registry as tools


class Toolbox:
    def __init__(self, config: Config, models: Models, environment: Mapping[str, str], emit: Emit) -> None:
        self.root = config.root
        self._models = models
        self._environment = environment
        self._scratch = tempfile.TemporaryDirectory(prefix="shortlog-", ignore_cleanup_errors=True)
        scratch = os.path.realpath(self._scratch.name)
        self._sandbox = sandbox.Sandbox(config, scratch) if config.options.sandbox else None
        self.checkpoints = Checkpoints(config.root, config.data, emit)
        self.versions = self.checkpoints.versions
        self.commands = Commands(os.path.join(scratch, "logs"), self.checkpoints, self._sandbox, self.child_environment)
        self.mcp = McpServers(config.settings.mcp_servers, config.root, environment, self.child_environment, emit)

    def child_environment(self) -> dict[str, str]:
        keys = self._models.key_variables()
        return {name: value for name, value in self._environment.items() if name not in keys}

    def takes_images(self) -> bool:
        """True also where it is not known: the provider's answer then tells."""
        model = self._models.known(self._models.main_name)
        return model is None or model.images is not False

    async def run(self, call: ev.ToolCall, path: str, args: ev.Json, policy: Policy, emit: Emit) -> ev.ToolResult:
        match call.name:
            case tools.GREP:
                return await search.grep(call.id, path, args, policy)
            case tools.GLOB:
                return await search.glob(call.id, path, args["pattern"], policy)
            case tools.LIST:
                return search.list_directory(call.id, path, policy)
            case tools.SHELL:
                return await self.commands.call(call.id, path, args, emit)
        return await self.mcp.call(call, args)

    async def aclose(self) -> None:
        await self.commands.aclose()
        await self.mcp.aclose()
        self.checkpoints.close()
        if self._sandbox:
            self._sandbox.close()
        self._scratch.cleanup()
