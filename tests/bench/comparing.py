"""Runs a scenario on one or two shortlog commands as black boxes, and prints its figures beside their budgets.

A scenario is a generator that takes a `Contender` and a size. It sets up its projects, and then yields one list of
`Figure`s for each round, for as long as it is asked.
"""

import signal
import subprocess
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from bench.measuring import ms_between, temporary_world
from support.world import Screen

NO_WORSE = "no worse"  # as a budget: at most the earlier command's figure
NEVER_COMPACTS = 100_000_000  # tokens
FOREVER = 86_400  # seconds, for a wait that the scenario's time limit ends


class Figure(NamedTuple):
    title: str
    value: float
    budget: float | str | None = None


class TurnTimes(NamedTuple):
    """How long the parts of a `-p` run took, in milliseconds."""

    to_first_request: float
    gaps: list[float]  # for each batch, from the end of its reply to the next request
    last_batch_to_exit: float


class OutOfTime(Exception):
    pass


class WrongResult(Exception):
    pass


def check(condition, problem):
    """A command that did not do the work must not get a figure for it."""
    if not condition:
        raise WrongResult(problem)


class Contender:
    """A shortlog command in one scenario, with the time that it has left and the figures that it has given."""

    def __init__(self, command, seconds):
        self.command = command
        self.rounds = 0
        self.problem = ""
        self.values = defaultdict(list)  # by title
        self.budgets = {}  # by title
        self.worlds = ExitStack()
        self._seconds_left = seconds

    def new_world(self):
        world = self.worlds.enter_context(temporary_world())
        world.endpoints(contextWindowSize=NEVER_COMPACTS)
        return world

    def run(self, world, *flags):
        """Runs the command to its end, and returns what it printed."""
        done = subprocess.run(
            [self.command, *flags],
            cwd=world.project,
            env=world.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        check(done.returncode == 0, f"{flags[0]} exited with {done.returncode}: {done.stderr[-500:]}")
        return done.stdout

    def repl(self, world, *flags):
        return Screen([self.command, *flags], world.env, world.project)

    def turn(self, world, batches, prompt="go"):
        """Runs these replies as one turn with `-p`."""
        world.provider.requests.clear()
        world.script(*batches)
        launched = time.monotonic()
        self.run(world, "-p", prompt, "-y")
        exited = time.monotonic()
        requests = world.requests()
        check(len(requests) == len(batches) + 1, f"{len(requests)} requests for {len(batches)} batches")
        last_batch_sent = requests[-2].done if batches else launched
        return TurnTimes(
            to_first_request=ms_between(launched, requests[0].t),
            gaps=[ms_between(before.done, after.t) for before, after in pairwise(requests)],
            last_batch_to_exit=ms_between(last_batch_sent, exited),
        )

    def take_round(self, scenario):
        """Records the scenario's next figures. After a problem, it takes no more rounds."""
        if self.problem:
            return
        try:
            with self._on_the_clock():
                figures = next(scenario)
        except OutOfTime:
            self.problem = "ran out of time"
        except WrongResult as error:
            self.problem = f"failed: {error}"
        else:
            self.rounds += 1
            for figure in figures:
                self.values[figure.title].append(figure.value)
                self.budgets[figure.title] = figure.budget

    def median(self, title):
        return median(self.values[title]) if self.rounds else None

    @contextmanager
    def _on_the_clock(self):
        def ring(signal_number, frame):
            raise OutOfTime

        signal.signal(signal.SIGALRM, ring)
        signal.setitimer(signal.ITIMER_REAL, self._seconds_left)
        try:
            yield
        finally:
            self._seconds_left, _ = signal.setitimer(signal.ITIMER_REAL, 0)


def compare(scenario, contenders, size, rounds):
    """The contenders take turns, and swap places after each round so that neither always goes first."""
    with ExitStack() as stack:
        order = []
        for contender in contenders:
            stack.enter_context(contender.worlds)
            order.append((contender, scenario(contender, size)))
        for _ in range(rounds):
            for contender, its_scenario in order:
                contender.take_round(its_scenario)
            order.reverse()


def number(value):
    if value is None:
        return ""
    return f"{value:.1f}" if abs(value) < 100 else f"{value:,.0f}"


def report(ours, earlier):
    """Prints the medians as a table, and returns whether our command kept every budget."""
    print("| | this | earlier | at most | |\n|---|--:|--:|--:|---|")
    verdicts = []
    for title, budget in (ours.budgets or earlier.budgets).items():
        value = ours.median(title)
        earlier_value = earlier.median(title)
        limit = earlier_value if budget == NO_WORSE else budget
        if limit is None:
            verdict = ""
        elif value is not None and value <= limit:
            verdict = "ok"
        else:
            verdict = "OVER"
        verdicts.append(verdict)
        print(f"| {title} | {number(value)} | {number(earlier_value)} | {number(limit)} | {verdict} |")
    for name, contender in (("This", ours), ("The earlier", earlier)):
        if contender.problem:
            print(f"\n{name} command finished {contender.rounds} of its rounds, and then {contender.problem}.")
    return not ours.problem and "OVER" not in verdicts
