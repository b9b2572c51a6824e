"""Running a turn or an undo that is killed with SIGKILL, just before its Nth change to the project."""

import asyncio
import os
import signal
import subprocess
import sys
from contextlib import aclosing
from itertools import count
from pathlib import Path

from shortlog.agent import Agent
from shortlog.settings.config import Config, Options
from shortlog_core import limits
from support.projects import Listener

CHANGING = {"os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.chmod", "os.link", "os.symlink"}


def die_before(number):
    changes = count(start=1)
    root = os.getcwd()

    def audit(event, arguments):
        in_project = event in CHANGING and any(root in str(argument) for argument in arguments)
        if in_project and next(changes) == number:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(audit)


async def in_session(root, user, action=None):
    """Resumes the folder's latest session, and does what is given with its agent. Returns the session's history."""
    async with aclosing(Agent(Config(str(root), Options(approval_mode="yolo", latest=True)), user)) as agent:
        await agent.start()
        if action:
            await action(agent)
        return agent.history


def turn(agent):
    return agent.turns.run(agent.turns.message("go"))


def undo(batch):
    return lambda agent: agent.undo(batch)


def run_killed(world, before_change, undo_from=0):
    """Does the like in a process of its own. Returns whether that was killed."""
    command = [sys.executable, "-m", "support.killed", *map(str, (before_change, undo_from, limits.EDIT_BYTES))]
    environment = world.env | {"PYTHONPATH": str(Path(__file__).parents[1])}
    done = subprocess.run(command, cwd=world.project, env=environment, capture_output=True, text=True)
    assert done.returncode in (0, -signal.SIGKILL), done.stderr
    return done.returncode != 0


if __name__ == "__main__":
    before_change, undo_from, limits.EDIT_BYTES = map(int, sys.argv[1:])
    die_before(before_change)
    asyncio.run(in_session(".", Listener(), undo(undo_from) if undo_from else turn))
