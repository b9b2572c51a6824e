"""The effect of `grep_search`: searching files, and keeping only the matches that the model is permitted to see."""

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
from shortlog_core.tools.builtin.grep_search import Query, SearchResults
from shortlog_core.tools.spec import SearchReport


@directly  # wraps this function in a Plan, which is run after the call has been permitted
async def plan(task: Task) -> ev.ToolResult:
    report = await grep(task.path("path"), task.args, task.policy)
    return task.done(report.output, report.verdict)


async def grep(path: str, args: ev.Json, policy: Policy) -> SearchReport:
    path = search.real_path_to_search(path, policy)
    query = Query.of(args)
    glob = args.get("glob", "")
    is_shown = _file_filter(glob, path, policy)
    results = SearchResults(query)
    async with aclosing(search.records(path, query, glob)) as chunks:
        async for records in chunks:
            for record in records:
                file, _, line = record.partition("\0")  # a record is `path NUL number:text`
                if line and is_shown(file):
                    results.add(short_path(file, policy.root), line.rstrip("\r"))
                    if results.is_over_limit:
                        return results.report()
    return results.report()


def _file_filter(glob: str, searched: str, policy: Policy) -> Callable[[str], bool]:
    """A predicate: whether a file matches `glob` and may be shown to the model. It runs per line, so it is cached."""
    matches_glob = search.matcher(glob, searched, policy) if glob else None

    @cache
    def is_shown(file: str) -> bool:
        if matches_glob and not matches_glob(file):
            return False
        return permissions.may_print(file, searched, policy, os.path.realpath)

    return is_shown
