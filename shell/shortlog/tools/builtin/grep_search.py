"""The effect of `grep_search`: gathering the lines that the user's rules let the model see."""

import os
from collections.abc import Callable
from contextlib import aclosing
from functools import cache

from shortlog.tools import search
from shortlog.tools.task import Task, directly
from shortlog_core import events as ev
from shortlog_core.permissions import policy as permissions
from shortlog_core.permissions.policy import Policy
from shortlog_core.text import short_path
from shortlog_core.tools.builtin.grep_search import Found, Query
from shortlog_core.tools.spec import SearchReport


@directly  # nothing to prepare: the body chunks once the call is allowed
async def plan(task: Task) -> ev.ToolResult:
    report = await grep(task.path("path"), task.args, task.policy)
    return task.done(report.output, report.verdict)


async def grep(path: str, args: ev.Json, policy: Policy) -> SearchReport:
    path = search.place(path, policy)
    query = Query.of(args)
    glob = args.get("glob", "")
    is_shown = _file_filter(glob, path, policy)
    found = Found(query)
    async with aclosing(search.records(path, query, glob)) as chunks:
        async for records in chunks:
            for record in records:
                file, _, line = record.partition("\0")
                if line and is_shown(file):
                    found.add(short_path(file, policy.root), line.rstrip("\r"))
                    if found.full:
                        return found.report()
    return found.report()


def _file_filter(glob: str, searched: str, policy: Policy) -> Callable[[str], bool]:
    """A test of whether a file matches `glob` and may be shown to the model. It is cached, since it runs per line."""
    matches_glob = search.matcher(glob, searched, policy) if glob else None

    @cache
    def is_shown(file: str) -> bool:
        if matches_glob and not matches_glob(file):
            return False
        return permissions.may_print(file, searched, policy, os.path.realpath)

    return is_shown
