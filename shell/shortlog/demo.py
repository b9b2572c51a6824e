"""`--demo`: a scripted model fixes a bug in a temporary project. The loop, the tools and the screen are real."""

import asyncio
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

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
_PYTHON = "python3" if shutil.which("python3") else shlex.quote(sys.executable)
_TEST_COMMAND = f"{_PYTHON} -B -m unittest"
_GIT_SETTINGS = {
    "user.name": "shortlog demo",
    "user.email": "demo@example.invalid",
    "commit.gpgSign": "false",
    "core.hooksPath": os.devnull,
}
_MAIN_MODEL = "scripted"
_FAST_MODEL = "scripted-fast"

# How a reply is streamed, so that it looks like a model's.
_THINKING_SECONDS = 0.5
_PIECE_SECONDS = 0.02
_PIECE_CHARS = 6
_CHARS_IN_A_TOKEN = 4


class _ScriptedReply(NamedTuple):
    text: str = ""
    calls: Sequence[Json] = ()


def _call(tool: str, **arguments: str) -> Json:
    return {"name": tool, "arguments": arguments}


_REPLIES = (
    _ScriptedReply(
        text="I'll read the test and the code it covers.",
        calls=[_call("read_file", file_path=name) for name in ("test_login.py", "auth/login.py", "auth/session.py")],
    ),
    _ScriptedReply(calls=[_call("grep_search", pattern="expires_at", path="auth/")]),
    _ScriptedReply(calls=[_call("run_shell_command", command=_TEST_COMMAND)]),
    _ScriptedReply(
        calls=[_call("edit", file_path="auth/session.py", old_string="now <= self", new_string="now < self")]
    ),
    _ScriptedReply(calls=[_call("run_shell_command", command=_TEST_COMMAND)]),
    _ScriptedReply(
        text="A session was still valid at the very second it expired. `is_valid` now compares with `<`, "
        "and all three tests pass.\n\n"
        "That ends the demo. Try Ctrl+O, `/log` or `/undo`, or keep the fix with `/commit`."
    ),
)
_AFTERWARDS = _ScriptedReply(
    text="I am only a script, and it has ended. Try Ctrl+O, `/log`, `/show 4`, `/undo` or `/commit`; `/quit` leaves."
)
# Maps a cue to a scripted label. A request for a label describes the batch, and the first cue found in it wins.
_LABELS = {
    "Recent subjects": "Expire a session at its last second",
    "FAILED": "Ran the login tests",
    "3 passed": "Reran the login tests",
    "Edited": "Fixed the session expiry check",
    "Searched": "Searched for expires_at",
    "Read": "Read the login flow",
}


@contextmanager
def project() -> Iterator[Config]:
    """Makes the demo's project. It has its own settings and data, so nothing of the user's is read or changed."""
    with tempfile.TemporaryDirectory(prefix="shortlog-demo-", ignore_cleanup_errors=True) as folder:
        root = Path(folder, "project")
        for name, text in _FILES.items():
            _write(root / name, text)
        _make_repository(root)
        home = Path(folder, "home")
        endpoints = [{"id": name, "baseUrl": "http://scripted.invalid"} for name in (_MAIN_MODEL, _FAST_MODEL)]
        _write(home / "settings.json", json.dumps({"modelProviders": {"openai": endpoints}}))
        options = Options(
            model=_MAIN_MODEL,
            fast_model=_FAST_MODEL,
            approval_mode="auto-edit",
            allowed_tools=(f"Bash({_TEST_COMMAND})",),
        )
        yield Config(str(root), options, home)


def _make_repository(root: Path) -> None:
    """With settings of its own, so that /commit needs no identity of the user's, and runs no hook or signing."""
    commands = [["init", "--template="], *(["config", *setting] for setting in _GIT_SETTINGS.items())]
    commands += [["add", "."], ["commit", "--message=Add logging in"]]
    if shutil.which("git"):
        for words in commands:
            subprocess.run(
                ["git", *words], cwd=root, env={"PATH": os.environ.get("PATH", os.defpath)}, capture_output=True
            )


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


class ScriptedModel:
    """Plays both the main and the fast model, by streaming scripted Chat Completions chunks."""

    def __init__(self) -> None:
        self._replies = iter(_REPLIES)

    async def stream(self, model: Model, request: Request) -> AsyncGenerator[Json, None]:
        await asyncio.sleep(_THINKING_SECONDS)
        reply = self._reply_to(request)
        for start in range(0, len(reply.text), _PIECE_CHARS):
            await asyncio.sleep(_PIECE_SECONDS)
            yield {"choices": [{"delta": {"content": reply.text[start : start + _PIECE_CHARS]}}]}
        calls = [{"index": index, "function": call} for index, call in enumerate(reply.calls)]
        yield {"choices": [{"delta": {"tool_calls": calls}, "finish_reason": "stop"}]}
        usage = {
            "prompt_tokens": len(repr(request)) // _CHARS_IN_A_TOKEN,
            "completion_tokens": len(reply.text + json.dumps(calls)) // _CHARS_IN_A_TOKEN,
        }
        yield {"choices": [], "usage": usage}

    def _reply_to(self, request: Request) -> _ScriptedReply:
        if request.tools:  # only the main model gets tools; a request without any asks for a label
            return next(self._replies, _AFTERWARDS)
        user_messages = [message.text for message in request.turns if isinstance(message, Said)]
        batch_description = user_messages[-1]
        for cue, label in _LABELS.items():
            if cue in batch_description:
                return _ScriptedReply(text=label)
        return _ScriptedReply()

    async def aclose(self) -> None:
        self._replies = iter(())
