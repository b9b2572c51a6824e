"""The effect of `exit_plan_mode`: asking whether to carry the plan out."""

from shortlog.tools.task import Task, directly
from shortlog_core import events as ev
from shortlog_core.errors import ToolError
from shortlog_core.permissions import plans


@directly  # wraps this function in a Plan, which is run after the call has been permitted
async def plan(task: Task) -> ev.ToolResult:
    if task.policy.mode != "plan":
        raise ToolError("Plan mode is off, so there is nothing to leave. Go on with the work.")
    proposed = task.args["plan"]
    edited = ""
    while True:
        answer = await task.caller.approve(plans.question(task.id, proposed, edited))
        if answer.choice != "edited":
            break
        edited = plans.users_version(proposed, answer.words)
    mode, result = plans.outcome(task.id, answer, edited)
    task.caller.set_mode(mode)
    return result
