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
from shortlog_core.tools.builtin.grep_search import Found, Query


@directly
async def plan(task: Task) -> ev.ToolResult:
    return task.done(*await grep(task.path("path"), task.args, task.policy))


async def grep(path: str, args: ev.Json, policy: Policy) -> tuple[str, str]:
    """The output and the verdict."""
    path, query = search.place(path, policy), Query.of(args)
    wanted = cache(search.matcher(args["glob"], path, policy)) if args.get("glob") else lambda _: True
    allowed = cache(lambda file: permissions.may_print(file, path, policy, os.path.realpath))
    found = Found(query)
    async with aclosing(search.records(path, query, args.get("glob", ""))) as runs:
        async for records in runs:
            for file, _, line in (record.partition("\0") for record in records):
                if line and not found.full and wanted(file) and allowed(file):
                    found.add(short_path(file, policy.root), line.rstrip("\r"))
            if found.full:
                break
    return found.report()
