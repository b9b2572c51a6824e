"""The effect of `list_directory`."""

import os

from shortlog.tools import search
from shortlog.tools.task import Task, directly
from shortlog_core import events as ev
from shortlog_core.errors import ToolError
from shortlog_core.permissions import policy as permissions
from shortlog_core.permissions.policy import Policy
from shortlog_core.text import count, short_path
from shortlog_core.tools.builtin.list_directory import listing
from shortlog_core.tools.spec import SearchReport


@directly  # wraps this function in a Plan, which is run after the call has been permitted
async def plan(task: Task) -> ev.ToolResult:
    report = entries(task.path("path"), task.policy)
    return task.done(report.output, report.verdict)


def entries(path: str, policy: Policy) -> SearchReport:
    folder = search.real_path_to_search(path, policy)
    if not os.path.isdir(folder):
        raise ToolError(f"{short_path(folder, policy.root)} is a file. Use read_file.")
    with os.scandir(folder) as scan:
        names = [_listed_name(entry) for entry in scan if entry.name != ".git"]
    shown = sorted(name for name in names if permissions.may_name(os.path.join(folder, name), policy))
    output = listing(shown, plural="entries")
    if len(shown) < len(names):
        output += "\n[The user's rules hide others.]"
    return SearchReport(output, verdict=count(len(shown), "entry", "entries"))


def _listed_name(entry: os.DirEntry[str]) -> str:
    return f"{entry.name}/" if entry.is_dir() else entry.name
