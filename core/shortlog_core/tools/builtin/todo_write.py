"""`todo_write`."""

from collections.abc import Sequence

from shortlog_core.events import Todo
from shortlog_core.tools import wording
from shortlog_core.tools.spec import Quote, SteeringSpec, Use, parameters


class TodoWrite(SteeringSpec):
    name = "todo_write"
    title = "Update"
    description = "Set the checklist that the user sees, for work of several steps. Send all of it each time."
    parameters = parameters(todos=parameters(content="string", status="pending|in_progress|completed"))
    aliases = ("TodoWrite", "write_todos", "update_plan")
    verb = wording.UPDATE
    excerpt = "none"
    for_subagents = False

    def subject(self, use: Use, root: str) -> str:
        return "the checklist"

    def evidence(self, use: Use, quote: Quote, worked: bool) -> str:
        return "Noted its own progress"


def progress(todos: Sequence[Todo]) -> str:
    return f"{sum(todo.status == 'completed' for todo in todos)} of {len(todos)} done"


def as_reminder(todos: Sequence[Todo]) -> str:
    return "".join(["\n\nYour checklist:", *(f"\n- {each.status}: {each.content}" for each in todos)]) if todos else ""
