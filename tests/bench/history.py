"""--log, --sessions, --grep and --blame on large histories, beside what they cannot be quicker than.

python -m bench.history [TIMES [SCENARIO …]]    # TIMES multiplies every size
"""

import json
import subprocess
import sys
import time
from functools import partial

from bench.claude_sessions import COMMON_WORD, RARE_WORD, ClaudeHistory
from bench.measuring import commit_everything, peak_mib, side_by_side, temporary_world, timed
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
    again = timed(partial(run_quietly, world, "--log", path))
    print(f"  again: {again:.0f} ms, {peak_mib(world, COMMAND, '--log', path):.0f} MiB")


def run_quietly(world, *flags):
    quiet = subprocess.DEVNULL
    subprocess.run([COMMAND, *flags], cwd=world.project, env=world.env, stdout=quiet, stderr=quiet, check=True)


def many_sessions(world, count, most_times):
    history = ClaudeHistory(world)
    history.write_sessions(count)
    commit_everything(world)
    megabytes = sum(path.stat().st_size for path in history.paths) / 1e6
    print(f"{count} sessions of Claude Code, {megabytes:.0f} MB. The aim is {most_times} times --version, in 100 MiB.")
    for flags in (["--sessions"], ["--grep", RARE_WORD], ["--grep", COMMON_WORD], ["--blame", history.last_edit]):
        run = partial(run_quietly, world, *flags)
        first = timed(run)
        ours, version = side_by_side(run, partial(run_quietly, world, "--version"))
        memory = peak_mib(world, COMMAND, *flags)
        lines = world.run(*flags).stdout.count("\n")
        history.add_turn(history.paths[-1], "Go on")
        grown = timed(run)
        print(
            f"  {' '.join(flags)}: {ours:.0f} ms, {ours / version:.1f} times {version:.0f} ms, {memory:.0f} MiB,"
            f" {lines:,} lines; first {first / 1000:.1f} s; after one more turn {grown:.0f} ms"
        )
    cache_bytes = sum(path.stat().st_size for path in world.home.glob(".cache/shortlog/*"))
    print(f"  the cache: {cache_bytes / 1e6:.0f} MB")


def month(world, times):
    many_sessions(world, 45 * times, most_times=5)


def year(world, times):
    many_sessions(world, 450 * times, most_times=15)


def main(times=1, *names):
    scenarios = {scenario.__name__: scenario for scenario in (log, grep, other_agent, month, year)}
    for name in names or scenarios:
        with temporary_world() as world:
            scenarios[name](world, int(times))


if __name__ == "__main__":
    main(*sys.argv[1:])
