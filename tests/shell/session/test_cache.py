"""The cache of what is derived from sessions: it saves work, and never changes a result."""

import random
import resource
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from shortlog.cache.derived import ReadingListener
from shortlog.cache.stamps import SharedFacts
from shortlog.frontends import reading_progress
from shortlog.screen.printing import when
from shortlog.session import annex
from shortlog.session.picking import SessionPicker
from shortlog.session.saved import Needs, SavedSession
from shortlog.verbs.blame import blame_file
from shortlog.verbs.caching import cache_in
from shortlog.verbs.overviews import overviews_of
from shortlog.verbs.search import mentions
from shortlog.verbs.whole_logs import whole_log
from shortlog_core import events as ev
from shortlog_core.screen.log import log_rows
from support import peers
from support.attached import RecordedAgent, make_project
from support.world import COMMAND


class Reader(ReadingListener):
    """Runs every verb that has a cache, in this process, and notes whether any had to decode a session."""

    def __init__(self, world):
        self.world = world
        self.folder = world.home / ".cache/shortlog"
        self.file = self.folder / "sessions-1.sqlite"
        self.decoded = False

    def at_batch(self, number):
        self.decoded = True

    def results(self):
        self.decoded = False
        here = str(self.world.project)
        picked = SessionPicker(here, self.world.data, "all").several()
        with cache_in(self.world.data, self) as cache:
            return {
                "sessions": overviews_of(picked.sessions, cache, since=0),
                "grep": [list(log_rows(found.requests, when)) for found in mentions("calc", picked.sessions, cache)],
                "blame": blame_file("calc.py", here, picked, cache, when).rows,
                "log": [
                    list(log_rows(whole_log(one, cache, detailed=False).requests, when)) for one in picked.sessions
                ],
            }

    def uncached(self):
        shutil.rmtree(self.folder, ignore_errors=True)
        return self.results()


@pytest.fixture
def reader(world, monkeypatch):
    monkeypatch.setattr("os.environ", world.env)
    world.file("calc.py", peers.NEW)
    return Reader(world)


def append(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.writelines(peers.as_lines(records))


@pytest.mark.parametrize("agent", peers.AGENTS)
def test_a_second_run_gives_the_same_and_decodes_nothing(world, reader, agent):
    peers.saved(world, agent)
    first = reader.results()
    assert reader.decoded
    assert "return a + b" in first["blame"][-1].text
    assert reader.results() == first
    assert not reader.decoded


@pytest.mark.parametrize("agent", peers.AGENTS)
def test_a_cached_log_is_the_one_that_the_file_gives(world, agent):
    peers.saved(world, agent)
    world.labels()
    for form in ("text", "json"):
        labelled = world.run("--log", "--label", "-o", form).stdout  # which never uses the cache
        assert [world.run("--log", "-o", form).stdout for _ in range(2)] == [labelled, labelled]


def test_a_file_is_followed_as_it_grows_even_by_part_of_a_line(world, reader):
    path = peers.saved(world, peers.claude)
    whole = path.read_bytes()
    for size in range(400, len(whole) + 300, 300):
        path.write_bytes(whole[:size])
        assert reader.results() == reader.uncached()


def opened(world, path):
    return SavedSession(path, str(world.project), world.data, Needs())


def grow(world, path):
    append(path, {"type": "user", "message": {"content": "More of calc"}})


def rewrite_at_the_same_size(world, path):
    path.write_bytes(path.read_bytes().replace(b"Fix it", b"Mix it"))


def add_label(world, path):
    opened(world, path).keep(ev.Label(call_ids=("e1",), outcome="shown", text="Mended the sum"))


def add_to_annex(world, path):
    annex.append_events(opened(world, path).annex, [ev.Committed(hash="1a2b3c4d", subject="Fix", batches=(4,))])


def ignore_the_file(world, path):
    world.file(".gitignore", "calc.py\n")


def name_a_check(world, path):
    world.set(receipt={"checks": {"./verify": "lint"}})


@pytest.mark.parametrize(
    "change", [grow, rewrite_at_the_same_size, add_label, add_to_annex, ignore_the_file, name_a_check]
)
def test_whatever_a_result_depends_on_is_followed(world, reader, change):
    path = peers.saved(world, peers.claude)
    path.write_bytes(path.read_bytes().replace(b"./build\\u001b[2J", b"./verify"))
    before = reader.results()
    change(world, path)
    after = reader.results()
    assert after != before
    assert after == reader.uncached()


def test_a_subagents_file_is_followed_from_before_it_exists(world, reader):
    path = peers.saved(world, peers.claude)
    _, request, *work = peers.claude(str(world.project))
    use = {"type": "tool_use", "id": "task", "name": "Agent", "input": {"description": "Fix add"}}
    result = {"type": "tool_result", "tool_use_id": "task", "content": "Fixed"}
    path.write_bytes(b"")
    append(path, request, {"type": "assistant", "message": {"content": [use]}})
    append(path, {"type": "user", "message": {"content": [result]}, "toolUseResult": {"agentId": "a1"}})
    before = reader.results()
    for records in (work[:4], work[4:]):
        append(path.parent / "s/subagents/agent-a1.jsonl", *records)
        after = reader.results()
        assert after != before
        assert after == reader.uncached()
        before = after


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_an_attached_agent_is_followed_from_hook_to_hook(world, reader, name):
    make_project(world)
    world.run("--attach", name, "-y").check_returncode()
    agent = RecordedAgent(world, name)
    differences = []

    def compare(payload):
        if payload["hook_event_name"] == "PostToolUse":
            differences.append(reader.results() != reader.uncached())

    agent.after_hook = compare
    agent.turn("fix")
    assert set(differences) == {False}
    reader.results()
    assert "def broken(" in "".join(row.text for row in reader.results()["blame"])
    assert not reader.decoded


def test_other_code_derives_everything_again(world, reader, monkeypatch):
    peers.saved(world, peers.claude)
    reader.results()
    monkeypatch.setattr(SharedFacts, "code", b"another release")
    reader.results()
    assert reader.decoded


def test_a_session_whose_file_is_gone_is_dropped(world, reader):
    peers.saved(world, peers.pi)
    path = peers.saved(world, peers.claude)
    reader.results()
    assert bytes(path) in reader.file.read_bytes()
    path.unlink()
    reader.results()
    assert bytes(path) not in reader.file.read_bytes()


def test_only_the_user_can_read_it(world, reader):
    peers.saved(world, peers.claude)
    reader.results()
    assert reader.folder.stat().st_mode & 0o777 == 0o700
    assert [path.stat().st_mode & 0o777 for path in reader.folder.iterdir()] == [0o600]


@pytest.mark.parametrize("seed", range(8))
def test_damage_changes_no_result(world, reader, seed):
    for agent in peers.AGENTS:
        peers.saved(world, agent)
    expected = reader.results()
    intact = reader.file.read_bytes()
    used_places = [place for place, byte in enumerate(intact) if byte]
    chance = random.Random(seed)
    for flips in (1, 3, 30, 300):
        damaged = bytearray(intact)
        for place in chance.sample(used_places, flips):
            damaged[place] = chance.randrange(256)
        reader.file.write_bytes(damaged)
        assert reader.results() == expected


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"no database" * 99, lambda data: data[: len(data) // 2], lambda data: data[:18] + b"\3" + data[19:]],
    ids=["overwritten", "cut", "marked as read-only"],
)
def test_a_ruined_cache_is_made_anew(world, reader, damage):
    path = peers.saved(world, peers.claude)
    reader.results()
    reader.file.write_bytes(damage(reader.file.read_bytes()))
    grow(world, path)
    results = [reader.results() for _ in range(2)]
    assert not reader.decoded
    assert results == [reader.uncached()] * 2


def test_it_may_be_deleted_while_it_is_in_use(world, reader):
    peers.saved(world, peers.claude)
    expected = reader.uncached()
    reader.at_batch = lambda number: shutil.rmtree(reader.folder, ignore_errors=True)
    assert reader.uncached() == expected


def test_a_cache_that_cannot_be_made_or_is_locked_is_done_without(world, reader, monkeypatch):
    monkeypatch.setattr("shortlog.cache.database._BUSY_SECONDS", 0)
    peers.saved(world, peers.claude)
    expected = reader.results()
    with closing(sqlite3.connect(reader.file)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert reader.results() == expected
    shutil.rmtree(reader.folder)
    reader.folder.write_text("a file in its place")
    assert reader.results() == expected


@pytest.mark.parametrize("room", [0, 70_000])
def test_a_full_disk_changes_no_result(world, room):
    for agent in peers.AGENTS:
        append(peers.saved(world, agent), {"type": "user", "message": {"content": random.randbytes(90_000).hex()}})
    done = subprocess.run(
        [COMMAND, "--grep", "calc"],
        cwd=world.project,
        env=world.env,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert done.stderr == ""
    assert done.stdout == world.run("--grep", "calc").stdout != ""


def test_several_processes_may_fill_it_at_once(world):
    path = peers.saved(world, peers.claude)
    for number in range(20):
        shutil.copy(path, path.with_name(f"s{number}.jsonl"))
    processes = [world.start("--grep", "calc") for _ in range(4)]
    printed = {process.communicate() for process in processes}
    assert printed == {(world.run("--grep", "calc").stdout.encode(), b"")}


@pytest.mark.parametrize("is_terminal", [True, False])
def test_long_work_shows_its_progress_only_on_a_terminal(monkeypatch, capsys, is_terminal):
    monkeypatch.setattr(reading_progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(reading_progress, "_REDRAW_SECONDS", 0)
    monkeypatch.setattr("sys.stderr.isatty", lambda: is_terminal)
    monkeypatch.setenv("TERM", "xterm")
    with closing(reading_progress.ReadingProgress()) as progress:
        progress.at_session(2, 9)
        progress.at_batch(5)
    shown = ["Reading session 2 of 9", "Reading session 2 of 9, batch 5", ""] if is_terminal else []
    assert capsys.readouterr().err.split("\r\x1b[K")[1:] == shown
