"""`mcp_schema`."""

from shortlog.tools.task import Task, directly
from shortlog_core import events as ev
from shortlog_core.context.briefing import announced
from shortlog_core.errors import ToolError


@directly
async def plan(task: Task) -> ev.ToolResult:
    for spec in task.workspace.mcp.specs():
        if spec.name == task.args["name"]:
            return task.done(announced(spec))
    raise ToolError(f"No MCP tool is named {task.args['name']!r}. Give the whole name, as in mcp__SERVER__TOOL.")
