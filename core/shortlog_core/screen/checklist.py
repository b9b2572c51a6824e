"""The model's to-do list, as it is shown above the input line."""

from collections.abc import Sequence

from shortlog_core.events import Todo
from shortlog_core.text import one_line

_MOST_ROWS = 7
_BOXES = {"pending": "☐", "in_progress": "▸", "completed": "☑"}


def rows(todos: Sequence[Todo]) -> list[Todo]:
    """The rows to draw. Each row is returned as a `Todo`, whose content is the row's text and whose status styles it.

    A long list is scrolled so that it starts just above the first unfinished item. A finished list has no rows.
    """
    unfinished_indexes = [index for index, todo in enumerate(todos) if todo.status != "completed"]
    if not unfinished_indexes:
        return []
    latest_start = len(todos) - _MOST_ROWS  # starting any later would leave rows unused
    above_first_unfinished = unfinished_indexes[0] - 1
    start = max(0, min(above_first_unfinished, latest_start))
    end = start + _MOST_ROWS

    shown = []
    if start > 0:
        shown.append(Todo(f"… {start} done", "completed"))
    for todo in todos[start:end]:
        shown.append(Todo(f"{_BOXES[todo.status]} {one_line(todo.content)}", todo.status))
    if end < len(todos):
        shown.append(Todo(f"… {len(todos) - end} more", "pending"))
    return shown
