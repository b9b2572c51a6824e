"""Measures agents side by side, taking turns, and prints the medians as a table. See bench/peers.py for the peers.

    python -m bench.speed direct litellm codex qwen [-s SCENARIO ...] [-n RUNS]

Needs `unshare` and `ip`: it runs with only loopback, so that no agent can reach anything else.
"""

import argparse
import gc
import math
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from statistics import median

from bench.peers import AGENTS, SHORTLOG
from bench.rig import KEYS, TURNS, Rig, erase, type_keys
from support.term import Term
from support.world import IDLE, until

PROSE = "".join(f"Part {i} has **bold**, `code` and enough plain words to fill most of a line.\n\n" for i in range(110))
OFFLINE = {"LITELLM_MODE": "PRODUCTION", "LITELLM_OFFLINE_MODE": "true", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}


def p95(seconds):
    return sorted(seconds)[math.ceil(0.95 * len(seconds)) - 1]


def start(rig):
    with rig.session() as (_, seconds):
        yield "launch to first echoed key, ms", seconds * 1000
    if rig.agent.ready == SHORTLOG.ready:
        with Term(rig.agent.command, rig.env, rig.project) as term:
            yield "launch to the full input line, ms", (term.wait_for(IDLE) - term.started) * 1000


def headless(rig):
    seconds, request = rig.headless()
    yield "`-p`: launch to first request, ms", seconds * 1000
    yield "first request, kB", request.size / 1000
    if rig.agent is AGENTS["litellm"]:
        began = time.monotonic()
        code = "import os, litellm; os._exit(0)"
        subprocess.run([sys.executable, "-c", code], env=rig.env | OFFLINE, cwd=rig.project, check=True)
        yield "a bare `import litellm`, ms", (time.monotonic() - began) * 1000


def https(rig):
    with tempfile.TemporaryDirectory(prefix="rig-", ignore_cleanup_errors=True) as folder:
        secure = Rig(rig.agent, Path(folder), https=True)
        with secure.provider:
            secure.headless()  # unmeasured: it fills first-run caches
            seconds, _ = secure.headless()
    yield "`-p` over HTTPS: launch to first request, ms", seconds * 1000


def typing(rig):
    with rig.session() as (term, _):
        yield "key echo in the first 5 s, 95th percentile, ms", p95(type_keys(term)) * 1000
        erase(term, len(KEYS))
        rig.chat(term)
        turn = rig.script(text=PROSE, chunk_size=20, chunk_delay=0.02)  # 1,000 characters a second for 8 s
        rig.submit(term, turn)
        until(lambda: turn.requests)
        time.sleep(1)
        yield "key echo while text streams, 95th percentile, ms", p95(type_keys(term)) * 1000


def idle(rig):
    with rig.session() as (term, _):
        time.sleep(10)
        cpu = term.cpu()
        mark = len(term.raw)
        time.sleep(10)
        yield "idle: memory, MiB", term.memory()["rss"]
        yield "idle: CPU, %", (term.cpu() - cpu) / 10 * 100
        yield "idle: bytes written in 10 s", len(term.raw) - mark


def batches(rig):
    with rig.session() as (term, _):
        time.sleep(2)
        rig.chat(term)
        turns = [rig.read_batches(term, nth) for nth in range(TURNS)]
        time.sleep(3)
        yield "reply's end to next request, batches 1-50, ms", median(turns[0].gaps) * 1000
        yield "reply's end to next request, batches 151-200, ms", median(turns[-1].gaps) * 1000
        yield "terminal output for 50 batches, kB", turns[0].bytes_shown / 1000
        yield "memory after 200 batches, MiB", term.memory()["rss"]


SCENARIOS = {scenario.__name__: scenario for scenario in (start, headless, https, typing, idle, batches)}


def isolate():
    """Runs this program again with only loopback, and in a PID namespace so that nothing outlives it."""
    if os.getpid() != 1:
        unshare = ["unshare", "--net", "--pid", "--kill-child", "--mount-proc"]
        if os.getuid() != 0:
            unshare.append("--map-root-user")
        loopback = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
        os.execvp("unshare", [*unshare, *loopback, sys.executable, *sys.orig_argv[1:]])


def measure(names, scenarios, runs):
    figures = defaultdict(lambda: defaultdict(list))
    with ExitStack() as stack:
        rigs = {}
        for name in names:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="rig-", ignore_cleanup_errors=True))
            rig = Rig(AGENTS[name], Path(folder))
            rigs[name] = rig
            stack.enter_context(rig.provider)
            # Unmeasured: these fill first-run caches.
            list(start(rig))
            rig.headless()
        for scenario, _, name in product(scenarios, range(runs), names):
            try:
                for what, value in SCENARIOS[scenario](rigs[name]):
                    figures[what][name].append(value)
            except (TimeoutError, RuntimeError, AssertionError) as error:
                print(f"{name}, {scenario}: FAILED: {error}", file=sys.stderr)
            rigs[name].provider.requests.clear()
            gc.collect()
    return figures


def table_cell(values):
    if not values:
        return ""
    middle = median(values)
    decimals = 1 if middle < 20 else 0
    return f"{round(middle, decimals):,g}"


def print_table(names, figures):
    print(f"| | {' | '.join(names)} |")
    print("|---|" + "--:|" * len(names))
    for what, by_agent in figures.items():
        cells = [table_cell(by_agent[name]) for name in names]
        print(f"| {what} | {' | '.join(cells)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("agents", nargs="+", choices=AGENTS)
    parser.add_argument("-s", "--scenarios", nargs="+", choices=SCENARIOS, default=list(SCENARIOS))
    parser.add_argument("-n", "--runs", type=int, default=3)
    args = parser.parse_args()
    isolate()
    gc.disable()  # a collection over the recorded requests would show up as the agent's latency
    sys.setswitchinterval(0.0005)
    figures = measure(args.agents, args.scenarios, args.runs)
    print_table(args.agents, figures)


if __name__ == "__main__":
    main()
