"""`edit`."""

from shortlog.tools.files import plan_change
from shortlog.tools.task import Plan, Task
from shortlog_core.tools.builtin.edit import edited


async def plan(task: Task) -> Plan:
    return await plan_change(task, lambda before, name: edited(before, task.args, name), shows_lines=True)
