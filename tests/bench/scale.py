"""Long sessions and large trees: memory and resuming at 2,000 batches, a checkpoint, and a search.

python -m bench.scale
"""

import asyncio
import itertools
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from shortlog.changes.checkpoints import Checkpoints
from shortlog.tools.builtin import grep_search
from shortlog_core.permissions.policy import Policy
from support.provider import Reply
from support.world import IDLE, World, calls, read, until

RUNS = 9


def timed(action):
    began = time.monotonic()
    action()
    return (time.monotonic() - began) * 1000


def side_by_side(*actions):
    """The median milliseconds of each, taking turns."""
    return [median(times) for times in zip(*([*map(timed, actions)] for _ in range(RUNS)), strict=True)]


def fill(world, files):
    for number in range(files):
        lines = (f"def function_{number}_{line}(value):\n    return value + {line}\n" for line in range(40))
        world.file(f"package{number // 500}/module{number // 25}/file{number}.py", "".join(lines))
    world.git("init", "-q")
    world.git("-c", "gc.auto=0", "add", ".")
    world.git("-c", "gc.auto=0", "commit", "-qm", "start")
    time.sleep(1)  # git reads again any file as new as its index
    world.git("status")


def long_session(world):
    names = [world.file(f"n{n}.txt", f"note {n} has this line of text\n" * 20).name for n in range(400)]
    numbers, sizes = itertools.count(), []

    def main(request):
        number = next(numbers)
        world.provider.requests.clear()  # together they would take gigabytes
        sizes.append(request.size)
        first = number % 100 * 4
        return Reply(f"Paused at {number}.") if number in (200, 2001) else calls(*map(read, names[first : first + 4]))

    world.main = main
    world.labels(lambda request: Reply("Read four notes"))
    with world.repl() as screen:
        for count, requests in ((200, 201), (2000, 2002)):
            screen.see(IDLE)
            screen.say("go")
            until(lambda: len(sizes) == requests, 400)  # noqa: B023
            time.sleep(3)
            memory, conversation = screen.memory()["rss"], sizes[-1] / 2**20
            print(f"after {count:,} batches: memory {memory:.0f} MiB, conversation {conversation:.1f} MiB")
        screen.quit()

    def to_prompt(*flags):
        with world.repl(*flags) as screen:
            if flags:
                screen.wait_for("Paused at 2001.")
            return (screen.wait_for(IDLE) - screen.started) * 1000

    new, resumed = (median(to_prompt(*flags) for _ in range(RUNS)) for flags in ((), ("-c",)))
    print(f"launch to the prompt: {new:.0f} ms new, {resumed:.0f} ms resuming 2,000 batches")


def checkpoint(world):
    fill(world, 10_000)
    checkpoints, numbers = Checkpoints(str(world.project), world.data, lambda event: None), itertools.count()

    async def watch():
        async with checkpoints.watching(changes := [], needed=True):
            world.file("package0/module0/file0.py", f"changed = {next(numbers)}\n")
        assert len(changes) == 1

    with asyncio.Runner() as runner:
        first = timed(lambda: runner.run(watch()))
        time.sleep(1)
        runner.run(watch())
        ours, status = side_by_side(lambda: runner.run(watch()), lambda: world.git("status"))
    checkpoints.close()
    print(f"10,000 files: checkpoint {ours:.0f} ms (before and after a command), git status {status:.0f} ms")
    print(f"10,000 files: the project's first checkpoint {first:.0f} ms")


def grep(world):
    fill(world, 20_000)
    root, pattern = str(world.project), r"function_1\d{2}77_3\b"

    async def ours():
        _, verdict = await grep_search.grep(root, {"pattern": pattern}, Policy(root, str(world.home)))
        assert verdict == "100 matches"

    def bare():
        assert subprocess.run(["rg", "-n", pattern, root], capture_output=True).stdout.count(b"\n") == 100

    with asyncio.Runner() as runner:
        tool, ripgrep = side_by_side(lambda: runner.run(ours()), bare)
    print(f"20,000 files: grep_search {tool:.0f} ms, ripgrep {ripgrep:.0f} ms")


if __name__ == "__main__":
    for scenario in (checkpoint, grep, long_session):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            machine = World(Path(folder).resolve())
            with machine.provider:
                scenario(machine)
