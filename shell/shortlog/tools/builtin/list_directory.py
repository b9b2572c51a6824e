"""`list_directory`."""

import os

from shortlog.tools import search
from shortlog.tools.task import Task, directly
from shortlog_core import events as ev
from shortlog_core.errors import ToolError
from shortlog_core.permissions import policy as permissions
from shortlog_core.permissions.policy import Policy
from shortlog_core.text import count, short_path
from shortlog_core.tools.builtin.list_directory import listing


@directly
async def plan(task: Task) -> ev.ToolResult:
    return task.done(*entries(task.path("path"), task.policy))


def entries(path: str, policy: Policy) -> tuple[str, str]:
    """The output and the verdict."""
    if not os.path.isdir(path := search.place(path, policy)):
        raise ToolError(f"{short_path(path, policy.root)} is a file. Use read_file.")
    with os.scandir(path) as found:
        names = [f"{entry.name}/" if entry.is_dir() else entry.name for entry in found if entry.name != ".git"]
    shown = sorted(name for name in names if permissions.may_name(os.path.join(path, name), policy))
    hidden = "\n[The user's rules hide others.]" if len(shown) < len(names) else ""
    return listing(shown, "entries") + hidden, count(len(shown), "entry", "entries")
