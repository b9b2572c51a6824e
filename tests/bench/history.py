"""--log and --grep on large histories, beside what they cannot be quicker than.

python -m bench.history [TIMES]    # TIMES multiplies every size
"""

import json
import subprocess
import sys
import time

from bench.measuring import peak_mib, side_by_side, temporary_world
from shortlog import disk
from shortlog_core import events as ev
from shortlog_core.session import records
from support import peers
from support.build import batch, events_of, ran, step
from support.world import COMMAND, read


def steps_of_batch(number):
    """Four reads, or in every fifth batch a test run."""
    if number % 5 == 0:
        return [ran("pytest -q | tail", "3 passed in 1s")]
    return [step(read(f"n{number}_{index}.txt"), "a note has this line of text\n" * 20) for index in range(4)]


def save(world, name, batches):
    events = [ev.SessionStarted(format=2, id=name, cwd="/project"), ev.UserMessage(text=f"work on {name}!")]
    request = ev.RequestEnded(purpose="main", model="main", usage=ev.Usage(input=900, output=20))
    for number in range(1, batches + 1):
        done = batch(*steps_of_batch(number), number=number)
        label = ev.Label(call_ids=done.ids, outcome="shown", text="Read four notes")
        events += [request, request, *events_of(done), label]
    path = world.data / "sessions" / disk.project_key(str(world.project)) / f"{name}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(map(records.encode, events)))
    return path


def log(world, times):
    lines = save(world, "long", 2000 * times).read_bytes().splitlines()
    ours, version, bare = side_by_side(
        lambda: world.run("--log").check_returncode(),
        lambda: world.run("--version"),
        lambda: [json.loads(line) for line in lines],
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
    path = world.project / "large.jsonl"
    with path.open("w") as file:
        while file.tell() < 200_000_000 * times:
            with_new_ids = text.replace('id": "', f'id": "{file.tell()}')
            file.write(with_new_ids)
    began = time.monotonic()
    memory = peak_mib(world, COMMAND, "--log", path)
    seconds = time.monotonic() - began
    print(f"--log, {200 * times:,} MB from Claude Code: {seconds:.1f} s, {memory:.0f} MiB")


def main(times=1):
    for scenario in (log, grep, other_agent):
        with temporary_world() as world:
            scenario(world, int(times))


if __name__ == "__main__":
    main(*sys.argv[1:])
