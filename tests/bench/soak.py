"""One long turn in the REPL while one request in ten fails, and what is wrong afterwards.

python -m bench.soak [BATCHES [chat|messages|responses]]
"""

import json
import random
import re
import sys
import threading
import time
from collections import Counter

from bench.measuring import temporary_world
from support.provider import Reply
from support.world import calls, edit, grep, processes_in, read, shell, until, write

TIMEOUT_MS = 1500
STALL_SECONDS = TIMEOUT_MS / 1000 + 0.5
FAULTS = {
    "429": Reply(status=429, headers={"Retry-After": "0"}),
    "500": Reply(status=500, headers={"Retry-After": "0"}),
    "503": Reply(status=503),
    "cut": calls(write("never", "x" * 400), text="Half of", cut=True),
    "unfinished": calls(write("never", "x" * 400), unfinished=True),
    "error in the stream": Reply(deltas=[{"content": "Half of"}, {"error": {"message": "overloaded", "code": 529}}]),
    "stall": Reply("Too late", delay=STALL_SECONDS),
    "overflow": Reply(status=400, error="This model's maximum context length is exceeded"),
}
_ERROR = {"type": "overloaded_error", "code": "server_error", "message": "Overloaded"}
STREAM_ERROR = Reply(raw=f"event: error\ndata: {json.dumps({**_ERROR, 'type': 'error', 'error': _ERROR})}")


def batch(number, chance):
    name = f"f{number % 50}.txt"
    occasional = shell(f"sleep 600 & echo {number}") if number % 20 == 0 else read(f"missing{number}")
    return chance.choice(
        [
            [read("notes.txt"), grep("note"), read("notes.txt", offset=number % 9)],
            [write(name, f"one {number}\n"), edit(name, "one", "two")],
            [shell(f"echo {number} > made.txt")],
            [shell(f"echo broken {number}; exit 1")],
            [occasional],
            [("read_file", f'{{"file_path": {number}'), (f"no_tool_{number}", {})],
        ]
    )


def draft_in(request):
    """The header that a label's request proposes. As a reply, it always passes the guard."""
    return re.search(r"Draft: (.*?)\\n", json.dumps(request.messages[-1]))[1]


class FailingModels:
    """The main and the fast model, each of which fails one request in ten, and a record of what they served."""

    def __init__(self, world, batches, wire):
        self.requests = 0
        self.faults = Counter()
        self.served = []  # the calls of each batch
        self._world = world
        self._batches = batches
        self._wire = wire
        self._counting = threading.Lock()
        self._main_chance = random.Random(0)
        self._fast_chance = random.Random(1)
        self._fast_requests = 0
        self._stalled_until = 0.0

    def main(self, request):
        is_to_fail = self._main_chance.random() < 0.1
        fault = self._fault(self._main_chance.choice(list(FAULTS)) if is_to_fail else None)
        if fault:
            return fault
        if not request.body.get("tools"):
            return Reply("A summary of the work so far.")
        if len(self.served) == self._batches:
            return Reply("The soak has ended.")
        self.served.append(batch(len(self.served), self._main_chance))
        number = len(self.served)
        text = f"Step {number}." if number % 7 == 0 else ""
        return calls(*self.served[-1], text=text)

    def fast(self, request):
        """Three failures in a row would pause the labels. So its faults are evenly spaced, and stalls never overlap."""
        self._fast_requests += 1
        kind = self._fast_chance.choice(list(FAULTS)) if self._fast_requests % 10 == 0 else None
        if kind == "stall" and time.monotonic() < self._stalled_until:
            kind = "500"
        elif kind == "stall":
            self._stalled_until = time.monotonic() + STALL_SECONDS
        return self._fault(kind) or Reply(draft_in(request))

    def _fault(self, kind):
        """Counts a request, and returns the reply with which it fails, if it is to."""
        self._world.provider.requests.clear()  # together they would take gigabytes
        with self._counting:
            self.requests += 1
            if kind is None:
                return None
            self.faults[kind] += 1
        if kind == "error in the stream" and self._wire in ("messages", "responses"):
            return STREAM_ERROR
        return FAULTS[kind]


def set_endpoints(world, wire):
    limits = {"timeout": TIMEOUT_MS, "contextWindowSize": 100_000}
    endpoint = {"baseUrl": world.provider.url, "envKey": "MY_KEY", "generationConfig": limits}
    if wire == "responses":
        endpoint["wireApi"] = "responses"
    kind = "anthropic" if wire == "messages" else "openai"
    world.set(modelProviders={kind: [{"id": name, **endpoint} for name in ("main", "quick")]})


def turn_has_ended(world):
    sessions = world.sessions()
    return sessions and b'"type":"turn_ended"' in sessions[-1].read_bytes()[-20_000:]


def soak(world, models, batches):
    """Runs the turn, and returns a list of what went wrong."""
    problems = []

    def expect(what, got, wanted):
        if got != wanted:
            problems.append(f"{what}: {got}, not {wanted}")

    world.file("notes.txt", "a note that is long enough to be worth trimming\n" * 20)
    world.main = models.main
    world.labels(models.fast)
    with world.repl("-y", "go") as screen:
        until(lambda: turn_has_ended(world), seconds=3600)
        time.sleep(STALL_SECONDS)  # the last label may have stalled
        expect("exit status", screen.quit(), wanted=0)
        expect("traceback", b"Traceback" in screen.raw or b"unexpectedly" in screen.raw, wanted=False)
        expect("processes left", processes_in(world.project), wanted=[])
    expect("invalid requests", world.provider.violations, wanted=[])
    expect("a call of a cut reply ran", (world.project / "never").exists(), wanted=False)
    expect("the turn's end", [event["outcome"] for event in world.events("turn_ended")], wanted=["done"])
    ended = world.events("batch_ended")
    expect("batches saved", len(ended), wanted=batches)
    expect("results saved", len(world.events("tool_result")), wanted=sum(map(len, models.served)))
    expect("labels saved", len(world.events("label")), wanted=sum("labelling" in event for event in ended))
    expect("batches that ended with labels off", sum("labelling" not in event for event in ended), wanted=0)
    print("labels:", dict(Counter(event["outcome"] for event in world.events("label"))))
    expect("requests saved", len(world.events("request")), wanted=models.requests)
    expect("--log", f"#{batches}" in world.run("--log").stdout, wanted=True)
    return problems


def main(batches=2000, wire="chat"):
    batches = int(batches)
    with temporary_world() as world:
        set_endpoints(world, wire)
        models = FailingModels(world, batches, wire)
        problems = soak(world, models, batches)
    print(f"{batches:,} batches, {models.requests:,} requests, {models.faults.total()} failed: {dict(models.faults)}")
    print("\n".join(problems) or "nothing is wrong")
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
