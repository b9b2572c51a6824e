"""Real commands, then an undo: the tree is as it was, or the question said what would not be."""

import asyncio
import errno
import os
import random
import shutil
import time

import pytest

from shortlog.changes import aside
from shortlog.changes.restore import Restoring
from shortlog.changes.versions import Versions
from shortlog_core import limits
from shortlog_core.file_version import Version
from support.projects import Project, contents_in, tree_of
from support.world import until

LARGE = 5000


def wait_until_settled(root):
    """A file that was written in the last moments could pass for a command's work."""
    newest = max(path.lstat().st_ctime for path in root.parent.rglob("*"))
    until(lambda: time.time() > newest + 0.04)


@pytest.fixture
def project(world, monkeypatch):
    monkeypatch.setattr(limits, "EDIT_BYTES", LARGE)
    monkeypatch.setattr(limits, "CHECKPOINT_IGNORED_FILES", 5)
    for name in ("a", "b", "app/c", "app/deep/d", ".env", "out/e", "forced.log", "nested/f", "nested/.git/HEAD"):
        world.file(name, f"the text of {name}\n")
    for number in range(6):
        world.file(f"data/{number}", f"data number {number}\n")
    world.file("submodule/.git", "gitdir: ../.git/modules/submodule\n")
    world.file("big", b"b" * (LARGE + 1))
    world.file(".gitignore", ".env\nout\ndata\n*.log\n")
    world.file("../outside", "heading\nfrom outside\n")
    (world.project / "empty").mkdir(0o750)
    (world.project / "link").symlink_to("a")
    return Project(world)


RESTORABLE = [
    "mv .env .env.bak",
    "echo more >> .env",
    "mv app service",
    "mv out src",
    "mv data src",
    "mv big a",
    "mv data/1 a",
    "mv big x; mv data/1 big; mv x data/1",
    "seq 3000 > a",
    "seq 3000 > new",
    "rm -r nested",
    "mv nested other",
    "mv submodule other",
    "rm -r submodule",
    "chmod 600 big a; chmod 700 app",
    "rmdir empty; mkdir -p x/y",
    "mv app x; ln -s x app",
    "rm a; mkdir a; mv b a",
    "rm -r app; echo > app",
    "ln -f a b",
    "ln a h; echo more >> h",
    "cp -a app copy; cp -p big big2",
    "rm .gitignore",
]


@pytest.mark.parametrize("command", [*RESTORABLE, "mkfifo pipe"])
def test_the_tree_is_as_it_was(project, command):
    project.run(command)
    assert project.differing()
    said = project.undo(None)
    assert not project.differing()
    assert "cannot restore" not in said
    assert "/undo takes this back" in said


@pytest.mark.parametrize("command", RESTORABLE)
def test_an_undo_is_taken_back(project, command):
    project.run(command)
    after = tree_of(project.root)
    project.undo()
    project.undo(None)
    assert tree_of(project.root) == after


def test_a_file_with_two_names_gets_its_old_contents_under_both(project):
    os.link(project.root / "a", project.root / "twin")
    project.before = tree_of(project.root)
    project.run("echo more >> a")
    project.undo()
    assert not project.differing()
    assert (project.root / "a").samefile(project.root / "twin")


@pytest.mark.parametrize(
    ("command", "left"),
    [
        ("rm big", {"big"}),
        ("echo more >> big; touch new; echo text > other", {"big"}),
        ("echo more >> data/1", {"data/1"}),
        ("cp big copy; seq 3000 > big", {"big"}),
        ("mv nested/.git/HEAD data", {"nested/.git/HEAD", "data/HEAD"}),
        ("gzip big", {"big", "big.gz"}),
        ("cp data/1 b; rm data/1", {"data/1"}),
        ("mv big b; echo more >> b", {"big", "b"}),
        ("mv ../outside here", {"here"}),
        ("mv ../outside b", {"b"}),
        ("mkdir .x_cache; mv ../outside .x_cache", {".x_cache", ".x_cache/outside"}),
        ("echo other > nested/.git/HEAD", {"nested/.git/HEAD"}),
    ],
)
def test_what_cannot_be_restored_is_named_and_no_contents_are_lost(project, command, left):
    wait_until_settled(project.root)
    project.run(f"echo changed > a; {command}")
    before_the_undo = contents_in(project.root)
    said = project.undo()
    assert project.differing() == left
    assert [path for path in left if f"cannot restore {path}:" not in said] == []
    assert before_the_undo <= contents_in(project.root) | set(project.aside().values())


@pytest.mark.parametrize(
    ("command", "path"),
    [
        ("seq 3000 > dump.sql", "dump.sql"),
        ("mv ../outside data.csv && sed -i 1d data.csv", "data.csv"),
        ("sed 1d ../outside > a; rm ../outside", "a"),
    ],
)
def test_what_a_command_left_is_kept_in_a_folder_that_the_question_names(project, command, path):
    project.run(command)
    contents = (project.root / path).read_bytes()
    asked = []
    project.user.while_asked = lambda: asked.append(project.user.take())
    project.undo()
    [folder] = (project.data / "undone").iterdir()
    assert f"for 30 days in {folder}" in asked[0]
    assert (folder / path).read_bytes() == contents
    assert [change.path for change in project.session.history.batch(2).changes] == [path]
    assert folder.stat().st_mode & 0o777 == 0o700
    assert not project.differing()


def test_a_file_moves_aside_and_back_across_disks(project, monkeypatch):
    def other_disk(*_):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    project.run("seq 3000 > dump.sql")
    after = tree_of(project.root)
    monkeypatch.setattr(os, "rename", other_disk)
    project.undo()
    assert list(project.aside()) == ["dump.sql"]
    assert "only in part" not in project.undo(None)
    assert tree_of(project.root) == after
    project.undo(None)
    assert not project.differing()


def test_a_file_that_cannot_be_moved_aside_stays_whole(project, monkeypatch):
    def half_a_copy(source, target):
        open(target, "w").close()
        raise OSError(errno.ENOSPC, "No space left on device")

    project.run("seq 3000 > dump.sql")
    after = tree_of(project.root)
    monkeypatch.setattr(shutil, "move", half_a_copy)
    assert "Nothing was undone. dump.sql: No space left on device." in project.undo()
    assert tree_of(project.root) == after
    assert project.aside() == {}


def test_past_the_limit_a_large_file_stays_and_only_age_makes_room(project, monkeypatch):
    monkeypatch.setattr(limits, "ASIDE_BYTES", 20_000)
    project.run("seq 3000 > first")
    project.undo()
    project.run("seq 3001 > second")
    assert "cannot restore second: there is no room" in project.undo(3)
    assert list(project.aside()) == ["first"]
    [folder] = (project.data / "undone").iterdir()
    os.utime(folder, (0, 0))
    project.undo(3)
    assert list(project.aside()) == ["second"]
    assert aside.room(project.data) < 20_000


def test_a_file_that_changes_while_the_question_is_open_is_left_and_the_rest_is_restored(project):
    project.run("echo changed | tee a b app/c")
    project.user.while_asked = lambda: (project.root / "b").write_text("mine")
    said = project.undo()
    assert project.differing() == {"b"}
    assert "Left alone, since changed by someone else: b" in said
    assert "Undone only in part. Not restored: b." in said
    assert [change.path for change in project.session.history.batch(2).changes] == ["a", "app/c"]


def test_a_rewind_whose_undo_failed_stops(project):
    project.run("echo changed | tee a b")
    project.user.while_asked = lambda: (project.root / "b").write_text("mine")
    assert not asyncio.run(project.undoing.restore_before_rewind(1))


def test_a_rewind_that_can_restore_nothing_asks_first(project):
    project.run("rm big")
    asked = []
    project.user.while_asked = lambda: asked.append(project.user.take())
    assert asyncio.run(project.undoing.restore_before_rewind(1))
    assert asked[0].startswith("cannot restore big")


def test_restoring_only_a_large_files_old_name_makes_a_copy(project):
    project.run("mv big moved")
    asyncio.run(project.undoing.undo(1, ["big"]))
    assert project.differing() == {"moved"}
    assert not (project.root / "big").samefile(project.root / "moved")


def test_a_damaged_copy_of_what_is_removed_is_replaced(project):
    project.run("echo new > new")
    project.undo()
    project.undo(None)
    [change] = project.session.history.batch(3).changes
    (project.checkpoints.versions.folder / f"{change.after.content}.gz").write_text("damaged")
    project.undo(None)
    project.undo(None)
    assert (project.root / "new").read_text() == "new\n"


def test_a_file_that_is_written_during_the_undo_is_not_overwritten(project, monkeypatch):
    project.run("echo changed | tee a b")
    real = Versions.restore

    def restore_and_interfere(self, path, version):
        real(self, path, version)
        (project.root / "b").write_text("mine")

    monkeypatch.setattr(Versions, "restore", restore_and_interfere)
    assert "b: it has just changed." in project.undo()
    assert (project.root / "b").read_text() == "mine"


def test_an_interrupted_undo_stops_at_once_and_logs_what_it_did(project, monkeypatch):
    project.run("echo changed | tee a b")
    real = Restoring._write

    async def undo_until_interrupted():
        task = asyncio.current_task()

        def write_and_press_escape(self, change):
            real(self, change)
            task.get_loop().call_soon_threadsafe(task.cancel)
            until(lambda: self._haste.is_due)

        monkeypatch.setattr(Restoring, "_write", write_and_press_escape)
        await project.undoing.undo(1)

    asyncio.run(undo_until_interrupted())
    assert project.differing() == {"b"}
    assert "Undone only in part. Not restored: b." in project.user.take()
    monkeypatch.setattr(Restoring, "_write", real)
    project.undo()
    assert not project.differing()


def test_after_an_interrupt_files_are_stored_only_later_and_can_still_be_undone(project, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("shortlog.changes.threads.Haste.is_due", property(lambda self: project.differing()))
        assert project.run("echo changed > a; echo new > new") == []
    assert "cut the checkpoint short" in project.session.history.since(0)[1].text
    project.run("echo again > a")
    project.undo(2)
    assert (project.root / "a").read_text() == "changed\n"
    project.undo(1)
    assert not project.differing()


COMMAND_FORMS = [
    "mv {} {}",
    "mv {} {}",
    "cp -rP {} {}",
    "cp -a {} {}",
    "ln -f {} {}",
    "ln -sfn {} {}",
    "rm -r {}",
    "chmod 700 {}",
    "echo new > {}",
    "echo more >> {}",
    "seq 2000 > {}",
    "mkdir -p {}/sub",
]


@pytest.mark.parametrize("seed", range(int(os.environ.get("SHORTLOG_TEST_SEEDS", "60"))))
def test_random_commands(project, seed):
    pick = random.Random(seed).choice
    ran = []
    for number in range(pick([1, 2, 4])):
        paths = [path for path in sorted(tree_of(project.root)) if not path.startswith("data/")]
        targets = [*paths, "new", "new.log", "app/new", "out/new", "data/new"]
        parts = [pick(COMMAND_FORMS).format(pick(paths), pick(targets)) for _ in range(pick([1, 2, 3]))]
        ran.append("; ".join([*parts, f"touch ran{number}"]))
        project.run(ran[-1])
    before_the_undo = contents_in(project.root)
    said = project.undo()
    assert {path for path in project.differing() if f"cannot restore {path}:" not in said} == set(), (ran, said)
    assert before_the_undo <= contents_in(project.root) | set(project.aside().values()), (ran, said)
    assert "someone else" not in said, ran
    assert "only in part" not in said, ran


def test_a_folder_too_large_to_watch_is_named(project, monkeypatch):
    monkeypatch.setattr(limits, "CHECKPOINT_UNSTORED_FILES", 1)
    wait_until_settled(project.root)
    project.run("echo more >> data/1; rm a")
    assert "edits to existing files in data/ may have gone unseen" in project.undo()
    assert project.differing() == {"data/1"}


def test_only_the_projects_own_files_are_counted_and_tracked_ones_are_its_own(world, project):
    world.git("init", "-q")
    world.git("add", "-f", "forced.log", "data/1")
    assert project.run("echo > forced.log; echo > data/1; echo > .env; mkdir x") == ["data/1", "forced.log"]
    project.undo()
    assert not project.differing()


def test_a_project_that_a_repository_above_ignores_is_covered(world, project):
    world.git("init", "-q", "..")
    world.file("../.gitignore", "*\n")
    assert project.run("rm a") == ["a"]
    project.undo()
    assert not project.differing()


def test_a_file_that_is_only_no_longer_ignored_is_not_taken_for_new(project):
    assert project.run("rm .gitignore; echo small > big") == [".gitignore"]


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
    versions = Versions(tmp_path)
    digests = []
    for number in range(20):
        digests.append(versions.store(random.Random(number).randbytes(1000) + bytes(20_000)))
        last_used = time.time() - 100 + number
        os.utime(tmp_path / f"{digests[-1]}.gz", (last_used, last_used))
        assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= 10_000
    kept = versions.digests()
    assert len(kept) > 4
    assert kept == set(digests[-len(kept) :])
    with pytest.raises(FileNotFoundError):
        versions.load(Version.stored("644", digests[0]))


def test_expired_versions_are_pruned(tmp_path):
    old = Versions(tmp_path).store(b"old")
    used = Versions(tmp_path).store(b"used")
    os.utime(tmp_path / f"{old}.gz", (0, 0))
    new = Versions(tmp_path).store(b"new")
    assert Versions(tmp_path).digests() == {used, new}


@pytest.mark.parametrize(("edited_line", "can_revert"), [("9", True), ("two", False)])
def test_an_undo_of_a_file_that_the_user_edited_names_the_revert_if_that_would_work(project, edited_line, can_revert):
    file = project.root / "lines"
    project.run("seq 9 > lines")
    project.run("sed s/1/one/ lines > new; mv new lines")
    project.run("sed s/2/two/ lines > new; mv new lines")
    file.write_text(file.read_text().replace(edited_line, "mine"))
    assert ("/revert 2-3 takes back" in project.undo(2)) == can_revert
