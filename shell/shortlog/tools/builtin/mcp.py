"""A call of an MCP server's tool."""

from shortlog.tools.task import Task, directly
from shortlog_core import events as ev


@directly  # nothing to prepare: the body runs once the call is allowed
async def plan(task: Task) -> ev.ToolResult:
    return await task.workspace.mcp.call(task.id, task.use.spec.name, task.args)
