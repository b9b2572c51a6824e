"""The effect of `run_shell_command`: running a command, and recording its changes to files for /undo."""

import shutil
from functools import partial

from shortlog.tools.task import Plan, Task
from shortlog_core import events as ev
from shortlog_core.bash.safe import cannot_change_files
from shortlog_core.bash.script import Script
from shortlog_core.permissions.git import hidden_from_git
from shortlog_core.permissions.policy import absolute, may_name
from shortlog_core.tools.builtin.command_results import result_of, with_changes
from shortlog_core.tools.builtin.job import started
from shortlog_core.tools.builtin.run_shell_command import (
    not_a_program_error,
    patch_program_in,
    script_of,
    seconds_allowed,
)


async def plan(task: Task) -> Plan:
    # Some models try to run `apply_patch` as a shell command. Unless it is installed, point them to an editing tool.
    patch_program = patch_program_in(script_of(task.use))
    if patch_program and not shutil.which(patch_program):
        raise not_a_program_error(patch_program, task.caller.offered())
    return Plan(partial(_run, task))


async def _run(task: Task) -> ev.ToolResult:
    script = script_of(task.use)
    if task.args.get("is_background"):
        git_attributes = hidden_from_git(script, task.policy)  # keeps files of secrets out of git's output
        job = await task.workspace.commands.background(task.id, script, task.path("directory"), git_attributes)
        return started(task.id, job)
    if cannot_change_files(script):  # there will be nothing to undo, so take no snapshots
        return await _in_foreground(task, script)
    checkpoints = task.workspace.checkpoints
    if not checkpoints.begun:  # the first snapshot is still to come, and can take seconds in a large project
        task.emit(ev.Activity(call_id=task.id, lines=("(recording the project's files for /undo)",)))
    changes: list[ev.FileChange] = []
    async with checkpoints.watching("command", task.id, changes):  # fills `changes` on exit
        result = await _in_foreground(task, script)
    return with_changes(result, changes, may_name=lambda path: may_name(absolute(path, task.policy), task.policy))


async def _in_foreground(task: Task, script: Script) -> ev.ToolResult:
    commands = task.workspace.commands
    task.emit(ev.Activity(call_id=task.id))  # clears the "recording" note
    git_attributes = hidden_from_git(script, task.policy)
    seconds = seconds_allowed(task.args)
    ran = await commands.foreground(task.id, script, task.path("directory"), seconds, task.emit, git_attributes)
    return result_of(task.id, script, ran, sandboxed=commands.sandboxed)
