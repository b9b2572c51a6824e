"""A git repository with a saved session and no model. The agent's batches are commands that run directly."""

import asyncio
import json
import os
import subprocess
from contextlib import contextmanager
from unittest import mock

import pytest

from shortlog import UserError
from shortlog.changes.checkpoints import Checkpoints
from shortlog.session.log import Session
from shortlog.session.store import Store
from shortlog.verbs.undo import Undoing
from shortlog.verbs.verbs import Verbs
from shortlog_core import events as ev
from shortlog_core.session.numbering import batch_range, batch_ranges
from support.projects import Listener, tree_of


def give_identity(world):
    (world.home / ".gitconfig").write_text("[user]\nname = test\nemail = test@example.invalid\n[gc]\nauto = 0\n")


class Repo:
    def __init__(self, world, root=None):
        self.world = world
        self.root = root or world.project
        self.user = Listener()
        self.session = Session.new(str(self.root), Store(world.data, str(self.root)))
        self._checkpoints = Checkpoints(str(self.root), world.data, self.session.emit)
        self._undoing = Undoing(self.session, world.data, self._checkpoints.versions, self.user)
        self.verbs = Verbs(str(self.root), world.data, self.session.file)

    def sh(self, command):
        """Runs a command of the user's."""
        done = subprocess.run(["bash", "-ec", command], cwd=self.root, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode(errors="replace")

    def ask(self, request, *batches):
        """A turn. Each batch is a command, or a function that changes files."""
        self.session.emit(ev.UserMessage(text=request))
        for batch in batches:
            self._run(batch)
        self.session.emit(ev.TurnEnded(outcome="done"))

    def _run(self, batch):
        number = self.session.history.next_batch
        command = batch if isinstance(batch, str) else "./change"
        call = ev.ToolCall(id=f"call{number}", name="run_shell_command", arguments=json.dumps({"command": command}))
        changes = []

        async def watched():
            async with self._checkpoints.watching("command", call.id, changes):
                self.sh(batch) if isinstance(batch, str) else batch()

        self.session.emit(ev.AssistantMessage.of("", [call], number))
        asyncio.run(watched())
        self.session.emit(ev.ToolResult(call_id=call.id, status="ok", output="", changes=tuple(changes)))
        self.session.emit(ev.BatchEnded())

    def propose(self, ranges=""):
        return self.verbs.commit(batch_ranges(ranges), config=None, has_terminal=False)

    def commit(self, ranges=""):
        """Commits, and checks that the work tree is untouched."""
        before = tree_of(self.root)
        report = self.propose(ranges).make()
        assert tree_of(self.root) == before
        return report

    def revert(self, batches):
        asyncio.run(self._undoing.revert(batch_range(batches)))
        return self.user.take()

    def undo(self, number=None):
        asyncio.run(self._undoing.undo(number))

    def refusal(self, verb, *arguments):
        """The error with which the verb refuses. It must have changed nothing."""
        before = self.state()
        with pytest.raises(UserError) as caught:
            verb(*arguments)
        assert self.state() == before
        return str(caught.value)

    def subjects(self):
        return self.sh("git log --reverse --format=%s").splitlines()

    def at(self, name):
        """The contents of `COMMIT:PATH`, or of `:PATH` in the index."""
        return self.sh(f"git cat-file blob '{name}'")

    def status(self):
        return self.sh("git status --short").splitlines()

    def state(self):
        """All that a refusal must leave as it is."""
        index = self.root / self.sh("git rev-parse --git-path index").strip()
        return tree_of(self.root), index.exists() and index.read_bytes(), self.sh("git log --all --format=%H")

    def hook(self, name, script):
        path = self.root / ".git/hooks" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)


@contextmanager
def repo_of(world, root=None):
    give_identity(world)
    with mock.patch.dict(os.environ, world.env, clear=True):
        repo = Repo(world, root)
        yield repo
        repo.session.close()
