"""Another agent, played from a recording of what it wrote to its session's files and sent to its hooks.

The recordings are of Claude Code 2.1.358 and Codex 0.177.3, in their terminal UIs against a scripted model. Records and
fields that shortlog does not read are left out. Commands really run, between their "before" and their "after".
"""

import json
import re
import subprocess
from collections import deque
from datetime import UTC, datetime
from pathlib import Path

from support.repos import give_identity

RECORDINGS = Path(__file__).parents[1] / "shell/attached/recordings"
SETTINGS = {"claude": ".claude/settings.json", "codex": ".codex/hooks.json"}
BROKEN = "def add(a, b):\n    return a - b\n"
# A long sleep is where the recorded command was interrupted, or outlived its turn.
SLEEP = 'sleep() { [ "$1" -lt 6 ] || exit; }; apply_patch() { sed -i "s/a - b/a + b/" calc.py; }; python3() { :; }; '


def hook_command(world, agent):
    settings = json.loads((world.home / SETTINGS[agent]).read_text())
    return settings["hooks"]["Stop"][-1]["hooks"][0]["command"]


def run_hook(world, agent, payload):
    """What the hook prints, as JSON. It must never fail, since that could block the agent's call."""
    text = payload if isinstance(payload, str) else json.dumps(payload)
    command = hook_command(world, agent)
    done = subprocess.run(
        command, shell=True, cwd=world.project, env=world.env, input=text.encode(), capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")
    return json.loads(done.stdout or "{}")


def make_project(world):
    give_identity(world)
    world.file("calc.py", BROKEN)
    world.git("init", "-qb", "main")
    world.git("add", ".")
    world.git("commit", "-qm", "Start")


class RecordedAgent:
    """Its turns are fix, notes, delegate, slow, outlive and hello. Any may be passed over."""

    def __init__(self, world, name):
        self.world = world
        self.name = name
        self.answers = []  # what the hook printed, whenever it printed anything
        self.skips = lambda payload: False  # whether a hook fails to run, as after a timeout
        self.after_hook = lambda payload: None
        slug = re.sub(r"[^A-Za-z0-9]", "-", str(world.project))
        text = (RECORDINGS / f"{name}.jsonl").read_text()
        text = text.replace("/PROJECT", str(world.project)).replace("/HOME", str(world.home)).replace("-SLUG", slug)
        self._entries = deque(map(json.loads, text.splitlines()))
        self.transcript = Path(next(entry["hook"] for entry in self._entries if "hook" in entry)["transcript_path"])

    def shortlog(self, *flags):
        return self.world.run("--from", self.name, *flags)

    def turn(self, name):
        """Plays up to the next turn's prompt. Returns the text that the user is shown under the answer."""
        while self._prompt() != f"do [{name}]":
            entry = self._entries.popleft()
            if entry.get("record", {}).get("type") == "session_meta" and entry["file"] == str(self.transcript):
                self._write(**entry)
        self.answers.clear()
        self._play(self._entries.popleft())
        while self._entries and not re.fullmatch(r"do \[\w+]", self._prompt()):
            self._play(self._entries.popleft())
        return "\n".join(answer.get("systemMessage", "") for answer in self.answers).strip()

    def _prompt(self):
        return self._entries[0].get("hook", {}).get("prompt", "")

    def _play(self, entry):
        if "record" in entry:
            self._write(**entry)
            return
        payload = entry["hook"]
        if not self.skips(payload) and (answer := run_hook(self.world, self.name, payload)):
            self.answers.append(answer)
        if payload["hook_event_name"] == "PreToolUse":
            self._carry_out(payload)
        self.after_hook(payload)

    def _carry_out(self, payload):
        if payload["tool_name"] == "Bash":
            subprocess.run(
                ["bash", "-c", SLEEP + payload["tool_input"]["command"]],
                cwd=self.world.project,
                stdout=subprocess.DEVNULL,
            )
        elif payload["tool_name"] == "Edit":
            path = Path(payload["tool_input"]["file_path"])
            path.write_text(path.read_text().replace("a - b", "a + b"))

    def _write(self, file, record):
        Path(file).parent.mkdir(parents=True, exist_ok=True)
        with open(file, "a") as lines:
            print(json.dumps(record | {"timestamp": datetime.now(UTC).isoformat()}), file=lines)
