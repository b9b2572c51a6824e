"""--log and --grep on large histories, beside what they cannot be quicker than.

python -m bench.history [TIMES]    # TIMES multiplies every size
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from bench.scale import side_by_side, timed
from shortlog import disk
from shortlog_core import events as ev
from shortlog_core.session import records
from support import peers
from support.build import batch, events_of, ran, step
from support.world import COMMAND, World, read

PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)"""


def save(world, name, batches):
    """Four reads in each batch, and a test run in every fifth."""
    events = [ev.SessionStarted(format=2, id=name, cwd="/project"), ev.UserMessage(text=f"work on {name}!")]
    for number in range(1, batches + 1):
        steps = [step(read(f"n{number}_{n}.txt"), "a note has this line of text\n" * 20) for n in range(4)]
        done = batch(*(steps if number % 5 else [ran("pytest -q | tail", "3 passed in 1s")]), number=number)
        label = ev.Label(call_ids=done.ids, outcome="shown", text="Read four notes")
        requests = [ev.RequestEnded(purpose="main", model="main", usage=ev.Usage(900, 20))] * 2
        events += [*requests, *events_of(done), label]
    path = world.data / "sessions" / disk.project_key(str(world.project)) / f"{name}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(map(records.encode, events)))
    return path


def log(world, times):
    lines = save(world, "long", 2000 * times).read_bytes().splitlines()
    ours, version, bare = side_by_side(
        lambda: world.run("--log").check_returncode(), lambda: world.run("--version"), lambda: [*map(json.loads, lines)]
    )
    print(f"--log, {2000 * times:,} batches: {ours:.0f} ms; --version {version:.0f} ms, json.loads {bare:.0f} ms")


def grep(world, times):
    for number in range(500 * times):
        folder = save(world, f"s{number}", 50).parent
    ours, version, ripgrep = side_by_side(
        lambda: world.run("--grep", "s77!").check_returncode(),
        lambda: world.run("--version"),
        lambda: subprocess.run(["rg", "-iF", "s77!", folder], capture_output=True, check=True),
    )
    print(f"--grep, {500 * times:,} sessions: {ours:.0f} ms; --version {version:.0f} ms, ripgrep {ripgrep:.0f} ms")


def other_agent(world, times):
    text = "".join(json.dumps(record) + "\n" for record in peers.claude(str(world.project)))
    text = text.replace('"content": "def add', '"content": "' + "a line of a file\\n" * 600)
    with (path := world.project / "large.jsonl").open("w") as file:
        while file.tell() < 200_000_000 * times:
            file.write(text.replace('id": "', f'id": "{file.tell()}'))
    peak = []
    took = timed(
        lambda: peak.append(
            subprocess.check_output([sys.executable, "-c", PEAK, COMMAND, "--log", path], env=world.env)
        )
    )
    print(f"--log, {200 * times:,} MB from Claude Code: {took / 1000:.1f} s, {int(peak[0])} MiB")


if __name__ == "__main__":
    for scenario in (log, grep, other_agent):
        with tempfile.TemporaryDirectory() as folder:
            scenario(World(Path(folder).resolve()), int(sys.argv[1]) if sys.argv[1:] else 1)
