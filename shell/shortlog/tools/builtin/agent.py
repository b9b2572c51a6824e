"""The effect of `agent`: handing a task to a subagent."""

from shortlog.tools.task import Task, directly
from shortlog_core import events as ev


@directly  # nothing to prepare: the body runs once the call is allowed
async def plan(task: Task) -> ev.ToolResult:
    return await task.caller.delegate(task.id, task.args["description"], task.args["prompt"])
