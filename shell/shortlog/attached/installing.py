"""Adding shortlog's hooks to an agent's user settings, reporting on them, and removing them."""

import json
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from shortlog import disk
from shortlog.attached.handling import activity_file
from shortlog.session import peers
from shortlog_core import limits
from shortlog_core.attached import settings
from shortlog_core.attached.settings import AGENT_NAMES
from shortlog_core.errors import UserError
from shortlog_core.permissions.questions import Answer, Preview, Question
from shortlog_core.settings.hooks import SCRIPT_NAME
from shortlog_core.text import duration
from shortlog_core.values import Json

_CANNOT_RUN = "shortlog's hook cannot start, so nothing is captured. Run shortlog --attach again, or --detach."
_SCRIPT = """\
#!/bin/sh
# Written by `shortlog --attach`. Agents' settings name this file, so they need not change when shortlog does.
{python} -E -P -c 'import sys; from shortlog.attached.hook import main; main(*sys.argv[1:])' "$1" {data} 2>/dev/null ||
  shortlog --hook "$1" {data} 2>/dev/null ||
  echo {complaint}
"""
_TRUST_IN_CODEX = (
    'Codex runs new hooks only once you trust them: choose that under "Hooks need review" when it next starts.'
)


class AgentHooks:
    """shortlog's hooks in one agent's user settings."""

    def __init__(self, agent: str, data: Path, ask: Callable[[Question], Answer], tell: Callable[[str], None]) -> None:
        self._agent = agent
        self._name = AGENT_NAMES[agent]
        self._data = data
        self._ask = ask
        self._tell = tell
        self._file = _settings_file(agent)
        self._script = data / "attached" / SCRIPT_NAME
        self._backup = data / "attached" / f"{agent}.before.json"  # the file before and after it was attached to

    def _read(self) -> str | None:
        """The file's text, with any BOM, or None if there is no file."""
        if not os.path.lexists(self._file):
            return None
        disk.read_text(self._file, limits.SETTINGS_BYTES)  # called only to raise UserError unless it is text
        return self._file.read_bytes().decode()

    def _is_allowed(self, question: Question, text: str | None) -> bool:
        if not self._ask(question).allows:
            self._tell("Nothing was changed.")
            return False
        if self._read() != text:
            raise UserError(f"{self._file} changed while you were asked, so it is left alone. Try again.")
        return True

    def attach(self) -> bool:
        """Returns whether the hooks are there now, and can run."""
        text = self._read()
        present = settings.parsed(text or "", str(self._file))
        groups = settings.missing_groups(present, self._agent, shlex.join([str(self._script), self._agent]))
        if not groups:
            self._write_script()  # shortlog may have moved
            return self._report(present)
        listing = [f'"{event}": {json.dumps(group)}' for event, group in groups.items()]
        preview = Preview("\n".join([f'To add under "hooks" in {self._file}:', *listing]))
        if not self._is_allowed(Question(f"Attach shortlog to {self._name}", preview), text):
            return False
        self._write_script()
        attached = settings.with_groups(text or "", groups)
        if not settings.our_commands(present):
            disk.write_private(self._backup, json.dumps({"before": text, "after": attached}).encode())
        disk.write_whole(self._file, attached.encode())
        self._tell(f"Attached. From its next start, each turn of {self._name} ends with shortlog's receipt.")
        for obstacle in self._obstacles(present):
            self._tell(obstacle)
        return True

    def _write_script(self) -> None:
        script = _SCRIPT.format(
            python=shlex.quote(sys.executable),
            data=shlex.quote(str(self._data)),
            complaint=shlex.quote(json.dumps({"systemMessage": _CANNOT_RUN})),
        )
        disk.private_folder(self._script.parent)
        disk.write_whole(self._script, os.fsencode(script), mode=0o700)

    def _report(self, present: Json) -> bool:
        obstacles = list(self._obstacles(present))
        for command in set(settings.our_commands(present).values()):
            tried = subprocess.run(command, shell=True, input=b"{}", capture_output=True)
            if tried.returncode or tried.stdout:
                obstacles.append(f"The hook does not run: {command}. Run --detach, and then --attach.")
        activity = "Its hook has not run yet."
        with suppress(FileNotFoundError):
            file = activity_file(self._data, self._agent)
            activity = f"Its hook last ran {duration(time.time() - file.stat().st_mtime)} ago."
            if failure := file.read_text():
                obstacles.append(f"That run failed: {failure}")
        state = "is not working" if obstacles else "is set up"
        if not obstacles and activity_file(self._data, self._agent).exists():
            state = "is working"
        self._tell("\n".join([f"shortlog is attached to {self._name}, and capture {state}. {activity}", *obstacles]))
        return not obstacles

    def _obstacles(self, present: Json) -> Iterator[str]:
        """Why the hooks will not work."""
        if present.get("disableAllHooks"):
            yield f'"disableAllHooks" in {self._file} keeps every hook from running.'
        if not os.access(self._data, os.W_OK):
            yield f"Nothing can be kept in {self._data}, which is not writable."
        if self._agent == "codex" and not self._is_trusted_by_codex():
            yield _TRUST_IN_CODEX

    def _is_trusted_by_codex(self) -> bool:
        import tomllib

        stop_groups = settings.parsed(self._read() or "", str(self._file))["hooks"]["Stop"]
        place = next(index for index, group in enumerate(stop_groups) if SCRIPT_NAME in json.dumps(group))
        with suppress(OSError, ValueError, KeyError):
            trusted = tomllib.loads(self._file.with_name("config.toml").read_text())["hooks"]["state"]
            return any(f"{self._file.name}:stop:{place}:" in key for key in trusted)
        return False

    def detach(self) -> bool:
        text = self._read()
        commands = settings.our_commands(settings.parsed(text or "", str(self._file)))
        if text is None or not commands:
            self._tell(f"shortlog is not attached to {self._name}.")
            return True
        preview = Preview(f"To remove from {self._file}: shortlog's hook for {', '.join(commands)}.")
        if not self._is_allowed(Question(f"Detach shortlog from {self._name}", preview), text):
            return False
        detached = self._without_hooks(text)
        if detached is None:
            self._file.unlink()
        else:
            disk.write_whole(self._file, detached.encode())
        for file in (self._backup, activity_file(self._data, self._agent)):
            file.unlink(missing_ok=True)
        self._tell("Detached. What was captured can still be undone and committed.")
        return True

    def _without_hooks(self, text: str) -> str | None:
        """If nothing else has changed the file since, this is the very text that it had, or None for no file."""
        with suppress(OSError, ValueError, KeyError):
            backup = json.loads(self._backup.read_bytes())
            if backup["after"] == text:
                before: str | None = backup["before"]
                return before
        return settings.without_ours(text)


def _settings_file(agent: str) -> Path:
    if agent == "claude":
        return peers.claude_home() / "settings.json"
    return peers.codex_home() / "hooks.json"
