"""`todo_write`, which sets the checklist that the user sees."""

from collections.abc import Sequence

from shortlog_core.events import Todo
from shortlog_core.tools import wording
from shortlog_core.tools.spec import Quote, SteeringSpec, Use, parameters

_TODO = parameters(content="string", status="pending|in_progress|completed")


class TodoWrite(SteeringSpec):
    name = "todo_write"
    title = "Update"
    description = "Set the checklist that the user sees, for work of several steps. Send all of it each time."
    parameters = parameters(todos=_TODO)  # `todos` is an array of _TODO objects
    aliases = ("TodoWrite", "write_todos", "update_plan")
    verb = wording.UPDATE
    bookkeeping = True
    excerpt = "none"  # the screen shows none of a successful call's output
    for_subagents = False

    def subject(self, use: Use, root: str) -> str:
        return "the checklist"

    def evidence(self, use: Use, quote: Quote) -> str:
        """A short account of the call, for the model that writes the label."""
        return "Noted its own progress"


def progress(todos: Sequence[Todo]) -> str:
    completed = [todo for todo in todos if todo.status == "completed"]
    return f"{len(completed)} of {len(todos)} done"


def as_reminder(todos: Sequence[Todo]) -> str:
    """The checklist as a paragraph to append to a message for the model, or "" if there are no items."""
    if not todos:
        return ""
    items = "\n".join(f"- {todo.status}: {todo.content}" for todo in todos)
    return f"\n\nYour checklist:\n{items}"
