"""The effect of every MCP tool: passing the call on to the tool's server."""

from shortlog.tools.task import Task, directly
from shortlog_core import events as ev


@directly  # wraps this function in a Plan, which is run after the call has been permitted
async def plan(task: Task) -> ev.ToolResult:
    return await task.workspace.mcp.call(task.id, task.use.spec.name, task.args)
