"""What the benchmarks share: a world to run in, and ways to take time and memory."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median

from support.world import World

RUNS = 9
# A child's peak starts at its parent's size, so the command needs a small parent of its own.
PRINT_PEAK_KIB = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


@contextmanager
def temporary_world(route="direct"):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        world = World(Path(folder).resolve(), route)
        with world.provider:
            yield world


def commit_everything(world):
    world.git("init", "-q")
    world.git("-c", "gc.auto=0", "add", ".")
    world.git("-c", "gc.auto=0", "commit", "-qm", "start")


def ms_between(earlier, later):
    return (later - earlier) * 1000


def timed(action):
    """The milliseconds that the action takes."""
    began = time.monotonic()
    action()
    return ms_between(began, time.monotonic())


def side_by_side(*actions, runs=RUNS):
    """The median milliseconds of each action, taking turns."""
    times = [[] for _ in actions]
    for _ in range(runs):
        for action, its_times in zip(actions, times, strict=True):
            its_times.append(timed(action))
    return [median(its_times) for its_times in times]


def peak_mib(world, *command):
    """The most memory that the command ever had resident."""
    parent = [sys.executable, "-c", PRINT_PEAK_KIB, *command]
    with subprocess.Popen(
        parent, cwd=world.project, env=world.env, stdout=subprocess.PIPE, start_new_session=True
    ) as process:
        try:
            return int(process.stdout.read()) / 1024
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
