"""Other agents' sessions in the program. The cases of each reader are in tests/core/formats."""

import json
import re
from hashlib import sha256

import pytest
import zstandard

from shortlog.session.peers import find, related_file
from shortlog.session.saved import Needs, SavedSession
from shortlog_core import events as ev
from shortlog_core.errors import UserError
from support import peers
from support.provider import Reply


@pytest.mark.parametrize("agent", peers.AGENTS)
def test_a_session_is_found_where_its_agent_keeps_it_and_only_for_its_folder(world, agent, monkeypatch):
    monkeypatch.setattr("os.environ", world.env)
    path = peers.saved(world, agent)
    assert find(agent.__name__, str(world.project), prefix="s") == path
    with pytest.raises(UserError, match="has no session with the id other for"):
        find(agent.__name__, str(world.project), prefix="other")
    with pytest.raises(UserError, match="has no session for"):
        find(agent.__name__, str(world.home), prefix="")


@pytest.mark.parametrize("agent", [peers.claude, peers.codex], ids=["whole files", "only hunks"])
def test_another_agents_session_is_listed_diffed_blamed_and_searched(world, agent):
    peers.saved(world, agent)
    (world.config / "settings.json").write_text("not even settings")
    world.file("calc.py", f"# the user's\n{peers.NEW}")

    def printed(*flags):
        return world.run("--from", agent.__name__, *flags).stdout

    log = printed("--log")
    assert log.startswith("> Fix it\n")
    assert [line[3] for line in log.splitlines() if line.startswith("#")] == list("✓✗✗✓✓")
    assert "#4 ✓ Edited calc.py (add)" in log
    assert "\x1b" not in log
    assert "── 1 file +1 -1" in log
    assert "✓ tests   1 passed · pytest  #5" in log
    assert printed("--diff").endswith(f"+++ b/calc.py\n{peers.HUNK}")
    assert printed("--blame", "calc.py").endswith("#4 Edited calc.py\n> Fix it\n  3 │     return a + b\n")
    assert "#3 ✗" in printed("--grep", "no way")
    assert "+    return a + b" in printed("--show", "4")


def test_a_session_that_is_named_by_its_file_needs_no_from(world):
    path = peers.saved(world, peers.claude)
    world.file("calc.py", peers.NEW)
    assert "#4 Edited calc.py" in world.run("--blame", "calc.py", "--session", str(path)).stdout


def test_a_session_goes_on_here_on_any_wire_and_its_file_is_only_read(wired):
    path = peers.saved(wired, peers.claude)
    before = path.read_bytes().rpartition(b'{"type": "user"')[0]  # the last call has no result
    path.write_bytes(before)
    assert wired.query("go on", resume=str(path))[-1]["subtype"] == "success"
    assert len(wired.results()) == 6
    assert "run_shell_command" in str(wired.requests()[-1].messages)
    assert path.read_bytes() == before
    assert len(wired.sessions()) == 1


def test_a_compressed_file_is_read_and_its_damage_told(world):
    lines = peers.as_lines(peers.codex(str(world.project)))
    lines.insert(2, b'{"cut\n[1]\n')
    world.file("s.jsonl.zst", zstandard.compress(b"".join(lines)))
    done = world.run("--log", "s.jsonl.zst", "-o", "json")
    assert len(json.loads(done.stdout)) == 5
    assert "lines 3, 4 are damaged" in done.stderr


def test_a_file_of_no_agent_is_refused(world):
    world.file("other.json", "{\n}\n")
    done = world.run("--log", "other.json")
    assert done.returncode == 2
    assert "is no session" in done.stderr


def test_labels_are_asked_for_only_when_told_and_only_once(world):
    path = peers.saved(world, peers.pi)
    world.labels(lambda request: Reply("Ran pytest"))
    world.run("--log", str(path))
    assert world.provider.requests == []
    for flags in (["--label"], ["--label"], []):
        batches = json.loads(world.run("--log", str(path), "-o", "json", *flags).stdout)
        assert batches[4]["label"] == "Ran pytest"
    assert len(world.provider.requests) == 5


def test_following_prints_each_batch_once_as_it_ends(world):
    path = peers.saved(world, peers.claude)
    whole = path.read_bytes()
    cut = whole.index(b"no way")
    path.write_bytes(whole[:cut])
    with world.repl("--log", str(path), "--follow") as screen:
        assert "#3" not in screen.see("#2 ✗")
        with path.open("ab") as file:
            file.write(whole[cut:])
        assert screen.see("#5 ✓").count("#2") == 1


def write_records(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(peers.as_lines(records)))
    return path


@pytest.mark.parametrize(
    ("agent", "root", "variables", "place"),
    [
        (peers.claude, "/a😀b", {}, ".claude/projects/-a--b/s.jsonl"),
        (peers.claude, "/cafe\u0301", {}, ".claude/projects/-caf-/s.jsonl"),
        (peers.claude, "/p", {"CLAUDE_CODE_PROJECT_DIR_NAME": "mine"}, ".claude/projects/mine/s.jsonl"),
        (peers.codex, "/p", {}, ".codex/archived_sessions/rollout-s.jsonl"),
        (peers.qwen, "/p", {"QWEN_RUNTIME_DIR": "~/run"}, "run/projects/-p/chats/s.jsonl"),
        (peers.gemini, "/p", {}, f".cache/.gemini/tmp/{sha256(b'/p').hexdigest()}/chats/session-s.jsonl"),
        (peers.pi, "/p", {"PI_CODING_AGENT_SESSION_DIR": "~/all"}, "all/s.jsonl"),
    ],
)
def test_a_session_is_found_in_an_unusual_place(world, monkeypatch, agent, root, variables, place):
    monkeypatch.setattr("os.environ", world.env | variables)
    path = write_records(world.home / place, agent(root))
    assert find(agent.__name__, root, prefix="") == path


def test_in_pis_folder_for_all_projects_only_this_ones_sessions_count(world, monkeypatch):
    monkeypatch.setattr("os.environ", world.env | {"PI_CODING_AGENT_SESSION_DIR": str(world.home)})
    write_records(world.home / "s.jsonl", peers.pi("/other"))
    with pytest.raises(UserError, match="has no session for"):
        find("pi", "/p", prefix="")


@pytest.mark.parametrize(("file_id", "found"), [("a1", True), ("call1", True), ("a2", False), ("*", False)])
def test_a_subagents_file_is_found_by_its_id_or_its_calls(tmp_path, file_id, found):
    path = write_records(tmp_path / "s/subagents/agent-a1.jsonl", [])
    write_records(tmp_path / "s/subagents/agent-a1.meta.json", [{"toolUseId": "call1"}])
    assert related_file(tmp_path / "s.jsonl", file_id) == (path if found else None)


def delegating_session(world):
    """A session of Claude Code's whose subagent, in a file of its own, fixes calc.py."""
    root = str(world.project)
    use = {"type": "tool_use", "id": "task", "name": "Agent", "input": {"description": "Fix add"}}
    result = {"type": "tool_result", "tool_use_id": "task", "content": "Fixed"}
    records = [
        {"type": "user", "cwd": root, "message": {"content": "Have it fixed"}},
        {"type": "assistant", "message": {"content": [use]}},
        {"type": "user", "message": {"content": [result]}, "toolUseResult": {"agentId": "a1"}},
    ]
    write_records(world.home / "s/subagents/agent-a1.jsonl", peers.claude(root))
    return write_records(world.home / "s.jsonl", records)


def test_a_subagents_edit_is_in_its_parents_diff(world):
    assert world.run("--diff", str(delegating_session(world))).stdout.endswith(peers.HUNK)


def test_the_last_record_of_a_subagents_file_needs_no_newline(world):
    path = delegating_session(world)
    subagents_file = world.home / "s/subagents/agent-a1.jsonl"
    subagents_file.write_bytes(subagents_file.read_bytes().rstrip())
    events = SavedSession(path, str(world.project), world.home, Needs()).events()
    nested = [event.event for event in events if isinstance(event, ev.Nested)]
    assert [event.verdict for event in nested if isinstance(event, ev.ToolResult)][-1] == "1 passed"


def test_a_subagents_file_that_is_found_by_both_its_ids_is_read_once(world):
    path = delegating_session(world)
    write_records(world.home / "s/subagents/agent-a1.meta.json", [{"toolUseId": "cut"}])
    cut_off = {"type": "assistant", "message": {"content": [{"type": "tool_use", "id": "cut", "name": "Agent"}]}}
    path.write_bytes(b"".join(peers.as_lines([cut_off])) + path.read_bytes())
    events = SavedSession(path, str(world.project), world.home, Needs()).events()
    assert {event.parent_id for event in events if isinstance(event, ev.Nested)} == {"cut"}


def test_a_line_is_blamed_on_a_subagent_though_its_parents_file_never_names_the_file(world):
    world.file("calc.py", peers.NEW)
    blamed = world.run("--blame", "calc.py", "--session", str(delegating_session(world))).stdout
    assert blamed.endswith("> Have it fixed\n  2 │     return a + b\n")


def test_a_session_with_a_subagent_goes_on_here_with_its_changes(world):
    assert world.query("go on", resume=str(delegating_session(world)))[-1]["subtype"] == "success"
    assert world.run("--diff").stdout.endswith(peers.HUNK)


def test_a_codex_fork_is_listed_with_the_turns_of_its_archived_base(world):
    root = str(world.project)
    base = [record | {"ordinal": ordinal} for ordinal, record in enumerate(peers.codex(root))]
    write_records(world.home / ".codex/archived_sessions/rollout-1-base.jsonl", base)
    header = {"cwd": root, "history_base": {"thread_id": "base", "end_ordinal_exclusive": len(base)}}
    write_records(world.home / ".codex/sessions/rollout-2-fork.jsonl", [{"type": "session_meta", "payload": header}])
    assert world.run("--from", "codex", "--log", "fork").stdout.startswith("> Fix it\n")


def test_a_pi_session_goes_on_with_its_summary_and_kept_tail_and_no_abandoned_branch(world):
    def said(entry_id, parent, role, text):
        message = {"role": role, "content": [{"type": "text", "text": text}]}
        return {"type": "message", "id": entry_id, "parentId": parent, "message": message}

    records = [
        {"type": "session", "cwd": str(world.project)},
        said("a", None, "user", "First request"),
        said("b", "a", "assistant", "SUMMARISED"),
        said("c", "b", "user", "ABANDONED"),
        said("d", "b", "user", "Second request"),
        said("e", "d", "assistant", "KEPT"),
        {"type": "compaction", "id": "f", "parentId": "e", "summary": "SUMMARY", "firstKeptEntryId": "d"},
    ]
    world.query("go on", resume=str(write_records(world.home / "s.jsonl", records)))
    sent = str(world.requests()[-1].messages)
    assert re.findall("SUMMARISED|ABANDONED|SUMMARY|KEPT", sent) == ["SUMMARY", "KEPT"]


def test_a_followed_session_reads_what_a_subagent_adds_later(world):
    path = delegating_session(world)
    subagents_file = world.home / "s/subagents/agent-a1.jsonl"
    work = subagents_file.read_bytes()
    subagents_file.write_bytes(work[:10])
    session = SavedSession(path, str(world.project), world.home, Needs())
    assert not any(isinstance(event, ev.Nested) for event in session.events(ended=False))
    subagents_file.write_bytes(work)
    results = [event.event for event in session.events() if isinstance(event, ev.Nested)]
    assert sum(isinstance(event, ev.ToolResult) for event in results) == 6
