"""`write_file`."""

from shortlog.tools.files import plan_change
from shortlog.tools.task import Plan, Task
from shortlog_core.tools.builtin.write_file import written


async def plan(task: Task) -> Plan:
    return await plan_change(task, lambda before, name: written(before, task.args, name, task.seen.was_read(name)))
