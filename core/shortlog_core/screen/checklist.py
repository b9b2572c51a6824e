"""The model's checklist, as the live part shows it."""

from collections.abc import Sequence

from shortlog_core.events import Todo
from shortlog_core.text import one_line

_MOST_ROWS = 7
_BOXES = {"pending": "☐", "in_progress": "▸", "completed": "☑"}


def rows(todos: Sequence[Todo]) -> list[Todo]:
    """The rows to draw, each with the status that styles it.

    A long list is shown from near its first open item, and a finished one not at all.
    """
    open_places = [place for place, todo in enumerate(todos) if todo.status != "completed"]
    if not open_places:
        return []
    latest_start = len(todos) - _MOST_ROWS
    start = max(0, min(open_places[0] - 1, latest_start))
    end = start + _MOST_ROWS

    shown = []
    if start > 0:
        shown.append(Todo(f"… {start} done", "completed"))
    for todo in todos[start:end]:
        shown.append(Todo(f"{_BOXES[todo.status]} {one_line(todo.content)}", todo.status))
    if end < len(todos):
        shown.append(Todo(f"… {len(todos) - end} more", "pending"))
    return shown
