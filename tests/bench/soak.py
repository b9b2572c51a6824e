"""One long turn in the REPL while one request in ten fails, and what is wrong afterwards.

python -m bench.soak [BATCHES [chat|messages|responses]]
"""

import json
import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from support.provider import Reply
from support.world import World, calls, edit, grep, processes_in, read, shell, until, write

TIMEOUT_MS = 1500
FAULTS = {
    "429": Reply(status=429, headers={"Retry-After": "0"}),
    "500": Reply(status=500, headers={"Retry-After": "0"}),
    "503": Reply(status=503),
    "cut": calls(write("never", "x" * 400), text="Half of", cut=True),
    "unfinished": calls(write("never", "x" * 400), unfinished=True),
    "error in the stream": Reply(deltas=[{"content": "Half of"}, {"error": {"message": "overloaded", "code": 529}}]),
    "stall": Reply("Too late", delay=TIMEOUT_MS / 1000 + 0.5),
    "overflow": Reply(status=400, error="This model's maximum context length is exceeded"),
}
_ERROR = {"type": "overloaded_error", "code": "server_error", "message": "Overloaded"}
STREAM_ERROR = Reply(raw=f"event: error\ndata: {json.dumps({**_ERROR, 'type': 'error', 'error': _ERROR})}")


def batch(number, chance):
    name = f"f{number % 50}.txt"
    return chance.choice(
        [
            [read("notes.txt"), grep("note"), read("notes.txt", offset=number % 9)],
            [write(name, f"one {number}\n"), edit(name, "one", "two")],
            [shell(f"echo {number} > made.txt")],
            [shell(f"echo broken {number}; exit 1")],
            [shell(f"sleep 600 & echo {number}")] if number % 20 == 0 else [read(f"missing{number}")],
            [("read_file", f'{{"file_path": {number}'), (f"no_tool_{number}", {})],
        ]
    )


def soak(world, batches, wire):
    """What went wrong, if anything, and a count of the faults that were served."""
    chance, label_chance, faults, served, asked = random.Random(0), random.Random(1), Counter(), [], []

    def failing(answer, dice):
        def handler(request):
            world.provider.requests.clear()
            asked.append(request.model)
            if dice.random() < 0.1:
                faults[kind := dice.choice(list(FAULTS))] += 1
                return STREAM_ERROR if FAULTS[kind].deltas and wire in ("messages", "responses") else FAULTS[kind]
            return answer(request)

        return handler

    def main(request):
        if not request.body.get("tools"):
            return Reply("A summary of the work so far.")
        if len(served) == batches:
            return Reply("The soak has ended.")
        served.append(some := batch(len(served), chance))
        return calls(*some, text=f"Step {len(served)}." * (len(served) % 7 == 0))

    world.file("notes.txt", "a note that is long enough to be worth trimming\n" * 20)
    limits = {"timeout": TIMEOUT_MS, "contextWindowSize": 100_000}
    each = {"baseUrl": world.provider.url, "envKey": "MY_KEY", "generationConfig": limits}
    each |= {"wireApi": "responses"} if wire == "responses" else {}
    kind = "anthropic" if wire == "messages" else "openai"
    world.set(modelProviders={kind: [{"id": name, **each} for name in ("main", "quick")]})
    world.main = failing(main, chance)
    world.labels(failing(lambda request: Reply("Worked on the notes"), label_chance))
    with world.repl("-y", "go") as screen:
        until(lambda: world.sessions() and b'"type":"turn_ended"' in world.sessions()[-1].read_bytes()[-20_000:], 3600)
        time.sleep(TIMEOUT_MS / 1000 + 0.5)
        status, traceback = screen.quit(), b"Traceback" in screen.raw or b"unexpectedly" in screen.raw
        left = processes_in(world.project)
    found = {
        "exit status": (status, 0),
        "traceback": (traceback, False),
        "invalid requests": (world.provider.violations, []),
        "processes left": (left, []),
        "a call of a cut reply ran": ((world.project / "never").exists(), False),
        "the turn's end": ([event["outcome"] for event in world.events("turn_ended")], ["done"]),
        "batches saved": (len(world.events("batch_ended")), batches),
        "results saved": (len(world.events("tool_result")), sum(map(len, served))),
        "labels saved": (len(world.events("label")), sum("labelling" in e for e in world.events("batch_ended"))),
        "requests saved": (len(world.events("request")), len(asked)),
        "--log": (f"#{batches}" in world.run("--log").stdout, True),
    }
    problems = [f"{what}: {got}, not {wanted}" for what, (got, wanted) in found.items() if got != wanted]
    return problems, f"{batches:,} batches, {len(asked):,} requests, {faults.total()} failed: {dict(faults)}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        machine = World(Path(folder).resolve())
        with machine.provider:
            wrong, summary = soak(machine, int(sys.argv[1]) if sys.argv[1:] else 2000, "".join(sys.argv[2:3]))
    print(summary, *(wrong or ["nothing is wrong"]), sep="\n")
    sys.exit(bool(wrong))
