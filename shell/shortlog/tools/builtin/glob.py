"""The effect of `glob`: walking a folder for names."""

import asyncio

from shortlog.tools import search
from shortlog.tools.task import Task, directly
from shortlog_core import events as ev
from shortlog_core.permissions import policy as permissions
from shortlog_core.text import count, short_path
from shortlog_core.tools.builtin.glob import SKIPPED
from shortlog_core.tools.builtin.list_directory import listing


@directly  # wraps this function in a Plan, which is run after the call has been permitted
async def plan(task: Task) -> ev.ToolResult:
    policy = task.policy
    pattern = task.args["pattern"]
    folder = search.real_path_to_search(task.path("path"), policy)
    matches_pattern = search.matcher(pattern, folder, policy)
    candidates = await search.project_files(folder, pattern)

    def select() -> list[str]:
        """The matching files, except those whose names a permission rule hides."""
        return sorted(file for file in candidates if matches_pattern(file) and permissions.may_name(file, policy))

    files = await asyncio.to_thread(select)
    output = listing([short_path(file, policy.root) for file in files], plural="files")
    if not files:
        output += f" {SKIPPED}"  # explains that symlinks and ignored files are not searched
    return task.done(output, verdict=count(len(files), "file"))
