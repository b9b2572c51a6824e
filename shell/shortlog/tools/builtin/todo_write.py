"""The effect of `todo_write`."""

from shortlog.tools.task import Task, directly
from shortlog_core import events as ev
from shortlog_core.tools.builtin.todo_write import progress


@directly  # wraps this function in a Plan, which is run after the call has been permitted
async def plan(task: Task) -> ev.ToolResult:
    todos = tuple(ev.Todo(**todo) for todo in task.args["todos"])
    task.emit(ev.TodosSet(todos=todos))
    return task.done(f"Noted: {progress(todos)}.")
