"""What it costs to record, undo, blame and commit changes, beside the budgets and beside an earlier release.

    python -m bench.changes [SCENARIO ...] [--earlier COMMAND] [--size FRACTION] [-n ROUNDS] [--limit SECONDS]

Each figure is the median of its rounds, and the commands take turns. The exit status is 1 if a budget is missed.
"""

import argparse
import base64
import gc
import inspect
import json
import os
import random
import re
import sys
from itertools import count
from statistics import median

from bench.comparing import FOREVER, NO_WORSE, Contender, Figure, check, compare, report
from bench.measuring import commit_everything, ms_between, peak_mib, timed
from support.repos import give_identity
from support.world import COMMAND, IDLE, calls, edit, read, shell, write

LINEAR = 12  # ten times the work may take this many times as long
LINES_PER_PACKAGE = 10
LINES_PER_FUNCTION = 5
LINES_PER_HUNK = 20
EDITS_PER_BATCH = 10
UNDO_LINE = re.compile(r"(?m)  #2$")  # the move is batch 1


def growth(what, sizes, times):
    """The figures for a tenth of the work and for all of it, and their ratio."""
    return [
        Figure(f"{what}, {sizes[0]:,}, ms", times[0]),
        Figure(f"{what}, {sizes[1]:,}, ms", times[1]),
        Figure(f"{what}, ratio", times[1] / times[0], budget=LINEAR),
    ]


def tenth_and_whole(full, size):
    tenth = max(1, round(full * size / 10))
    return tenth, tenth * 10


def module_text(lines, changed=()):
    """Source code, in which most lines recur. The functions whose numbers are in `changed` have another first line."""
    functions = []
    for number in range(lines // LINES_PER_FUNCTION):
        argument = "changed" if number in changed else "value"
        functions.append(f"def function_{number}({argument}):\n    if ready:\n        return None\n    return 1\n\n")
    return "".join(functions)


def lock_text(lines, update):
    """A package-lock.json. Each update gives every other package a new version and hash."""
    packages = {}
    for number in range(lines // LINES_PER_PACKAGE):
        name = f"package-{number}"
        version = f"{number % 7}.{number % 11}.{update if number % 2 else 0}"
        digest = base64.b64encode(random.Random(name + version).randbytes(64)).decode()
        packages[f"node_modules/{name}"] = {
            "version": version,
            "resolved": f"https://registry.example/{name}/-/{name}-{version}.tgz",
            "integrity": f"sha512-{digest}",
            "dev": True,
            "license": "MIT",
            "engines": {"node": f">={12 + number % 3 * 2}"},
        }
    return json.dumps({"name": "app", "lockfileVersion": 3, "packages": packages}, indent=2) + "\n"


def lock_file(contender, size):
    """A command updates a lock file, beside one that makes a small edit. Start-up is not included.

    The time to the exit also holds the last reply and the turn's receipt.
    """
    lines = round(20_000 * size)
    world = contender.new_world()
    lock = world.file("package-lock.json", lock_text(lines, update=0))
    commit_everything(world)
    warm_up = calls(shell("echo warm >> warm.txt"))
    for update in count(1):
        updated = world.file("../updated.json", lock_text(lines, update))
        small = contender.turn(world, [warm_up, calls(shell("echo more >> notes.txt"))])
        large = contender.turn(world, [warm_up, calls(shell("cat ../updated.json > package-lock.json"))])
        check(lock.read_text() == updated.read_text(), "the lock file was not updated")
        yield [
            Figure("a small edit, to the next request, ms", small.gaps[-1]),
            Figure(f"{lines:,} lines, to the next request, ms", large.gaps[-1]),
            Figure("the difference, ms", large.gaps[-1] - small.gaps[-1], budget=500),
            Figure("the difference to the exit, ms", large.last_batch_to_exit - small.last_batch_to_exit, budget=500),
        ]


def patch_call(name, functions):
    lines = ["*** Begin Patch", f"*** Update File: {name}"]
    for number in functions:
        lines += ["@@", f"-def function_{number}(value):", f"+def function_{number}(changed):", "     if ready:"]
    lines.append("*** End Patch")
    return "apply_patch", {"patch": "\n".join(lines)}


def time_patch(contender, hunks):
    lines = hunks * LINES_PER_HUNK
    changed = range(0, lines // LINES_PER_FUNCTION, LINES_PER_HUNK // LINES_PER_FUNCTION)
    world = contender.new_world()
    world.file("warm.py", module_text(LINES_PER_FUNCTION))
    module = world.file("module.py", module_text(lines))
    times = contender.turn(world, [calls(patch_call("warm.py", [0])), calls(patch_call("module.py", changed))])
    check(module.read_text() == module_text(lines, changed), f"the patch was not applied: {world.results()[-1][:200]}")
    return times


def patch(contender, size):
    """An apply_patch with a hunk in every 20 lines, by the number of hunks. Start-up is not included.

    The time to the exit also holds the last reply and the turn's receipt.
    """
    sizes = tenth_and_whole(1000, size)
    while True:
        turns = [time_patch(contender, hunks) for hunks in sizes]
        to_request = growth("to the next request", sizes, [turn.gaps[-1] for turn in turns])
        to_exit = growth("to the exit", sizes, [turn.last_batch_to_exit for turn in turns])
        yield to_request + to_exit


def world_of_files(contender, files):
    world = contender.new_world()
    for number in range(files):
        world.file(f"old/folder{number // 100}/file{number}.txt", f"file number {number}\n")
    return world


def time_undo(contender, world):
    world.script(calls(shell("mv old new")), "Moved.")
    with contender.repl(world, "-y", "go") as screen:
        screen.wait_for("Moved.", FOREVER)
        screen.wait_for(IDLE, FOREVER)
        check((world.project / "new").exists(), "the files were not moved")
        typed = screen.send("/undo\r")
        asked = screen.wait_for("the changes to", FOREVER)  # as every release words it
        screen.read_question("the changes to")
        answered = screen.send("y\r")
        done = screen.wait_for(UNDO_LINE, FOREVER)
    check(os.listdir(world.project) == ["old"], "the move was not undone")
    return ms_between(typed, asked) + ms_between(answered, done)


def undo(contender, size):
    """/undo of a `mv`, by the number of files: Enter to the question, plus `y` to done. Start-up is not included."""
    sizes = tenth_and_whole(20_000, size)
    worlds = [world_of_files(contender, files) for files in sizes]
    while True:
        yield growth("/undo", sizes, [time_undo(contender, world) for world in worlds])


def world_of_edits(contender, edits):
    """A session has made that many edits of one line each, all over a file of 2,000 lines."""
    lines = [f"setting_{number} = 'first'\n" for number in range(2000)]
    world = contender.new_world()
    path = world.file("settings.py", "".join(lines))
    chance = random.Random(0)
    edit_calls = []
    for number in range(edits):
        place = chance.randrange(len(lines))
        new_line = f"setting_{place} = 'edit {number}'\n"
        edit_calls.append(edit(path.name, lines[place], new_line))
        lines[place] = new_line
    starts = range(0, edits, EDITS_PER_BATCH)
    contender.turn(world, [calls(*edit_calls[start : start + EDITS_PER_BATCH]) for start in starts])
    world.provider.requests.clear()
    check(path.read_text() == "".join(lines), "an edit failed")
    return world


def time_blame(contender, world):
    def blame():
        printed = contender.run(world, "--blame", "settings.py")
        check("#1 " in printed, "blame did not name #1")

    return timed(blame)


def blame_edits(contender, size):
    """--blame of one file, by the number of its edits. Start-up is included, except where a row says otherwise.

    That row takes the time for a single edit off both sides, so it is the stricter and the noisier.
    """
    sizes = tenth_and_whole(2000, size)
    worlds = [world_of_edits(contender, edits) for edits in (1, *sizes)]
    while True:
        single, tenth, whole = (time_blame(contender, world) for world in worlds)
        memory = peak_mib(worlds[-1], contender.command, "--blame", "settings.py")
        yield [
            Figure("--blame, 1, ms", single),
            *growth("--blame", sizes, [tenth, whole]),
            Figure("--blame, ratio without start-up", (whole - single) / max(tenth - single, 1), budget=LINEAR),
            Figure(f"--blame, {sizes[1]:,}, peak memory, MiB", memory, budget=100),
        ]


def save_unrelated_sessions(contender, world, sessions):
    """The command writes one session of 30 batches. The rest are copies, each with its own id and names of files."""
    batches = []
    for number in range(10):
        name = f"unrelated_{number}.py"
        batches.append(calls(write(name, module_text(lines=100))))
        batches.append(calls(read(name), edit(name, "function_3(value)", "function_3(changed)")))
        batches.append(calls(shell(f"echo '# checked' >> {name}")))
    contender.turn(world, batches)
    (original,) = world.sessions()
    text = original.read_text()
    for number in range(1, sessions):
        session_id = f"{number:016x}"
        copy = text.replace(original.stem, session_id).replace("unrelated_", f"unrelated{number}_")
        original.with_stem(session_id).write_text(copy)


def blame_sessions(contender, size):
    """--blame of a file that only one of many sessions touched, beside --grep for that one. Start-up is included."""
    sessions = round(1000 * size)
    world = contender.new_world()
    save_unrelated_sessions(contender, world, sessions)
    contender.turn(world, [calls(write("settings.py", "LIMIT = 1\n"))], prompt="set the ceiling")
    while True:
        blame = time_blame(contender, world)
        grep = timed(lambda: contender.run(world, "--grep", "set the ceiling"))
        yield [
            Figure(f"--grep, {sessions:,} sessions, ms", grep),
            Figure(f"--blame, {sessions:,} sessions, ms", blame),
            Figure("ratio", blame / grep, budget=3),
        ]


def time_commit(contender, world, requests):
    """The milliseconds of --diff and of --commit, for a new session in which each request edits one file."""
    for number in range(requests):
        world.script(calls(shell(f"echo more >> old/folder{number}/file{number * 100}.txt")))
        contender.run(world, "-y", "-p", "add one more line", *["-c"] * bool(number))
    commits_before = int(world.git("rev-list", "--count", "HEAD"))
    diff = timed(lambda: contender.run(world, "--diff"))
    commit = timed(lambda: contender.run(world, "--commit", "-y"))
    check(int(world.git("rev-list", "--count", "HEAD")) == commits_before + requests, "a commit is missing")
    check(not world.git("status", "--short"), "something was not committed")
    return diff, commit


def commit(contender, size):
    """--commit in a repository of 10,000 files, with no fast model. Start-up is included.

    The ratio is its time beyond that of --diff, for each commit, to that of `git commit -a`.
    """
    world = world_of_files(contender, max(500, round(10_000 * size)))
    give_identity(world)
    commit_everything(world)
    for number in count():
        world.file("old/folder0/file1.txt", f"round {number}\n")
        git = timed(lambda: world.git("commit", "-qam", "by git"))
        figures = [Figure("git commit -a, ms", git)]
        for requests in (1, 2, 5):
            diff, ours = time_commit(contender, world, requests)
            figures += [
                Figure(f"{requests}: --diff, ms", diff),
                Figure(f"{requests}: --commit, ms", ours),
                Figure(f"{requests}: ratio", (ours - diff) / requests / git, budget=3),
            ]
        yield figures


def everyday_world(contender):
    """A repository of 200 files, in which the command has run once to fill its caches."""
    world = contender.new_world()
    for number in range(200):
        world.file(f"package{number // 20}/module{number}.py", f"# module {number}\n" + module_text(lines=200))
    commit_everything(world)
    contender.turn(world, [calls(shell("touch warm.txt"))])
    return world


def start(contender, size):
    """Start-up itself."""
    world = everyday_world(contender)
    while True:
        first_request = contender.turn(world, batches=[]).to_first_request
        with contender.repl(world) as screen:
            input_line = ms_between(screen.started, screen.wait_for(IDLE, FOREVER))
        yield [
            Figure("`-p`: launch to first request, ms", first_request, budget=NO_WORSE),
            Figure("launch to the full input line, ms", input_line, budget=NO_WORSE),
        ]


def gaps(contender, size):
    """From the end of a reply to the next request, for a batch of one call. Start-up is not included."""
    world = everyday_world(contender)
    names = [f"package0/module{number}.py" for number in range(10)]
    old = "# module"
    for number in count():
        new = f"# round {number} of module"
        batches = []
        for name in names:
            batches += [calls(read(name)), calls(edit(name, old, new)), calls(shell("echo more >> notes.txt"))]
        times = contender.turn(world, batches).gaps
        check(new in (world.project / names[-1]).read_text(), "an edit failed")
        old = new
        yield [
            Figure("a read, ms", median(times[0::3]), budget=NO_WORSE),
            Figure("an edit, ms", median(times[1::3]), budget=NO_WORSE),
            Figure("a command that writes, ms", median(times[2::3]), budget=NO_WORSE),
        ]


# Small differences need more rounds.
ROUNDS = {lock_file: 3, patch: 5, undo: 3, blame_edits: 5, blame_sessions: 5, commit: 9, start: 21, gaps: 11}
SCENARIOS = {scenario.__name__: scenario for scenario in ROUNDS}


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help=f"{', '.join(SCENARIOS)}; default: all")
    parser.add_argument("--earlier", type=os.path.abspath, metavar="COMMAND", help="the path of another shortlog")
    parser.add_argument("--size", type=float, default=1, metavar="FRACTION", help="multiplies every size")
    parser.add_argument("-n", "--rounds", type=int, help="default: from 3 to 21, by scenario")
    parser.add_argument(
        "--limit", type=float, default=300, metavar="SECONDS", help="for each command in each scenario, set-up included"
    )
    args = parser.parse_args()
    for name in args.scenarios:
        if name not in SCENARIOS:
            parser.error(f"{name} is no scenario. Choose from {', '.join(SCENARIOS)}.")
    return args


def main():
    args = parse_arguments()
    gc.disable()  # a collection over the recorded requests would show up as the command's latency
    missed = []
    for name in args.scenarios or SCENARIOS:
        scenario = SCENARIOS[name]
        print(f"## {name}\n\n{inspect.getdoc(scenario)}\n", flush=True)
        ours = Contender(COMMAND, args.limit)
        earlier = Contender(args.earlier, args.limit)
        contenders = [ours, earlier] if args.earlier else [ours]
        compare(scenario, contenders, args.size, rounds=args.rounds or ROUNDS[scenario])
        if not report(ours, earlier):
            missed.append(name)
        print(flush=True)
        gc.collect()
    if missed:
        sys.exit(f"Over budget, or unfinished: {', '.join(missed)}")


if __name__ == "__main__":
    main()
