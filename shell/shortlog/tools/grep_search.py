"""`grep_search`."""

import os
from contextlib import aclosing
from functools import cache

from shortlog.tools import search
from shortlog.tools.task import Task, directly
from shortlog_core import events as ev
from shortlog_core.permissions import policy as permissions
from shortlog_core.permissions.policy import Policy
from shortlog_core.text import short_path
from shortlog_core.tools.grep_search import most_matches, report


@directly
async def plan(task: Task) -> ev.ToolResult:
    return task.done(*await grep(task.path("path"), task.args, task.policy))


async def grep(path: str, args: ev.Json, policy: Policy) -> tuple[str, str]:
    """The output and the verdict."""
    path, most = search.place(path, policy), most_matches(args)
    wanted = cache(search.matcher(args["glob"], path, policy)) if args.get("glob") else lambda _: True
    allowed = cache(lambda file: permissions.may_print(file, path, policy, os.path.realpath))
    found: list[tuple[str, str]] = []
    withheld = False
    async with aclosing(search.records(path, args["pattern"], args.get("glob", ""))) as runs:
        async for records in runs:
            for file, _, line in (record.partition("\0") for record in records):
                if line and len(found) <= most and wanted(file):
                    found += [(short_path(file, policy.root), line.rstrip("\r"))] if allowed(file) else []
                    withheld |= not allowed(file) and permissions.may_name(file, policy)
            if len(found) > most:
                break
    return report(found, most, withheld)
