import os

import pytest

from shortlog.changes.versions import Versions
from shortlog_core import limits
from support.world import calls, edit, grep, read, shell, write


def contents(folder):
    paths = (path for path in folder.rglob("*") if not path.is_dir() or path.is_symlink())
    return {
        str(p.relative_to(folder)): (p.lstat().st_mode, os.readlink(p) if p.is_symlink() else p.read_bytes())
        for p in paths
    }


def undo(screen, number, argument=""):
    screen.say(f"/undo {argument}")
    screen.answer("y")
    screen.see(f"  #{number}\n")


@pytest.mark.parametrize("repository", [True, False])
def test_a_commands_changes_are_shown_and_reverted_byte_for_byte(world, repository):
    (
        world.file("edited", b"one\r\n\xff"),
        world.file("old/deleted", "bye\n").chmod(0o600),
        world.file("staged"),
        world.file("tool").chmod(0o644),
    )
    world.file(".gitattributes", "* text eol=lf"), world.file(".gitignore", "*.log"), world.file("ignored.log", "a")
    (world.project / "link").symlink_to("staged")
    if repository:
        world.git("init", "-q"), world.git("add", "."), world.git("commit", "-qm", "first")
        world.file("staged", "staged\n"), world.git("add", "staged"), world.file("staged", "unstaged\n")
    before = contents(world.project)
    command = (
        "sed -i s/one/two/ edited; rm -r old; mkdir 'new é'; echo hi > 'new é/added'; chmod 755 tool; ln -sf tool link"
    )
    world.script(calls(shell(command), edit("ignored.log", "a", "b")), calls(read("edited")))
    with world.repl("-y", "go") as screen:
        screen.idle("All done.")
        after = contents(world.project)
        screen.say("/show 1")
        text = screen.see("│ 1 -a\n│ 1 +b")
        assert all(
            part in text for part in ("│ 1 -one", "│ 1 +two", "old/deleted (deleted) -1", "new é/added (new) +1")
        )
        assert "tool (mode 644 → 755)" in text
        undo(screen, 3)
        assert contents(world.project) == before and not (world.project / "new é").exists()
        screen.say("and now?")
        screen.idle("> and now?")
        undo(screen, 4)
        assert contents(world.project) == after
    assert "I undid file changes" in world.requests()[-1].messages[-1]["content"]


def test_the_users_later_edits_are_named_and_left_alone(world):
    world.script(calls(write("a", "1")), calls(write("b", "1"), write("c", "1")), calls(write("a", "2")))
    world.query(approval_mode="yolo")
    world.file("b", "mine")
    with world.repl("-c") as screen:
        screen.idle("All done.")
        screen.say("/undo 9")
        screen.see("There is no batch #9")
        undo(screen, 4, "2")
        assert "Left alone, since changed by someone else: b" in screen.text()
    assert {path.name: path.read_text() for path in world.project.iterdir()} == {"a": "1", "b": "mine"}


@pytest.mark.parametrize("making", [lambda path: write(path, "x"), lambda path: shell(f"install -D /dev/null {path}")])
def test_an_undo_removes_the_folders_that_were_made_and_no_others(world, making):
    (world.project / "uploads/empty").mkdir(parents=True)
    world.use(making("uploads/empty/a"), making("new/deep/a"), making("new/deep/b"))
    with world.repl("-c") as screen:
        screen.idle("All done.")
        for number in (2, 3, 4):  # back, forth and back
            undo(screen, number)
    assert sorted(world.project.rglob("*")) == [world.project / "uploads", world.project / "uploads/empty"]


def test_reading_costs_no_checkpoint(world):
    world.file("a")
    world.use(read("a"), grep("x"), shell("ls"))
    assert not (world.data / "checkpoints").exists()


def test_a_file_that_is_only_no_longer_ignored_is_not_taken_for_new(world):
    world.file(".gitignore", "data"), world.file("data"), world.file("big", b"x" * (limits.EDIT_BYTES + 1))
    world.use(shell("sleep 0.1"), shell("rm .gitignore; echo small > big"))
    assert [change["path"] for change in world.events("tool_result")[1]["changes"]] == [".gitignore"]


def test_without_the_tree_edits_are_still_covered_and_the_user_is_told_once(world, monkeypatch):
    monkeypatch.setattr(limits, "CHECKPOINT_FILES", 1)
    world.file("a", "1"), world.file("b")
    world.use(shell("touch c"), shell("touch d"), edit("a", "1", "2"))
    (notice,) = world.events("notice")
    assert "over 1 files" in notice["text"]
    with world.repl("-c") as screen:
        screen.idle("All done.")
        undo(screen, 2)
    assert (world.project / "a").read_text() == "1"


def test_old_versions_are_pruned(tmp_path):
    old, used = (Versions(tmp_path).store(data) for data in (b"old", b"used"))
    os.utime(tmp_path / f"{old}.gz", (0, 0))
    new = Versions(tmp_path).store(b"new")
    assert Versions(tmp_path).digests() == {used, new}
