"""The model's checklist, as the live part shows it."""

from collections.abc import Sequence

from shortlog_core.events import Todo
from shortlog_core.text import one_line

_MOST_ROWS = 7
_BOXES = {"pending": "☐", "in_progress": "▸", "completed": "☑"}


def rows(todos: Sequence[Todo]) -> list[tuple[str, str]]:
    """Each row's text and status. A long list is shown from near its first open item, and a finished one not at all."""
    first_open = next((at for at, todo in enumerate(todos) if todo.status != "completed"), None)
    if first_open is None:
        return []
    start = max(0, min(first_open - 1, len(todos) - _MOST_ROWS))
    shown, rest = todos[start : start + _MOST_ROWS], len(todos) - start - _MOST_ROWS
    return [
        *([(f"… {start} done", "completed")] if start else []),
        *((f"{_BOXES[todo.status]} {one_line(todo.content)}", todo.status) for todo in shown),
        *([(f"… {rest} more", "pending")] if rest > 0 else []),
    ]
