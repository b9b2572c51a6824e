"""The effect of `job`: reading from a background command, waiting for it or stopping it."""

from shortlog.tools.task import Task, directly
from shortlog_core import events as ev
from shortlog_core.tools.builtin.job import report
from shortlog_core.tools.builtin.run_shell_command import seconds_allowed

_FIRST_OUTPUT_SECONDS = 1.0


@directly  # wraps this function in a Plan, which is run after the call has been permitted
async def plan(task: Task) -> ev.ToolResult:
    job = task.workspace.commands.jobs.find(task.args["id"])
    action = task.args.get("action")
    if action == "stop" and job.is_running:
        await job.stop()
    elif action == "wait":
        await job.wait(seconds_allowed(task.args))
    else:  # only the output is wanted, but a job that has only just started gets a moment to print some
        await job.wait(max(0.0, _FIRST_OUTPUT_SECONDS - job.seconds))
    return report(task.id, job.number, job.running.take_output(), job.ending, job.seconds)
