"""A user's machine in a temporary folder: a home, a project, and a scripted server for both models."""

import asyncio
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from unittest import mock

import shortlog
from shortlog_core.permissions.questions import QUIET_SECONDS
from shortlog_core.screen.routing import KEY_REPEAT_SECONDS
from support.provider import Provider, Reply
from support.term import Term

COMMAND = str(Path(sys.executable).with_name("shortlog"))
BASH = os.path.abspath(os.environ.get("SHORTLOG_TEST_BASH") or shutil.which("bash"))
KEY = "main-key-0123456789"
PREFIXES = {
    "direct": "",
    "chat": "openai/",
    "messages": "anthropic/",
    "responses": "openai/responses/",
    "litellm": "litellm/openai/",
}
# An input line, and below it a status line that starts with the model, as it does when nothing is running.
IDLE = re.compile(r"(?m)^>.*\n  \S+ · (?:plan|default|auto-edit|yolo)[^\n]*\s*\Z")
QUESTION = re.compile(r"(?m)^[›> ] n +no|\? \(y")  # any question, in the REPL or at the shell


def read(path, **more):
    return "read_file", {"file_path": path, **more}


def shell(command, **more):
    return "run_shell_command", {"command": command, **more}


def edit(path, old, new, **more):
    return "edit", {"file_path": path, "old_string": old, "new_string": new, **more}


def write(path, content):
    return "write_file", {"file_path": path, "content": content}


def grep(pattern, **more):
    return "grep_search", {"pattern": pattern, **more}


def calls(*some, **more):
    return Reply(tool_calls=some, **more)


def until(condition, seconds=30):
    """Waits until the condition gives something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)
    return found


def processes_in(folder):
    """The live processes whose working folder this is."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if process.joinpath("cwd").readlink() == Path(folder):
                found.append(int(process.name))
    return found


class Screen(Term):
    """The command on a pty, with what a user does there."""

    def say(self, text):
        until(lambda: b">" in self.raw)  # before that, the terminal's own line editor has the keys
        self._enter(text)

    def _enter(self, text):
        if not text:  # or the Enter could be taken for a held key's
            until(lambda: self.still_for(KEY_REPEAT_SECONDS))
        return self.send(text + "\r")

    def see(self, what, seconds=40):
        """Waits until the text is on the screen or in the scrollback, and returns all of both."""
        pattern = re.compile(re.escape(what)) if isinstance(what, str) else what
        deadline = time.monotonic() + seconds
        while not pattern.search(text := self.text()):
            assert time.monotonic() < deadline, f"{what!r} did not appear in:\n{text}"
            time.sleep(0.02)
        return text

    def idle(self, after):
        self.see(after)
        return self.see(IDLE)

    def still_for(self, seconds):
        """Whether the program has written nothing for that long."""
        return time.monotonic() - self.last_output >= seconds

    def read_question(self, question=QUESTION):
        """Waits until what is typed counts as an answer: the question is up, and has been for QUIET_SECONDS.

        The program notes the time before it draws a question, and draws nothing more while it waits.
        """
        self.see(question)
        until(lambda: self.still_for(QUIET_SECONDS))

    def answer(self, text, question=QUESTION):
        self.read_question(question)
        sent_at = self._enter(text)
        until(lambda: self.last_output > sent_at)  # or this question could pass for the next

    def quit(self):
        self.send("\x04")
        return self.proc.wait(20)


class World:
    def __init__(self, folder, route="direct"):
        self.home = folder / "home"
        self.project = folder / "project"
        self.config = self.home / ".config/shortlog"
        self.data = self.home / ".local/share/shortlog"
        for path in (self.config, self.project, folder / "tmp"):
            path.mkdir(parents=True)
        self.replies = deque()
        self.main = lambda request: self.replies.popleft() if self.replies else Reply("All done.")
        self.fast = lambda request: Reply("Looked around")
        self.provider = Provider(self._answer)
        self.env = {"HOME": str(self.home), "TMPDIR": str(folder / "tmp"), "TERM": "xterm-256color", "LANG": "C.UTF-8"}
        (folder / "bin").mkdir()
        (folder / "bin/bash").symlink_to(BASH)
        self.env["PATH"] = f"{Path(COMMAND).parent}:{folder / 'bin'}:{os.defpath}"
        self.settings = {}
        self._prefix = PREFIXES[route]
        if route == "direct":
            self.env["MY_KEY"] = KEY
            self.endpoints()
        else:
            self.by_name()
        self.set(model={"name": f"{self._prefix}main"})

    def _answer(self, request):
        if re.search("quick|haiku|lite", request.model):
            return self.fast(request)
        return self.main(request)

    def by_name(self):
        """Points the providers' own variables at the scripted server."""
        names = ("OPENAI", "ANTHROPIC", "GEMINI", "DEEPSEEK", "GROQ", "MISTRAL", "OPENROUTER", "OLLAMA")
        for name in (*names, "XAI", "DASHSCOPE", "ZAI"):
            url = self.provider.url.removesuffix("/v1") if name in ("ANTHROPIC", "GEMINI") else self.provider.url
            variable = "BASE_URL" if name in ("OPENAI", "ANTHROPIC") else "API_BASE"
            self.env |= {f"{name}_{variable}": url, f"{name}_API_KEY": KEY}
        self.env["MISTRAL_AZURE_API_BASE"] = self.provider.url  # the only one that litellm reads for Mistral

    def endpoints(self, **generation):
        endpoint = {"baseUrl": self.provider.url, "envKey": "MY_KEY", "generationConfig": generation}
        self.set(modelProviders={"openai": [{"id": name, **endpoint} for name in ("main", "quick")]})

    def set(self, **settings):
        self.settings |= settings
        (self.config / "settings.json").write_text(json.dumps(self.settings))

    def labels(self, answer=None):
        self.set(fastModel=f"{self._prefix}quick")
        self.fast = answer or self.fast

    def script(self, *replies):
        self.replies.extend(Reply(reply) if isinstance(reply, str) else reply for reply in replies)

    def file(self, name, content="text\n"):
        path = self.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def git(self, *words):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *words]
        return subprocess.run(
            command, cwd=self.project, env=self.env, check=True, capture_output=True, text=True
        ).stdout

    def requests(self, model="main"):
        return [request for request in self.provider.requests if request.model == model]

    def results(self):
        """What the model was last told about its calls."""
        return self.requests()[-1].results

    def sessions(self):
        return sorted(self.data.glob("sessions/*/*.jsonl"), key=lambda path: path.stat().st_mtime_ns)

    def events(self, kind):
        records = map(json.loads, self.sessions()[-1].read_bytes().split(b"\n")[:-1])
        return [record for record in records if record["type"] == kind]

    def run(self, *flags, stdin=""):
        return subprocess.run(
            [COMMAND, *flags], cwd=self.project, env=self.env, input=stdin, capture_output=True, text=True, timeout=120
        )

    def start(self, *flags):
        pipe = subprocess.PIPE
        return subprocess.Popen(
            [COMMAND, *flags], cwd=self.project, env=self.env, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe
        )

    def repl(self, *flags, cols=100, rows=30):
        return Screen([COMMAND, *flags], self.env, self.project, cols, rows)

    def query(self, prompt="go", **options):
        """A turn through the Python API, in this process, so that litellm is imported only once."""

        async def collect():
            return [message async for message in shortlog.query(prompt, cwd=self.project, **options)]

        forget_tmpdir = mock.patch.object(tempfile, "tempdir", None)  # tempfile reads TMPDIR only once
        with mock.patch.dict(os.environ, self.env, clear=True), forget_tmpdir:
            return asyncio.run(collect())

    def use(self, *some, mode="yolo", **options):
        """Runs one batch, and returns what the model is told."""
        self.script(calls(*some))
        self.query(approval_mode=mode, **options)
        return self.results()
