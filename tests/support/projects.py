"""A project with checkpoints and a log, and no model: commands and undos are run directly."""

import asyncio
import os
import subprocess

from shortlog.changes.checkpoints import Checkpoints
from shortlog.session.log import Session
from shortlog.verbs.undo import Undoing
from shortlog_core import events as ev
from shortlog_core.permissions.questions import Answer


def entry_of(path):
    """A path's mode, and its contents or its target."""
    if path.is_symlink():
        return path.lstat().st_mode, os.readlink(path)
    return path.lstat().st_mode, path.read_bytes() if path.is_file() else None


def tree_of(root):
    """Every file, link and folder, but for the project's own .git."""
    paths = {str(path.relative_to(root)): path for path in root.rglob("*")}
    return {name: entry_of(path) for name, path in paths.items() if name.split("/")[0] != ".git"}


def contents_in(root):
    return {data for _, data in tree_of(root).values() if isinstance(data, bytes)}


class Listener:
    """A user who says yes, and remembers all that is said."""

    present = True

    def __init__(self):
        self.said = []
        self.while_asked = lambda: None

    async def approve(self, question):
        self.said.append(question.preview.text)
        self.while_asked()
        return Answer("once")

    def tell(self, text, level="info"):
        self.said.append(text)

    def take(self):
        text = "\n".join(self.said)
        self.said.clear()
        return text


class Project:
    def __init__(self, world):
        self.root = world.project
        self.data = world.data
        self.user = Listener()
        self.session = Session(str(self.root))
        self.checkpoints = Checkpoints(str(self.root), world.data, self.session.emit)
        self.undoing = Undoing(self.session, world.data, self.checkpoints.versions, self.user)
        self.before = tree_of(self.root)

    def run(self, command):
        """Runs it as a batch, and returns the paths that the batch's line would count."""
        number = self.session.history.next_batch
        call = ev.ToolCall(id=f"call{number}", name="run_shell_command", arguments="{}")
        changes = []

        async def watched():
            async with self.checkpoints.watching("command", call.id, changes):
                subprocess.run(["bash", "-c", command], cwd=self.root, capture_output=True)

        self.session.emit(ev.AssistantMessage.of("", [call], number))
        asyncio.run(watched())
        self.session.emit(ev.ToolResult(call_id=call.id, status="ok", output="", changes=tuple(changes)))
        self.session.emit(ev.BatchEnded())
        return [change.path for change in changes]

    def undo(self, number=1):
        """Returns all that the user was told."""
        asyncio.run(self.undoing.undo(number))
        return self.user.take()

    def differing(self):
        now = tree_of(self.root)
        return {path for path in {*now, *self.before} if now.get(path) != self.before.get(path)}

    def aside(self):
        """The files that undos have moved aside, by their paths in the project."""
        folders = (self.data / "undone").glob("*")
        return {name: data for folder in folders for name, (_, data) in tree_of(folder).items() if data is not None}
