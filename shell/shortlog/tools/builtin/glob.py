"""The effect of `glob`: walking a folder for names."""

import asyncio

from shortlog.tools import search
from shortlog.tools.task import Task, directly
from shortlog_core import events as ev
from shortlog_core.permissions import policy as permissions
from shortlog_core.text import count, short_path
from shortlog_core.tools.builtin.glob import SKIPPED
from shortlog_core.tools.builtin.list_directory import listing


@directly  # nothing to prepare: the body runs once the call is allowed
async def plan(task: Task) -> ev.ToolResult:
    policy = task.policy
    pattern = task.args["pattern"]
    folder = search.place(task.path("path"), policy)
    matches_pattern = search.matcher(pattern, folder, policy)
    candidates = await search.project_files(folder, pattern)

    def select() -> list[str]:
        return sorted(file for file in candidates if matches_pattern(file) and permissions.may_name(file, policy))

    files = await asyncio.to_thread(select)
    output = listing([short_path(file, policy.root) for file in files], plural="files")
    if not files:
        output += f" {SKIPPED}"
    return task.done(output, verdict=count(len(files), "file"))
