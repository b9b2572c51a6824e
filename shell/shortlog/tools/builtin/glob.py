"""`glob`."""

import asyncio

from shortlog.tools import search
from shortlog.tools.task import Task, directly
from shortlog_core import events as ev
from shortlog_core.permissions import policy as permissions
from shortlog_core.text import count, short_path
from shortlog_core.tools.builtin.glob import SKIPPED
from shortlog_core.tools.builtin.list_directory import listing


@directly
async def plan(task: Task) -> ev.ToolResult:
    policy, pattern = task.policy, task.args["pattern"]
    path = search.place(task.path("path"), policy)
    wanted, files = search.matcher(pattern, path, policy), await search.project_files(path, pattern)
    found = await asyncio.to_thread(lambda: sorted(f for f in files if wanted(f) and permissions.may_name(f, policy)))
    listed = listing([short_path(file, policy.root) for file in found], "files")
    return task.done(listed if found else f"{listed} {SKIPPED}", count(len(found), "file"))
