import json

import pytest
import zstandard

from support import peers
from support.provider import Reply


@pytest.mark.parametrize("agent", [peers.claude, peers.codex, peers.qwen, peers.gemini, peers.pi])
def test_another_agents_session_is_listed_diffed_blamed_and_searched(world, agent):
    peers.saved(world, agent)
    (world.config / "settings.json").write_text("not even settings")
    world.file("calc.py", f"# the user's\n{peers.NEW}")

    def said(*flags):
        return world.run("--from", agent.__name__, *flags).stdout

    log = said("--log")
    assert [line[3] for line in log.splitlines() if line[0] == "#"] == list("✓✗✗✓✓") and "\x1b" not in log
    assert log.startswith("> Fix it\n") and "── 1 file +1 -1 · " in log and "✓ pytest: 1 passed (#5)" in log
    assert said("--diff").endswith(f"+++ b/calc.py\n{peers.HUNK}")
    assert said("--blame", "calc.py").endswith("#4 Edited calc.py\n> Fix it\n  3 │     return a + b\n")
    assert "#3 ✗" in said("--grep", "no way")


def test_a_session_goes_on_here_on_any_wire_and_its_file_is_only_read(wired):
    path = peers.saved(wired, peers.claude)
    before = path.read_bytes().rpartition(b'{"type": "user"')[0]  # the last call has no result
    path.write_bytes(before)
    assert wired.query("go on", resume=str(path))[-1]["subtype"] == "success"
    assert len(wired.results()) == 6 and "run_shell_command" in str(wired.requests()[-1].messages)
    assert path.read_bytes() == before and len(wired.sessions()) == 1


def test_damaged_compressed_and_foreign_files(world):
    lines = peers.saved(world, peers.codex).read_bytes().splitlines(keepends=True)
    world.file("s.jsonl.zst", zstandard.compress(b"".join([*lines[:2], b'{"type":"new"}\n{"cut\n[1]\n', *lines[2:]])))
    done = world.run("--log", "s.jsonl.zst", "-o", "json")
    assert len(json.loads(done.stdout)) == 5 and "lines 4, 5 are damaged" in done.stderr
    for content in (b"", b"\xff\x00\x01", b'{"a": 1}\n', b"{\n}\n"):
        world.file("other.json", content)
        done = world.run("--log", "other.json")
        assert done.returncode == 2 and "is no session" in done.stderr


def test_labels_are_asked_for_only_when_told_and_only_once(world):
    path = peers.saved(world, peers.pi)
    world.labels(lambda request: Reply("Ran pytest"))
    world.run("--log", str(path))
    assert world.provider.requests == []
    for flags in (["--label"], ["--label"], []):
        assert json.loads(world.run("--log", str(path), "-o", "json", *flags).stdout)[4]["label"] == "Ran pytest"
    assert len(world.provider.requests) == 5


def test_following_prints_each_batch_once_as_it_ends(world):
    path = peers.saved(world, peers.claude)
    whole = path.read_bytes()
    path.write_bytes(whole[: (cut := whole.index(b"no way"))])
    with world.repl("--log", str(path), "--follow") as screen:
        assert "#3" not in screen.see("#2 ✗")
        with path.open("ab") as file:
            file.write(whole[cut:])
        assert screen.see("#5 ✓").count("#2") == 1
