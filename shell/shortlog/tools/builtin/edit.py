"""The effect of `edit`."""

from shortlog.tools.files import plan_change
from shortlog.tools.task import Plan, Task
from shortlog_core.tools.builtin.edit import edited


async def plan(task: Task) -> Plan:
    def change(before: bytes | None, name: str) -> bytes:
        return edited(before, task.args, name)

    return await plan_change(task, change, shows_lines=True)  # the result shows the model the edited lines
