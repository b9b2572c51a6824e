"""`run_shell_command`."""

import shutil
from dataclasses import replace
from functools import partial

from shortlog.tools.task import Plan, Task
from shortlog_core import events as ev
from shortlog_core.bash.safe import cannot_change_files
from shortlog_core.permissions.git import hidden_from_git
from shortlog_core.tools.builtin.job import started
from shortlog_core.tools.builtin.run_shell_command import (
    borrowed_program,
    result_of,
    script_of,
    seconds_allowed,
    sent_to_a_tool,
)


async def plan(task: Task) -> Plan:
    program = borrowed_program(script_of(task.use))
    if program and not shutil.which(program):
        raise sent_to_a_tool(program, task.caller.offered())
    return Plan(partial(_run, task))


async def _run(task: Task) -> ev.ToolResult:
    script, folder = script_of(task.use), task.path("directory")
    commands, checkpoints = task.workspace.commands, task.workspace.checkpoints
    if task.args.get("is_background"):
        return started(
            task.id, await commands.background(task.id, script, folder, hidden_from_git(script, task.policy))
        )
    changes: list[ev.FileChange] = []
    needed, seconds = not cannot_change_files(script), seconds_allowed(task.args)
    if needed and not checkpoints.begun:  # in a large project, the first takes seconds
        task.emit(ev.Activity(call_id=task.id, lines=("(recording the project's files for /undo)",)))
    async with checkpoints.watching(changes, needed):
        task.emit(ev.Activity(call_id=task.id))
        ran = await commands.foreground(
            task.id, script, folder, seconds, task.emit, hidden_from_git(script, task.policy)
        )
    return replace(result_of(task.id, script, ran, commands.sandboxed), changes=tuple(changes))
