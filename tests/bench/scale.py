"""Long sessions and large trees: memory and resuming at 2,000 batches, a checkpoint, and a search.

python -m bench.scale
"""

import asyncio
import subprocess
import time
from itertools import pairwise
from statistics import median

from bench.measuring import RUNS, commit_everything, ms_between, side_by_side, temporary_world, timed
from shortlog.tools.builtin import grep_search
from shortlog_core.permissions.policy import Policy
from support.provider import Reply
from support.world import IDLE, calls, read, shell, until

# After so many batches, the turn ends with this many requests made: one for each batch, and one for each turn's end.
PAUSES = {200: 201, 2000: 2002}


def fill(world, files):
    for number in range(files):
        lines = (f"def function_{number}_{line}(value):\n    return value + {line}\n" for line in range(40))
        world.file(f"package{number // 500}/module{number // 25}/file{number}.py", "".join(lines))
    commit_everything(world)
    time.sleep(1)  # git reads again any file as new as its index
    world.git("status")


def ms_to_prompt(world, *flags, last_text=""):
    with world.repl(*flags) as screen:
        screen.wait_for(last_text)
        return ms_between(screen.started, screen.wait_for(IDLE))


def long_session(world):
    names = [world.file(f"n{number}.txt", f"note {number} has this line of text\n" * 20).name for number in range(400)]
    request_sizes = []

    def main(request):
        world.provider.requests.clear()  # together they would take gigabytes
        first = len(request_sizes) * 4 % len(names)
        request_sizes.append(request.size)
        if len(request_sizes) in PAUSES.values():
            return Reply(f"Paused at {len(request_sizes)}.")
        return calls(*map(read, names[first : first + 4]))

    def run_turn(screen, requests):
        screen.see(IDLE)
        screen.say("go")
        until(lambda: len(request_sizes) == requests, seconds=400)
        time.sleep(3)  # for the last labels

    world.main = main
    world.labels(lambda request: Reply("Read four notes"))
    with world.repl() as screen:
        for batches, requests in PAUSES.items():
            run_turn(screen, requests)
            memory = screen.memory()["rss"]
            conversation = request_sizes[-1] / 2**20
            print(f"after {batches:,} batches: memory {memory:.0f} MiB, conversation {conversation:.1f} MiB")
        screen.quit()

    new = median(ms_to_prompt(world) for _ in range(RUNS))
    resumed = median(ms_to_prompt(world, "-c", last_text=f"Paused at {requests}.") for _ in range(RUNS))
    print(f"launch to the prompt: {new:.0f} ms new, {resumed:.0f} ms resuming {batches:,} batches")


def checkpoint(world):
    """Each figure runs from the end of a reply to the next request, so it includes the command."""
    fill(world, 10_000)
    statuses = []

    def main(request):
        statuses.append(timed(lambda: world.git("status")))
        if len(statuses) > RUNS + 2:
            return Reply("Done.")
        return calls(shell(f"echo changed = {len(statuses)} > package0/module0/file0.py"))

    world.main = main
    world.run("-p", "go", "-y").check_returncode()
    first, _warm_up, *later = (ms_between(before.done, after.t) for before, after in pairwise(world.requests()))
    print(f"10,000 files: a command and its checkpoints {median(later):.0f} ms, git status {median(statuses):.0f} ms")
    print(f"10,000 files: the same with the project's first checkpoint {first:.0f} ms")


def grep(world):
    fill(world, 20_000)
    root = str(world.project)
    pattern = r"function_1\d{2}77_3\b"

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
        with temporary_world() as fresh_world:
            scenario(fresh_world)
