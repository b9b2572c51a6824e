"""Real commands, then an undo: the tree is as it was, or the question said what would not be."""

import asyncio
import errno
import os
import random
import subprocess
import time

import pytest

from shortlog.changes.checkpoints import Checkpoints
from shortlog.changes.versions import Versions
from shortlog.session.log import Session
from shortlog.verbs.undo import undo
from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.permissions.questions import Answer
from support.world import calls, shell, until

LARGE = 5000


def picture(root):
    return {
        str(p.relative_to(root)): (
            p.lstat().st_mode,
            os.readlink(p) if p.is_symlink() else p.is_file() and p.read_bytes(),
        )
        for p in root.rglob("*")
        if p.relative_to(root).parts[0] != ".git"
    }


class Project:
    def __init__(self, world):
        self.root, self.said, self.ran = world.project, [], []
        for name in ("a", "b", "app/c", "app/deep/d", ".env", "out/e", "forced.log", "nested/f", "nested/.git/HEAD"):
            world.file(name, f"the text of {name}\n")
        for number in range(6):
            world.file(f"data/{number}", f"data number {number}\n")
        world.file("big", b"b" * (LARGE + 1)), world.file(".gitignore", ".env\nout\ndata\n*.log\n")
        world.file("../outside", "from outside\n")
        (self.root / "empty").mkdir(0o750), (self.root / "link").symlink_to("a")
        self.session = Session(str(self.root))
        self.checkpoints = Checkpoints(str(self.root), world.data, self.session.emit)
        self.before = picture(self.root)

    def run(self, command):
        async def watched():
            async with self.checkpoints.watching(changes := [], needed=True):
                subprocess.run(["bash", "-c", command], cwd=self.root, capture_output=True)
            return tuple(changes)

        self.ran.append(command)
        call = ev.ToolCall(id=f"call{self.session.history.next_batch}", name="run_shell_command", arguments="{}")
        self.session.emit(ev.AssistantMessage.of("", [call], self.session.history.next_batch))
        changes = asyncio.run(watched())
        self.session.emit(ev.ToolResult(call_id=call.id, status="ok", output="", changes=changes))
        self.session.emit(ev.BatchEnded())
        return [change.path for change in changes]

    def undo(self, number=1):
        asyncio.run(undo(number, (), self.session, self.checkpoints, self, ""))
        return "\n".join(self.said)

    async def approve(self, question):
        self.said.append(question.preview.text)
        return Answer("once")

    def tell(self, text, level="info"):
        assert level != "error" and "someone else" not in text, (text, self.ran)
        if not text.startswith("Not restored"):
            self.said.append(text)

    def differing(self):
        now = picture(self.root)
        return {path for path in {*now, *self.before} if now.get(path) != self.before.get(path)}


@pytest.fixture
def project(world, monkeypatch):
    monkeypatch.setattr(limits, "EDIT_BYTES", LARGE)
    monkeypatch.setattr(limits, "CHECKPOINT_IGNORED_FILES", 5)
    return Project(world)


@pytest.mark.parametrize(
    "command",
    [
        *("mv .env .env.bak", "echo more >> .env", "mv app service", "mv out src", "mv data src", "mv big a"),
        *("mv data/1 a", "seq 3000 > a", "rm -r nested", "mv nested other", "chmod 600 big a; chmod 700 app"),
        *("rmdir empty; mkdir -p x/y", "mv app x; ln -s x app", "rm a; mkdir a; mv b a", "rm -r app; echo > app"),
        *("ln -f a b", "ln a h; echo more >> h", "cp -a app copy; cp -p big big2", "mkfifo pipe", "rm .gitignore"),
    ],
)
def test_the_tree_is_as_it_was(project, command):
    project.run(command)
    assert project.differing()
    assert "cannot restore" not in project.undo(None)
    assert not project.differing()


@pytest.mark.parametrize(
    ("command", "left"),
    [
        ("rm big", {"big"}),
        ("echo more >> big; touch new; echo text > other", {"big"}),
        ("echo more >> data/1", {"data/1"}),
        ("cp big copy; seq 3000 > big", {"big", "copy"}),
        ("mv nested/.git/HEAD data", {"nested/.git/HEAD", "data/HEAD"}),
        ("gzip big", {"big", "big.gz"}),
        ("cp data/1 b; rm data/1", {"data/1", "b"}),
        ("mv big b; echo more >> b", {"big", "b"}),
        ("mv ../outside here", {"here"}),
        ("mv ../outside b", {"b"}),
        ("echo other > nested/.git/HEAD", {"nested/.git/HEAD"}),
    ],
)
def test_what_cannot_be_restored_is_named_and_an_only_copy_stays(project, command, left):
    time.sleep(0.05)
    project.run(f"echo changed > a; {command}")
    said = project.undo()
    assert project.differing() == left
    assert all(f"cannot restore {path}:" in said for path in left)


@pytest.mark.parametrize("seed", range(60))
def test_random_commands(project, seed):
    pick = random.Random(seed).choice
    forms = ["mv {} {}", "mv {} {}", "cp -rP {} {}", "cp -a {} {}", "ln -f {} {}", "ln -sfn {} {}", "rm -r {}"]
    forms += ["chmod 700 {}", "echo new > {}", "echo more >> {}", "seq 2000 > {}", "mkdir -p {}/sub"]
    ran, surviving = [], None
    for _ in range(pick([1, 2, 4])):
        paths = [path for path in sorted(picture(project.root)) if not path.startswith("data/")]
        targets = [*paths, "new", "new.log", "app/new", "out/new", "data/new"]
        ran.append("; ".join(pick(forms).format(pick(paths), pick(targets)) for _ in range(pick([1, 2, 3]))))
        project.run(ran[-1] + f"; touch ran{len(ran)}")
        surviving = {data for _, data in picture(project.root).values() if isinstance(data, bytes)}
    said = project.undo()
    unnamed = {path for path in project.differing() if f"cannot restore {path}:" not in said}
    assert not unnamed, (ran, said)
    at_first = {data for _, data in project.before.values()}
    assert surviving & at_first <= {data for _, data in picture(project.root).values()}, (ran, said)


def test_a_folder_too_large_to_watch_is_named(project, monkeypatch):
    monkeypatch.setattr(limits, "CHECKPOINT_UNSTORED_FILES", 1)
    time.sleep(0.05)
    project.run("echo more >> data/1; rm a")
    assert "written in place, if any, in data/" in project.undo()
    assert project.differing() == {"data/1"}


def test_an_undo_of_moves_is_taken_back(project):
    project.run("mv big app; mv data src; mv app service; rmdir empty")
    after = picture(project.root)
    project.undo(), project.undo(None)
    assert picture(project.root) == after


def test_only_the_projects_own_files_are_counted_and_tracked_ones_are_its_own(world, project):
    world.git("init", "-q"), world.git("add", "-f", "forced.log", "data/1")
    assert project.run("echo > forced.log; echo > data/1; echo > .env; mkdir x") == ["data/1", "forced.log"]
    project.undo()
    assert not project.differing()


def test_a_project_that_a_repository_above_ignores_is_covered(world, project):
    world.git("init", "-q", ".."), world.file("../.gitignore", "*\n")
    assert project.run("rm a") == ["a"]
    project.undo()
    assert not project.differing()


def test_cover_comes_back_after_a_full_disk(project, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Versions, "store", full)
        project.run("rm b")
    project.run("rm a")
    assert "cannot restore b:" in project.undo()
    assert project.differing() == {"b"}


def test_the_store_is_compressed_and_capped_and_the_oldest_go_first(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CHECKPOINT_STORE_BYTES", 10_000)
    versions, digests = Versions(tmp_path), []
    for number in range(20):
        digests.append(versions.store(random.Random(number).randbytes(1000) + bytes(20_000)))
        os.utime(tmp_path / f"{digests[-1]}.gz", (time.time() - 100 + number,) * 2)
        assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= 10_000
    kept = versions.digests()
    assert len(kept) > 4 and kept == set(digests[-len(kept) :])
    with pytest.raises(FileNotFoundError):
        versions.load(f"644:{digests[0]}")


def test_a_command_that_the_program_did_not_outlive_is_undone(world):
    path = world.file("a", "one")
    world.script(calls(shell("rm a; sleep 3")))
    process = world.start("-p", "go", "-y")
    until(lambda: not path.exists())
    process.kill(), process.communicate()
    with world.repl("-c") as screen:
        screen.idle("#1")
        screen.say("/undo")
        screen.answer("y")
        screen.see("  #2\n")
    assert path.read_text() == "one"
