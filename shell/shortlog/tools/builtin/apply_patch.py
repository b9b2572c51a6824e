"""The effect of `apply_patch`: applying each file's part of the patch to an in-memory draft, all or none."""

import os
import stat

from shortlog.tools.files import Draft, plan_changes
from shortlog.tools.task import Plan, Task
from shortlog_core.errors import ToolError
from shortlog_core.tools.builtin.write_file import written
from shortlog_core.tools.patches import FilePatch, parse
from shortlog_core.tools.patching import patched


async def plan(task: Task) -> Plan:
    patches = parse(task.args["patch"])

    def work(draft: Draft) -> None:
        problems = []
        for patch in patches:
            try:
                _apply(task, draft, patch)
            except ToolError as error:
                problems.append(str(error))
        if problems:
            raise ToolError("\n".join([*problems, "No file was changed."]))

    return await plan_changes(task, work, shows_lines=True)  # the result shows the model the edited lines


def _apply(task: Task, draft: Draft, patch: FilePatch) -> None:
    """Applies one file's patch to the draft. `file.after` is the content so far, or None if the file does not exist."""
    path = task.place(patch.path)  # made absolute
    file = draft.open(path, link_itself=patch.action == "Delete")  # deleting a symlink must not delete its target
    if file.after and patch.action in ("Add", "Delete"):
        task.seen.check_may_discard(file.name)
    if patch.action == "Add":
        was_read = task.seen.was_read(file.name)
        # As with write_file, this raises ToolError rather than overwrite a file that the model has not read.
        content = written(file.after, {"content": patch.content}, file.name, was_read)
        draft.put(file, content)
        return
    if file.after is None:
        raise ToolError(f"{file.name} does not exist.")
    if patch.action == "Delete":
        draft.delete(file)
        return
    target = draft.open(task.place(patch.moved_to or patch.path))
    if target is file:  # an update without a move
        draft.put(file, patched(file.after, patch.hunks, file.name))
        return
    if target.after is not None:
        raise ToolError(f"{target.name} exists, so nothing can be moved there. Delete it first if you mean to.")
    if os.path.islink(path):
        raise ToolError(f"{patch.path} is a link. Move it with a command.")
    is_on_disk = file.stamp is not None  # false if this same patch created the file
    mode = stat.S_IMODE(os.stat(file.path).st_mode) if is_on_disk else None  # a moved file keeps its permissions
    draft.put(target, patched(file.after, patch.hunks, file.name), mode)
    draft.delete(file)
