"""The effect of `write_file`."""

from shortlog.tools.files import plan_change
from shortlog.tools.task import Plan, Task
from shortlog_core.tools.builtin.write_file import written


async def plan(task: Task) -> Plan:
    def change(before: bytes | None, name: str) -> bytes:
        if before:
            task.seen.check_may_discard(name)
        return written(before, task.args, name, was_read=task.seen.was_read(name))

    return await plan_change(task, change)
