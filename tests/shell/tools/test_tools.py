"""The built-in tools, on real files and processes."""

import errno
import os
import re
import shutil
import socket
import tempfile
import tracemalloc

import pytest

from shortlog import UserError, disk
from shortlog_core import limits
from support.world import calls, edit, grep, processes_in, read, shell, until, write


def statuses(world):
    return [event["status"] for event in world.events("tool_result")]


def test_an_edit_keeps_every_other_byte_the_mode_and_the_links(world):
    target = world.file("real.sh", b"\xef\xbb\xbfone\r\ncaf\xe9\r\ntwo")
    target.chmod(0o751)
    (world.project / "link").symlink_to("real.sh")
    os.link(world.file("hard", "x"), world.project / "twin")
    world.use(read("link"), edit("link", "one\n", "1\n"), edit("link", "1\n", "1\n1b\n"), edit("hard", "x", "y"))
    assert target.read_bytes() == b"\xef\xbb\xbf1\r\n1b\r\ncaf\xe9\r\ntwo"
    assert target.stat().st_mode & 0o777 == 0o751
    assert (world.project / "link").is_symlink()
    assert (world.project / "twin").read_text() == "y"


def test_the_model_is_told_what_its_command_changed_and_may_still_edit_it(world):
    world.git("init")
    world.file(".gitignore", "ignored\n")
    paths = [world.file(name, "one two\n") for name in ("a", "ignored")]
    results = world.use(
        *(read(path.name) for path in paths),
        shell("sed -i s/one/1/ a ignored"),
        *(edit(path.name, "two", "2") for path in paths),
    )
    assert results[2] == "(no output)\n[Files changed: a.]"
    assert [path.read_text() for path in paths] == ["1 2\n", "1 2\n"]


def test_a_file_that_changed_since_it_was_read_is_not_edited(world):
    path = world.file("a", "one\n")
    results = world.use(read("a"), shell("touch a"), edit("a", "one", "1"), shell("echo two >> a"), write("a", "lost"))
    assert "has changed since you read it" in results[-1]
    assert path.read_text() == "1\ntwo\n"


def test_a_full_disk_leaves_the_file_whole(world, monkeypatch):
    def full_in_the_project(name, *args, **options):
        file = open(name, *args, **options)  # noqa: SIM115
        if str(world.project) in name:
            file.close()
            raise OSError(errno.ENOSPC, "No space left on device")
        return file

    monkeypatch.setattr(disk, "open", full_in_the_project, raising=False)
    path = world.file("a", "one")
    assert "No space left" in world.use(edit("a", "one", "two"))[0]
    assert path.read_text() == "one"
    assert os.listdir(world.project) == ["a"]


def test_reading_is_bounded_and_never_blocks(world):
    os.mkfifo(world.project / "pipe")
    with world.file("huge.log", "line\n" * 3000).open("ab") as file:
        file.truncate(2**31)
    world.file("long", "x" * 100_000)
    world.file("blob", b"\0\1")
    cases = [
        (read("pipe"), "not a regular"),
        (read("/dev/zero"), "not a regular"),
        (read("huge.log"), "offset=2000"),
        (read("huge.log", offset=10**9), "Use tail"),
        (read("long"), "first 60,000 bytes"),
        (read("blob"), "binary"),
        (edit("huge.log", "a", "b"), "10 MiB"),
        (read("huge.log", offset=2, limit=1), "line\n[Lines 3-3"),
        (read("."), "folder"),
    ]
    results = world.use(*(call for call, _ in cases))
    for (_, expected), result in zip(cases, results, strict=True):
        assert expected in result


@pytest.fixture(params=["ripgrep", "without"])
def searching(world, request, monkeypatch):
    if request.param == "without":
        monkeypatch.setattr(shutil, "which", lambda name: None)
    elif not shutil.which("rg", path=world.env["PATH"]):
        pytest.skip("ripgrep is not installed")
    files = [
        "src/a.py",
        "src/b.ts",
        "src/deep/c.py",
        "src/made.py",
        "build/d.py",
        "secrets/e.py",
        ".env",
        ".ci/run",
        ".git/x",
    ]
    for name in files:
        world.file(name, "one\r\nNeedle here\r\n")
    world.file(".gitignore", "build/\n")
    world.file("src/.gitignore", "made.py\n")
    world.file("blob", b"\0needle")
    (world.project / "link.py").symlink_to("secrets/e.py")
    world.set(permissions={"deny": ["Read(secrets/**)"]})
    return world


def test_searches_honour_gitignore_and_read_rules(searching):
    globs = [("glob", {"pattern": pattern}) for pattern in ("**/*.py", "src/*.{py,ts}")]
    greps = [grep("(?i)NEEDLE"), grep("here$", path="src", glob="*.py"), grep("needle"), grep("("), grep("e", limit=1)]
    everywhere, some, none, invalid, limited, python, braces = searching.use(*greps, *globs, mode="default")
    assert re.findall(r"(?m)^(\S+):2:Needle here$", everywhere) == [".ci/run", "src/a.py", "src/b.ts", "src/deep/c.py"]
    assert some == "src/a.py:2:Needle here\nsrc/deep/c.py:2:Needle here"
    assert none.startswith("No matches.")
    assert "not a valid regular expression" in invalid
    assert "Stopped at 1" in limited
    assert python == "src/a.py\nsrc/deep/c.py"
    assert braces == "src/a.py\nsrc/b.ts"


def test_a_listing_says_that_rules_hide_entries(world):
    world.set(permissions={"deny": ["Read(*.pem)"]})
    world.file("a")
    world.file("b.pem")
    assert world.use(("list_directory", {"path": "."})) == ["a\n[The user's rules hide others.]"]


def test_a_pattern_that_backtracks_for_ever_ends(searching, monkeypatch):
    searching.file("slow", "a" * 60 + "b")
    if shutil.which("rg"):  # which never backtracks
        expected = "No matches"
    else:
        monkeypatch.setattr(limits, "SEARCH_SECONDS", 1)
        expected = "The search took over"
    assert searching.use(grep("^(a+)+$"))[0].startswith(expected)


def test_a_link_out_of_the_project_is_judged_by_its_real_path(world):
    (world.home / "private").write_text("mine")
    (world.project / "out").symlink_to(world.home)
    world.use(
        read("out/private"),
        shell("cat out/private"),
        write("out/x", ""),
        write(".git/hooks/x", ""),
        write("in", ""),
        mode="auto-edit",
    )
    assert statuses(world) == ["refused"] * 4 + ["ok"]


def test_a_command_cannot_take_the_keyboard(world):
    world.git("init", "-q")
    world.env |= {"EDITOR": "touch opened; true", "PAGER": "touch opened"}
    commit = "git -c user.name=a -c user.email=a@b commit --allow-empty"
    world.script(calls(*(shell(each, timeout=20_000) for each in ("cat", ": < /dev/tty", commit, "echo | $PAGER"))))
    with world.repl("-y", "go") as screen:
        screen.see("All done.")
    assert statuses(world) == ["ok", "failed", "failed", "ok"]
    assert not (world.project / "opened").exists()


def test_a_call_returns_when_its_shell_exits(world):
    world.file("sub/a")
    server = shell("sleep 99 & echo $! > ../pid; echo started", directory="sub")
    started, where = world.use(server, shell("readlink /proc/$(cat pid)/cwd"))
    assert started.startswith("started\n[A process that it started is still running")
    assert where == f"{world.project}/sub"
    until(lambda: not processes_in(world.project / "sub"))


def test_a_timeout_ends_the_group_and_keeps_the_output(world):
    result, left = world.use(
        shell("echo so far; sleep 99 & echo $! > pid; wait", timeout=1000), shell("readlink /proc/$(cat pid)/cwd")
    )
    assert result.startswith("so far\n[timed out after 1 s; the command was ended]\n[Files changed: pid (new). If it")
    assert "project" not in left


def test_a_flood_of_output_takes_bounded_memory(world):
    world.use(shell("true"))
    tracemalloc.start()
    (result,) = world.use(shell("echo first; head -c 200000000 /dev/zero | tr '\\0' x; echo; echo last"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(result) <= 30_000
    assert result.startswith("first")
    assert result.endswith("last")
    assert peak < 20 * 2**20


def test_marks_follow_the_output_and_not_only_the_status(world):
    world.file("test_a.py", "def test_a():\n    assert False\n")
    world.use(shell("pytest -q -p no:cacheprovider | tail -3"), shell("grep nothing test_a.py"), shell("x" * 100_001))
    assert [(event["status"], event.get("verdict")) for event in world.events("tool_result")] == [
        ("failed", "1 failed"),
        ("ok", "no match"),
        ("failed", None),
    ]


@pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")
def test_the_sandbox(world):
    world.git("init", "-q")
    with socket.socket(socket.AF_UNIX) as listener, tempfile.TemporaryDirectory() as short:
        listener.bind(f"{short}/s")
        listener.listen()
        reaching = [f"echo > /dev/tcp/127.0.0.1/{world.provider.server_port}", f"test -S {short}/s"]
        allowed = ["echo a > file", "echo a > $TMPDIR/file", "git add file"]
        barred = [
            "touch ~/file",
            "touch .git/hooks/x",
            "echo >> .git/config",
            "mkdir -p .shortlog; touch .shortlog/x",
            "mkdir -p .claude; touch .claude/settings.json",
            "mv .git g",
        ]
        world.use(*map(shell, [*allowed, *barred, *reaching]), sandbox=True)
        assert [event["exit_code"] != 0 for event in world.events("tool_result")] == [False] * 3 + [True] * 8
        assert sorted(os.listdir(world.project)) == [".git", "file"]
        world.use(*map(shell, reaching))
        assert [event["exit_code"] for event in world.events("tool_result")] == [0, 0]


@pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")
@pytest.mark.parametrize("link", [".claude", ".shortlog", ".claude/settings.json"])
def test_a_link_out_of_the_project_does_not_change_the_sandboxs_mounts(world, link):
    (world.project / link).parent.mkdir(exist_ok=True)
    (world.project / link).symlink_to(world.project.parent)
    world.use(shell("touch made $TMPDIR/made"), sandbox=True)
    assert [event["exit_code"] for event in world.events("tool_result")] == [0]


def test_a_sandbox_that_cannot_be_set_up_is_an_error(world):
    world.env["PATH"] = str(world.project)
    with pytest.raises(UserError, match="Install bubblewrap"):
        world.query(sandbox=True)
    world.file("bwrap", "#!/bin/sh\necho no namespaces >&2; exit 1").chmod(0o755)
    with pytest.raises(UserError, match="no namespaces"):
        world.query(sandbox=True)
    assert world.provider.requests == []


def test_a_file_is_overwritten_only_once_it_has_been_read(world):
    paths = [world.file(name, "mine\n") for name in ("unread", "edited", "read", "mentioned")]
    world.script(
        calls(edit("edited", "mine", "mine still"), read("read"), *(write(path.name, "new") for path in paths))
    )
    world.query("see @mentioned", approval_mode="yolo")
    assert [path.read_text() for path in paths] == ["mine\n", "mine still\n", "new", "new"]
    assert world.results()[2].startswith("unread exists, and you have not read it")


def test_what_was_read_is_still_known_after_a_resume(world):
    changed = world.file("changed", "one")
    same = world.file("same", "one")
    world.use(read("changed"), read("same"))
    changed.write_text("one, and mine")
    results = world.use(edit("changed", "one", "1"), write("same", "1"), resume=world.sessions()[0].stem)
    assert "has changed since you read it" in results[2]
    assert changed.read_text() == "one, and mine"
    assert same.read_text() == "1"


def test_a_command_with_an_unknown_argument_does_not_run(world):
    world.file("sub/a")
    refused, _ = world.use(shell("touch wrong", cwd="sub"), shell("touch right", workdir="sub"))
    assert "no argument cwd" in refused
    assert "directory" in refused
    assert sorted(path.name for path in world.project.rglob("*")) == ["a", "right", "sub"]
    assert (world.project / "sub/right").exists()


def test_the_modes_of_a_search(searching):
    searching.file("m/a.txt", "1\nHit one\n3\n4\n5\n6\nhit two\r\n")
    searching.file("m/b.txt", "hit\n")
    modes = ({"context": 1, "glob": "a.txt"}, {"output_mode": "files_with_matches"}, {"output_mode": "count"})
    some = [grep("hit", path="m", ignore_case=True, **more) for more in modes]
    context, files, counts, spanning, lacking = searching.use(*some, grep(r"one.*?4", multiline=True), grep(r"a\nb"))
    assert context == "m/a.txt-1-1\nm/a.txt:2:Hit one\nm/a.txt-3-3\n--\nm/a.txt-6-6\nm/a.txt:7:hit two"
    assert files == "m/a.txt\nm/b.txt"
    assert counts == "m/a.txt:2\nm/b.txt:1"
    assert spanning == "m/a.txt:2:Hit one\nm/a.txt:3:3\nm/a.txt:4:4"
    assert "set multiline" in lacking
