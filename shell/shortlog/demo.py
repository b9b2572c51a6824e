"""`--demo`: a scripted model fixes a bug in a temporary project. The loop, the tools and the screen are real."""

import asyncio
import json
import shlex
import shutil
import sys
import tempfile
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from pathlib import Path

from shortlog.settings.config import Config, Options
from shortlog_core.events import Json
from shortlog_core.models.model import Model
from shortlog_core.models.request import Request, Said

REQUEST = "fix the failing login test"
_FILES = {
    "auth/__init__.py": "",
    "auth/session.py": """\
from dataclasses import dataclass


@dataclass
class Session:
    user: str
    expires_at: float

    def is_valid(self, now):
        return now <= self.expires_at
""",
    "auth/login.py": """\
from auth.session import Session

LIFETIME = 3600


def log_in(user, now):
    return Session(user, expires_at=now + LIFETIME)
""",
    "test_login.py": """\
import unittest

from auth.login import LIFETIME, log_in


class LoginTest(unittest.TestCase):
    def test_knows_the_user(self):
        self.assertEqual(log_in("ada", now=0).user, "ada")

    def test_is_valid_at_first(self):
        self.assertTrue(log_in("ada", now=0).is_valid(now=1))

    def test_expires_on_time(self):
        self.assertFalse(log_in("ada", now=0).is_valid(now=LIFETIME))
""",
}
_TEST = (
    "run_shell_command",
    {"command": f"{'python3' if shutil.which('python3') else shlex.quote(sys.executable)} -B -m unittest"},
)
_FIX = {"file_path": "auth/session.py", "old_string": "now <= self", "new_string": "now < self"}
_REPLIES: list[tuple[str, list[tuple[str, Json]]]] = [
    (
        "I'll read the test and the code it covers.",
        [("read_file", {"file_path": name}) for name in ("test_login.py", "auth/login.py", "auth/session.py")],
    ),
    ("", [("grep_search", {"pattern": "expires_at", "path": "auth/"})]),
    ("", [_TEST]),
    ("", [("edit", _FIX)]),
    ("", [_TEST]),
    (
        "A session was still valid at the very second it expired. `is_valid` now compares with `<`, "
        "and all three tests pass.\n\nThat ends the demo. Try Ctrl+O, `/log`, `/diff` or `/undo`.",
        [],
    ),
]
_AFTERWARDS = "I am only a script, and it has ended. Try Ctrl+O, `/log`, `/show 4` or `/undo`; `/quit` leaves."
# By something in the evidence that only that batch has.
_LABELS = {
    "FAILED": "Ran the login tests",
    "3 passed": "Reran the login tests",
    "Edited": "Fixed the session expiry check",
    "Searched": "Searched for expires_at",
    "Read": "Read the login flow",
}


@contextmanager
def project() -> Iterator[Config]:
    """It has its own settings and data, so nothing of the user's is read or changed."""
    with tempfile.TemporaryDirectory(prefix="shortlog-demo-", ignore_cleanup_errors=True) as folder:
        root, home = Path(folder, "project"), Path(folder, "home")
        endpoints = [{"id": name, "baseUrl": "http://scripted.invalid"} for name in ("scripted", "scripted-fast")]
        files = {root / name: text for name, text in _FILES.items()}
        for path, text in {
            **files,
            home / "settings.json": json.dumps({"modelProviders": {"openai": endpoints}}),
        }.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        yield Config(
            str(root), Options("scripted", "scripted-fast", "auto-edit", (f"Bash({_TEST[1]['command']})",)), home
        )


class ScriptedModel:
    def __init__(self) -> None:
        self._replies = iter(_REPLIES)

    async def stream(self, model: Model, request: Request) -> AsyncGenerator[Json, None]:
        await asyncio.sleep(0.5)
        if request.tools:
            text, calls = next(self._replies, (_AFTERWARDS, []))
        else:
            evidence = [turn.text for turn in request.turns if isinstance(turn, Said)][-1]
            text, calls = next((label for cue, label in _LABELS.items() if cue in evidence), ""), []
        for start in range(0, len(text), 6):
            await asyncio.sleep(0.02)
            yield {"choices": [{"delta": {"content": text[start : start + 6]}}]}
        pieces = [{"index": at, "function": {"name": name, "arguments": args}} for at, (name, args) in enumerate(calls)]
        yield {"choices": [{"delta": {"tool_calls": pieces}, "finish_reason": "stop"}]}
        sent, written = len(repr(request)), len(text) + len(json.dumps(pieces))
        yield {"choices": [], "usage": {"prompt_tokens": sent // 4, "completion_tokens": written // 4}}  # estimates

    async def aclose(self) -> None:
        self._replies = iter(())
