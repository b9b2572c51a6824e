"""The effect of `agent`: handing a task to a subagent."""

from shortlog.tools.task import Task, directly
from shortlog_core import events as ev


@directly  # wraps this function in a Plan, which is run after the call has been permitted
async def plan(task: Task) -> ev.ToolResult:
    args = task.args
    return await task.caller.delegate(task.id, args["description"], args["prompt"], args.get("subagent_type", ""))
