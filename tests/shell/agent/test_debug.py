"""`--debug`: every unexpected error reaches its file, and no key does."""

import asyncio
import json
import os
import platform
import stat
import subprocess
import sys
from importlib.metadata import version
from unittest import mock

import pytest

import shortlog
from shortlog import debug_file
from support.provider import Reply
from support.world import IDLE, KEY, Screen, calls, grep

PLANTED = "planted-0123456789"  # shaped like no key, so that only knowing it can mask it
FAILURE = "shortlog failed unexpectedly: RuntimeError('bad [secret]')"
WITHOUT_FLAG = f"{FAILURE}; --debug writes the traceback to a file"
PROGRAM = """
import asyncio, os, threading
from shortlog.agent import Agent, controls, labeller, pipeline, speculation
from shortlog.cli import main
from shortlog.settings.config import Config

def bug(*args, **keywords):
    private = "a local's " + "value"
    try:
        raise KeyError(os.environ["PLAIN_NAME"])
    except KeyError as cause:
        raise RuntimeError("bad " + os.environ["PLAIN_NAME"]) from cause

async def bug_later(*args):
    bug()

def before(owner, name, action):
    real = getattr(owner, name)
    def patched(self, *args, **keywords):
        action(self)
        return real(self, *args, **keywords)
    setattr(owner, name, patched)

{fault}
main()
"""
DELEGATE = ("agent", {"description": "d", "prompt": "p"})
HEADLESS_FAULTS = {
    "a turn": "pipeline.CallPipeline._prepared_for_model = bug",
    "a subagent": "before(pipeline.CallPipeline, 'specs', lambda self: self.subagent and bug())",
    "a label": "from shortlog_core.labels import guard; guard.judge_reply = bug",
    "the program": "Agent.warnings = bug",
}
BACKGROUND_FAULTS = {
    "callback": "before(Agent, 'get_ready', lambda _: asyncio.get_running_loop().call_soon(bug))",
    "task": "before(Agent, 'get_ready', lambda _: asyncio.create_task(bug_later()))",
    "thread": "before(Agent, 'get_ready', lambda _: [t := threading.Thread(target=bug), t.start(), t.join()])",
}


@pytest.fixture
def world(world):
    """Its key is in a variable that only the settings say is one."""
    world.env["PLAIN_NAME"] = PLANTED
    endpoint = {"baseUrl": world.provider.url, "envKey": "PLAIN_NAME"}
    world.set(modelProviders={"openai": [{"id": name, **endpoint} for name in ("main", "quick")]})
    return world


def with_fault(fault, *flags):
    return [sys.executable, "-c", PROGRAM.format(fault=fault), *flags]


def run(world, command, stdin=""):
    return subprocess.run(command, cwd=world.project, env=world.env, input=stdin, capture_output=True, text=True)


def files(world):
    return list(world.data.glob("debug/*"))


def check_recorded(world, source, shown):
    [path] = files(world)
    text = path.read_text()
    assert f"{FAILURE}; the traceback is in {path}" in shown
    assert f"Error in {source}:" in text
    assert "in bug\n" in text
    assert "KeyError: '[secret]'" in text
    assert "a local's value" not in text
    assert PLANTED not in text + shown


@pytest.mark.parametrize("source", HEADLESS_FAULTS)
def test_an_error_reaches_the_file(world, source):
    world.labels()
    world.script(calls(DELEGATE if source == "a subagent" else grep("x")))
    done = run(world, with_fault(HEADLESS_FAULTS[source], "-p", "go", "--debug"))
    check_recorded(world, source, done.stderr)
    assert done.returncode == (1 if source in ("a turn", "the program") else 0)
    assert PLANTED not in "".join(path.read_text() for path in world.sessions())
    assert "traceback" not in str([request.body for request in world.provider.requests])


@pytest.mark.parametrize("kind", BACKGROUND_FAULTS)
def test_an_error_that_nobody_awaits_reaches_the_file_and_the_turn_goes_on(world, kind):
    done = run(world, with_fault(BACKGROUND_FAULTS[kind], "-p", "go", "--debug"))
    check_recorded(world, "a background task", done.stderr)
    assert done.stdout == "All done.\n"


@pytest.mark.parametrize(
    "fault", [HEADLESS_FAULTS["a turn"], HEADLESS_FAULTS["the program"], BACKGROUND_FAULTS["task"]]
)
def test_without_the_flag_an_error_is_one_sentence_that_names_it(world, fault):
    world.script(calls(grep("x")))
    done = run(world, with_fault(fault, "-p", "go"))
    assert done.stderr == f"shortlog: {WITHOUT_FLAG}\n"
    assert files(world) == []


def test_an_error_in_reading_the_settings_reaches_the_file(world):
    world.env["PLAIN_NAME"] = KEY  # known by the name of the variable MY_KEY
    done = run(world, with_fault("Config.__init__ = bug", "-p", "go", "--debug"))
    check_recorded(world, "the program", done.stderr)


def test_an_editor_is_told_where_the_traceback_is(world):
    world.env["SHORTLOG_DEBUG"] = "1"
    line = json.dumps({"id": 1, "method": "session/new", "params": {"cwd": str(world.project)}})
    done = run(world, with_fault("Agent.status = bug", "--acp"), stdin=line + "\n")
    check_recorded(world, "an editor's request", json.loads(done.stdout)["error"]["message"])


@pytest.mark.parametrize(
    ("fault", "keys", "source"),
    [
        ("controls.ContextControls.breakdown = bug", "/context\r", "the REPL"),
        ("controls.ContextControls.compact = bug_later", "/compact\r", "the REPL"),
        ("controls.PermissionControls.set_mode = bug", "\x1b[Z", "a background task"),
        ("speculation.Speculation._next_reply = bug_later", "go\r", "the work on a suggestion"),
    ],
)
def test_the_repl_shows_the_sentence_and_goes_on(world, fault, keys, source):
    world.labels(lambda request: Reply("check the notes"))
    world.set(ui={"enableFollowupSuggestions": True, "enableSpeculation": True})
    with Screen(with_fault(fault, "--debug"), world.env, world.project, 300, 30) as screen:
        screen.idle("Debugging to")
        screen.send(keys)
        shown = screen.see("the traceback is in")
        screen.see(IDLE)
        assert screen.quit() == 0
    check_recorded(world, source, shown)


def test_the_file_is_private_and_starts_with_the_versions(world):
    done = world.run("-p", "go", "--debug")
    [path] = files(world)
    assert done.stderr == f"shortlog: Debugging to {path}\n"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert stat.S_IMODE(path.parent.stat().st_mode) == 0o700
    assert path.read_text().startswith(f"shortlog {version('shortlog')}, Python {platform.python_version()}, ")


def test_a_request_leaves_an_outline_and_none_of_its_text(either):
    either.env["SHORTLOG_DEBUG"] = "1"
    either.script("a private answer")
    either.query("a private question")
    [path] = files(either)
    _, line = path.read_text().splitlines()
    assert "Request: purpose=main model=" in line
    assert " messages=1 tools=12 bytes=" in line
    assert " status=ok seconds=" in line
    assert "private" not in line


def test_a_models_error_is_in_the_file_and_looks_the_same_on_screen(world):
    world.main = lambda request: Reply(status=401, error=f"{PLANTED} is no key")
    plain = world.run("-p", "go")
    debugged = world.run("-p", "go", "--debug")
    [path] = files(world)
    text = path.read_text()
    assert debugged.stderr == f"shortlog: Debugging to {path}\n{plain.stderr}"
    assert f"bytes={world.requests()[-1].size} status=401 error=auth" in text
    assert "ModelError: 401: [secret] is no key" in text
    assert PLANTED not in text


def test_a_stored_key_is_masked(world):
    world.data.mkdir(parents=True)
    (world.data / "credentials.json").write_text(json.dumps({"OTHER": "stored-0123456789"}))
    world.main = lambda request: Reply(status=400, error="stored-0123456789 is wrong")
    world.run("-p", "go", "--debug")
    assert "400: [secret] is wrong" in files(world)[0].read_text()


def test_a_file_that_cannot_be_written_gives_one_warning(world):
    world.data.mkdir(parents=True)
    (world.data / "debug").write_text("not a folder")
    world.script(calls(grep("x")))
    done = world.run("-p", "go", "--debug")
    [warning] = done.stderr.splitlines()
    assert "--debug cannot write" in warning
    assert done.stdout == "All done.\n"


def test_old_files_are_pruned(world):
    (world.data / "debug").mkdir(parents=True)
    for age in range(15):
        path = world.data / f"debug/{age}.log"
        path.touch()
        os.utime(path, (0, 1000 - age))
    world.run("-p", "go", "--debug")
    assert len(files(world)) == debug_file.FILES_KEPT
    assert (world.data / "debug/0.log").exists()


def test_a_full_file_keeps_its_heading_and_its_latest_entries(tmp_path, monkeypatch):
    monkeypatch.setattr(debug_file, "FILE_BYTES", 2000)
    file = debug_file.DebugFile(tmp_path)
    for number in range(200):
        file.note(f"entry {number}")
        assert file.path.stat().st_size <= 2000
    heading, dropped, *entries = file.path.read_text().splitlines()
    assert heading.startswith("shortlog ")
    assert "dropped" in dropped
    assert [entry.split(" ", 1)[1] for entry in entries] == [f"entry {n}" for n in range(200 - len(entries), 200)]


def test_the_api_raises_the_error_with_the_sentence_as_a_note(world, monkeypatch):
    monkeypatch.setattr("shortlog.agent.Agent.warnings", mock.Mock(side_effect=RuntimeError(f"bad {PLANTED}")))
    world.env["SHORTLOG_DEBUG"] = "1"
    with pytest.raises(RuntimeError) as raised:
        world.query()
    [path] = files(world)
    assert raised.value.__notes__ == [f"{FAILURE}; the traceback is in {path}"]
    assert "RuntimeError: bad [secret]" in path.read_text()


def test_the_api_leaves_its_caller_as_it_found_it(world):
    heard = []

    def handler(event_loop, context):
        heard.append(context["exception"])

    async def host():
        event_loop = asyncio.get_running_loop()
        event_loop.set_exception_handler(handler)
        async for message in shortlog.query("go", cwd=world.project):
            if message["type"] == "system":
                event_loop.call_soon(mock.Mock(side_effect=KeyError("in a callback")))
        return event_loop.get_exception_handler()

    with mock.patch.dict(os.environ, world.env | {"SHORTLOG_DEBUG": "1"}, clear=True):
        assert asyncio.run(host()) is handler
    world.query()
    [path] = files(world)
    assert len(heard) == 1
    assert "KeyError: 'in a callback'" in path.read_text()
    assert path.read_text().count("Request:") == 1
