"""The effect of `mcp_schema`."""

from shortlog.tools.task import Task, directly
from shortlog_core import events as ev
from shortlog_core.context.briefing import announced
from shortlog_core.errors import ToolError
from shortlog_core.tools.calls.registry import available
from shortlog_core.tools.mcp import is_of_server


@directly  # wraps this function in a Plan, which is run after the call has been permitted
async def plan(task: Task) -> ev.ToolResult:
    """Gives the schema of the named MCP tool or, if the name is a server's, the names of that server's tools."""
    name = str(task.args["name"])
    await task.workspace.mcp.wait_for(name)  # the server may still be starting
    specs = available(task.workspace.mcp.specs(), task.caller.disabled, subagent=False)
    for spec in specs:
        if spec.name == name:
            return task.done(announced(spec))  # the tool's description and schema
    names = [spec.name for spec in specs if is_of_server(spec.name, name)]
    if names:
        return task.done(f"Its tools: {', '.join(names)}")
    raise ToolError(f"No MCP tool is named {name!r}. Give the whole name, as in mcp__SERVER__TOOL.")
