"""What the hooks of `--attach` cost another agent, beside the budgets.

python -m bench.attached
"""

import json
import subprocess
import sys
from itertools import count
from statistics import median

from bench.measuring import commit_everything, temporary_world, timed
from support.attached import RecordedAgent, hook_command
from support.world import COMMAND

FILES = 10_000
ROUNDS = 21


def main():
    with temporary_world() as world:
        for number in range(FILES):
            world.file(f"folder{number // 100}/file{number}.py", f"# file {number}\n")
        world.file(".gitignore", "*.log\nbuild/\n")
        world.file("calc.py", "a - b\n")
        commit_everything(world)
        world.run("--attach", "claude", "-y").check_returncode()
        agent = RecordedAgent(world, "claude")
        agent.turn("fix")
        hook = hook_command(world, "claude")

        def run(*command, stdin=""):
            options = {"cwd": world.project, "env": world.env, "capture_output": True, "check": True}
            return timed(lambda: subprocess.run(command, input=stdin.encode(), **options))

        def send(event, call_id="", command="make", tool="Bash"):
            session = {"hook_event_name": event, "transcript_path": str(agent.transcript), "cwd": str(world.project)}
            tool_input = {"command": command, "file_path": "calc.py"}
            call = {"tool_name": tool, "tool_input": tool_input, "tool_use_id": call_id}
            return run("sh", "-c", hook, stdin=json.dumps(session | call))

        def change(name):
            world.file(name, f"change {next(numbers)}\n")

        numbers = count()
        rounds = []
        for number in range(ROUNDS):
            times = {"python -c pass": run(sys.executable, "-c", "pass")}
            times["--version"] = run(COMMAND, "--version")
            times["git status"] = run("git", "status")
            times["a call that only looks"] = send("PreToolUse", command="git log --oneline | head")
            times["before a command"] = send("PreToolUse", f"quiet{number}")
            times["after one that changed nothing"] = send("PostToolUse", f"quiet{number}")
            send("PreToolUse", f"writing{number}")
            change("folder7/file700.py")
            times["after one that changed a tracked file"] = send("PostToolUse", f"writing{number}")
            send("PreToolUse", f"making{number}")
            change(f"folder8/new{number}.py")
            times["after one that made a file"] = send("PostToolUse", f"making{number}")
            times["before an edit"] = send("PreToolUse", f"edit{number}", tool="Edit")
            change("calc.py")
            times["after an edit"] = send("PostToolUse", f"edit{number}", tool="Edit")
            times["before a command, after an edit"] = send("PreToolUse", f"later{number}")
            send("PostToolUse", f"later{number}")
            times["a prompt"] = send("UserPromptSubmit")
            times["the receipt"] = send("Stop")
            rounds.append(times)
        (annex,) = world.data.glob("annex/*.jsonl")
        assert annex.read_text().count('"path":"folder7/file700.py"') == ROUNDS, "a change was not captured"
    figures = {title: median(times[title] for times in rounds) for title in rounds[0]}
    for title, milliseconds in figures.items():
        print(f"{title}: {milliseconds:.0f} ms")
    print(f"budget for looking: {3 * figures['python -c pass']:.0f} ms")
    print(f"budget for a checkpoint: {figures['--version'] + 2 * figures['git status']:.0f} ms")


if __name__ == "__main__":
    main()
