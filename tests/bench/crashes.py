"""Kills the REPL with SIGKILL at random moments, and checks what `--continue` brings back.

python -m bench.crashes [RUNS [chat|messages|responses]]
"""

import itertools
import random
import re
import sys
import time

from bench.measuring import temporary_world
from support.provider import Reply
from support.world import calls, grep, shell, until, write

# A numbered word of a reply or a label, once it is whole on the screen.
WORD = r"said-\d+-\d+\b(?=[ .])|Searched in round \d+(?= )"


def kill_and_resume(world, seed):
    """Makes one run. Returns a list of what is wrong after it, and how many labels had been shown."""
    chance = random.Random(seed)
    numbers = itertools.count(1)
    labels = itertools.count(1)

    def main(request):
        number = next(numbers)
        call = chance.choice([grep(f"x{number}"), write(f"f{number}", "text"), shell(f"sleep 0.05; touch t{number}")])
        text = "".join(f"said-{number}-{word} and" + chance.choice(" \n") for word in range(6))
        if number >= 30:
            return Reply("End.")
        return calls(call, grep("y"), text=text, chunk_size=9, chunk_delay=0.004)

    world.main = main
    world.labels(lambda request: Reply(f"Searched in round {next(labels)} of y", delay=0.05))
    with world.repl("-y", "go") as screen:
        until(world.requests)
        time.sleep(chance.uniform(0, 1.5))
        screen.proc.kill()
        screen.proc.wait()
        shown = set(re.findall(WORD, screen.text()))
    world.main = lambda request: Reply("Back again.")
    with world.repl("-c", "go on") as screen:
        replayed = set(re.findall(WORD, screen.see("Back again.")))
    sent = str(world.requests()[-1].messages)
    problems = [f"{word} was not replayed" for word in shown - replayed]
    problems += [f"{word} was not sent" for word in shown if word.startswith("said") and word not in sent]
    return problems + world.provider.violations, sum(word.startswith("Searched") for word in shown)


def main(runs=100, wire="chat"):
    bad = 0
    labels = 0
    for seed in range(int(runs)):
        with temporary_world(wire) as world:
            problems, labels_shown = kill_and_resume(world, seed)
        labels += labels_shown
        if problems:
            bad += 1
            print(f"seed {seed}: {problems}")
    print(f"{int(runs) - bad} of {runs} killed sessions resumed with all that was shown and a valid next request")
    print(f"{labels} labels had been shown")
    return bool(bad) or not labels


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
