"""Undo, diff and blame after real turns."""

import asyncio
import os
import shutil
from pathlib import Path
from unittest import mock

import pytest

from shortlog import UserError
from shortlog_core import limits
from support import killed
from support.projects import Listener, contents_in, tree_of
from support.provider import Reply
from support.world import calls, edit, grep, read, shell, until, write


def contents(folder):
    paths = (path for path in folder.rglob("*") if not path.is_dir() or path.is_symlink())
    return {
        str(p.relative_to(folder)): (p.lstat().st_mode, os.readlink(p) if p.is_symlink() else p.read_bytes())
        for p in paths
    }


def commit_all(world):
    world.git("init", "-q")
    world.git("add", ".")
    world.git("commit", "-qm", "first")


def undo(screen, number, argument=""):
    screen.say(f"/undo {argument}")
    screen.answer("y")
    screen.see(f"  #{number}\n")


def test_a_commands_changes_are_shown_and_reverted_byte_for_byte(world):
    world.file("edited", b"one\r\n\xff")
    world.file("old/deleted", "bye\n").chmod(0o600)
    world.file("staged")
    world.file("tool").chmod(0o644)
    world.file(".gitattributes", "* text eol=lf")
    world.file(".gitignore", "*.log")
    world.file("ignored.log", "a")
    (world.project / "link").symlink_to("staged")
    commit_all(world)
    world.file("staged", "staged\n")
    world.git("add", "staged")
    world.file("staged", "unstaged\n")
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


def undone(world, number=None):
    """Runs /undo with no terminal, and returns all that the user was told."""
    user = Listener()
    with mock.patch.dict(os.environ, world.env, clear=True):
        asyncio.run(killed.in_session(world.project, user, killed.undo(number)))
    return user.take()


def test_the_users_later_edits_are_named_and_left_alone(world):
    world.script(calls(write("a", "1")), calls(write("b", "1"), write("c", "1")), calls(write("a", "2")))
    world.query(approval_mode="yolo")
    world.file("b", "mine")
    with pytest.raises(UserError, match="There is no batch #9"):
        undone(world, 9)
    assert "Left alone, since changed by someone else: b" in undone(world, 2)
    assert {path.name: path.read_text() for path in world.project.iterdir()} == {"a": "1", "b": "mine"}


@pytest.mark.parametrize("making", [lambda path: write(path, "x"), lambda path: shell(f"install -D /dev/null {path}")])
def test_an_undo_removes_the_folders_that_were_made_and_no_others(world, making):
    (world.project / "uploads/empty").mkdir(parents=True)
    world.use(making("uploads/empty/a"), making("new/deep/a"), making("new/deep/b"))
    for _ in ("back", "forth", "back"):
        undone(world)
    assert sorted(world.project.rglob("*")) == [world.project / "uploads", world.project / "uploads/empty"]


def test_reading_costs_no_checkpoint(world):
    world.file("a")
    world.use(read("a"), grep("x"), shell("ls"))
    assert not (world.data / "checkpoints").exists()


def test_without_the_tree_edits_are_still_covered_and_the_user_is_told_once(world, monkeypatch):
    monkeypatch.setattr(limits, "CHECKPOINT_FILES", 1)
    world.file("a", "1")
    world.file("b")
    world.use(shell("touch c"), shell("touch d"), edit("a", "1", "2"))
    (notice,) = world.events("notice")
    assert "over 1 files" in notice["text"]
    undone(world)
    assert (world.project / "a").read_text() == "1"


def test_a_command_that_the_program_did_not_outlive_is_undone(world):
    path = world.file("a", "one")
    world.script(calls(shell("rm a; kill -9 $PPID")))
    world.run("-p", "go", "-y")
    assert "resuming the session records it" in world.run("--diff").stderr
    assert "until you resumed counts as the command's work." in undone(world)
    assert path.read_text() == "one"


def hundred_files(world):
    parts = (f"*** Add File: new/{number:02}\n+text {number}" for number in range(100))
    world.script(calls(("apply_patch", {"patch": "\n".join(["*** Begin Patch", *parts, "*** End Patch"])})))


def test_a_patch_that_is_killed_half_way_is_in_the_log_and_is_undone(world):
    world.query()
    hundred_files(world)
    assert killed.run_killed(world, before_change=150)
    written = len(list(world.project.glob("new/[0-9]*")))
    assert 0 < written < 100
    assert "The program ended during an edit. Not written: " in "".join(notices_after_resuming(world))
    assert world.run("--diff").stdout.count("new file") == written
    assert f"+{written}\n" in world.run("--log").stdout
    undone(world)
    assert list(world.project.iterdir()) == []


def notices_after_resuming(world):
    world.run("-c", "-p", "next")
    return [notice["text"] for notice in world.events("notice")]


def test_an_undo_that_is_killed_half_way_is_in_the_log_and_can_be_finished(world):
    hundred_files(world)
    world.query(approval_mode="yolo")
    assert killed.run_killed(world, before_change=31, undo_from=1)
    left = len(os.listdir(world.project / "new"))
    assert notices_after_resuming(world)[0].endswith(f"Not written: {left} paths in new/. /undo 1 does the rest.")
    assert world.run("--diff").stdout.count("new file") == left < 100
    undone(world, 1)
    assert list(world.project.iterdir()) == []


@pytest.mark.parametrize("before_change", range(2, 9))
def test_large_files_that_were_swapped_outlive_an_undo_that_is_killed(world, monkeypatch, before_change):
    monkeypatch.setattr(limits, "EDIT_BYTES", 10)
    texts = {world.file(name, name * 20).read_bytes() for name in "ab"}
    world.use(shell("mv a x; mv b a; mv x b"))
    assert killed.run_killed(world, before_change, undo_from=1)
    notices = "".join(notices_after_resuming(world))
    assert texts <= contents_in(world.project) | contents_in(world.data / "undone")
    assert texts <= contents_in(world.project) or str(world.data / "undone") in notices
    assert set(os.listdir(world.project)) <= {"a", "b"}


def test_an_edit_that_would_pass_the_size_limit_is_refused(world, monkeypatch):
    monkeypatch.setattr(limits, "EDIT_BYTES", 2048)
    path = world.file("a", "x " * 1000)
    assert "past the limit of 2 KiB" in world.use(edit("a", "x", "xx", replace_all=True))[0]
    assert path.read_text() == "x " * 1000


def test_a_data_folder_that_cannot_be_written_is_named_as_the_cause(world):
    world.data.mkdir(parents=True)
    (world.data / "checkpoints").write_text("in the way")
    world.file("a", "1")
    _, refusal = world.use(shell("touch b"), edit("a", "1", "2"))
    (notice,) = world.events("notice")
    assert f"a copy for /undo cannot be kept in {world.data}" in refusal
    assert notice["text"].startswith(f"Copies for /undo cannot be kept in {world.data}: ")
    assert "edits are refused" in notice["text"]


@pytest.mark.parametrize("their_call", [write("new/theirs", "x"), shell("mkdir new; echo x > new/theirs")])
def test_what_another_session_writes_during_a_command_is_not_its_work(world, their_call):
    world.script(calls(shell("MY_KEY=key shortlog -y -p theirs; echo x > ours")), calls(their_call), "They are done.")
    assert world.query(approval_mode="yolo")[-1]["receipt"]["files"] == [{"path": "ours", "added": 1, "removed": 0}]
    assert "cannot restore" not in undone(world)
    assert os.listdir(world.project) == ["new"]
    assert os.listdir(world.project / "new") == ["theirs"]


@pytest.mark.parametrize(
    ("last_part", "text"),
    [("echo four >> a", "one\ntwo\nthree\nfour\n"), ("sed -i /three/d a", "one\ntwo\n")],
)
def test_an_edit_by_one_subagent_during_anothers_command_counts_once(world, last_part, text):
    world.file("a", "one\n")
    os.mkfifo(world.home / "gate")
    command = f"echo two >> a; read < ~/gate; {last_part}"
    replies = {"runner": [calls(shell(command))], "editor": [calls(edit("a", "two", "two\nthree"))]}
    main = world.main

    def answer(request):
        name = request.messages[1]["content"]
        if name not in replies:
            return main(request)
        if name == "editor" and replies[name]:
            until(lambda: "two" in (world.project / "a").read_text())
        elif name == "editor":
            (world.home / "gate").write_text("\n")
        return replies[name].pop() if replies[name] else Reply("Done.")

    world.main = answer
    world.use(*(("agent", {"description": name, "prompt": name}) for name in replies))
    assert (world.project / "a").read_text() == text
    assert world.run("--diff").stdout.count("\n+t") == text.count("\nt")
    undone(world)
    assert (world.project / "a").read_text() == "one\n"


def test_ignored_files_are_in_no_patch_however_they_changed(world):
    world.file(".gitignore", "dist\n.env\n*.log\n")
    world.use(shell("mkdir dist; echo built > dist/a; echo KEY=1 > .env; echo x > a"), write("b.log", "edited"))
    assert "KEY" not in world.run("--diff").stdout
    undone(world)
    assert world.run("--diff").stdout == ""
    undone(world)
    world.file(".gitignore", "")
    done = world.run("--diff")
    assert done.stdout.count("diff --git") == 1
    assert "Left out, as ignored or too large: .env, b.log, dist/a" in done.stderr


def test_lines_that_git_merged_in_a_script_are_nobodys(world):
    world.file("a", "first line\n")
    world.file("sync", "git merge -q topic")
    commit_all(world)
    world.git("checkout", "-qb", "topic")
    world.file("a", "first line\ntheir line\n")
    world.git("commit", "-qam", "theirs")
    world.git("checkout", "-q", "-")
    world.use(shell("sh sync && echo our line >> a"))
    assert [row for row in world.run("--blame", "a").stdout.splitlines() if "│" in row] == ["  3 │ our line"]


def test_the_question_says_that_a_commit_stays(world):
    world.file("a")
    commit_all(world)
    world.use(shell("echo x >> a; git -c user.name=a -c user.email=a@example.invalid commit -qam 'Add x'"))
    assert f"The commit {world.git('rev-parse', 'HEAD')[:7]} stays: Add x" in undone(world)


def test_a_session_of_format_1_that_went_on_with_a_late_job_is_listed(world):
    shutil.copytree(Path(__file__).parents[1] / "fixtures/format-1", world.data, copy_function=shutil.copy)
    (path,) = world.sessions()
    world.script(calls(write("a", "1"), shell("sleep 99", is_background=True)))
    world.query("next", resume=path.stem, approval_mode="yolo")
    done = world.run("--log", path.stem)
    assert done.stderr == ""
    assert done.stdout.rpartition("\n< ")[2].splitlines()[1].startswith("── 1 file +1")


@pytest.mark.parametrize("command", ["mv app service", "rm -r app"])
def test_a_file_whose_gitignore_went_with_it_is_in_no_patch(world, command):
    world.file("app/.gitignore", ".env\n")
    world.file("app/.env", "SECRET=1\n")
    world.use(shell(command))
    assert "Left out, as ignored or too large: app/.env" in world.run("--diff").stderr


@pytest.mark.parametrize("place", ["../home/.config/git/ignore", "../home/configured", ".git/info/exclude"])
def test_a_file_that_gits_other_ignore_files_name_is_in_no_patch_of_a_worktree(world, place):
    world.file("a")
    commit_all(world)
    world.file(place, ".env\n")
    if place.endswith("configured"):
        world.git("config", "--global", "core.excludesFile", "~/configured")
    world.git("worktree", "add", "-q", "../tree")
    world.project = world.project.parent / "tree"
    world.use(shell("echo SECRET=1 > .env"))
    assert "Left out, as ignored or too large: .env" in world.run("--diff").stderr


def test_a_file_that_became_a_folder_by_an_edit_comes_back(world):
    path = world.file("config", "mine\n")
    world.use(shell("rm config"), write("config/main", "x"))
    undone(world)
    assert path.read_text() == "mine\n"


@pytest.mark.parametrize(
    "work",
    [
        [edit("node_modules/a", "one", "two"), shell("sed -i s/two/three/ node_modules/a")],
        [shell("echo one > node_modules/new"), edit("node_modules/new", "one", "two")],
    ],
)
def test_an_edit_and_a_command_on_one_file_of_a_large_ignored_folder_are_undone(world, monkeypatch, work):
    monkeypatch.setattr(limits, "CHECKPOINT_IGNORED_FILES", 1)
    world.file("node_modules/a", "one\n")
    world.file("node_modules/b")
    before = tree_of(world.project)
    world.use(*work)
    undone(world)
    assert tree_of(world.project) == before


def test_an_undo_does_not_write_through_a_hard_link_that_was_made_since(world):
    path = world.file("a", "one\n")
    world.use(edit("a", "one", "two"))
    os.link(path, world.home / "backup")
    undone(world)
    assert (path.read_text(), (world.home / "backup").read_text()) == ("one\n", "two\n")


@pytest.mark.parametrize(
    ("command", "before_change"),
    [("mv big a", 6), ("mv big a", 8), ("mv nested other", 50), ("rm -rf nested", 50)],
)
def test_a_second_undo_finishes_one_that_was_killed(world, monkeypatch, command, before_change):
    monkeypatch.setattr(limits, "EDIT_BYTES", 10_000)
    world.file("a")
    world.file("big", "b" * 10_001)
    world.git("init", "-q", "nested")
    before = tree_of(world.project)
    world.use(shell(command))
    assert killed.run_killed(world, before_change, undo_from=1)
    undone(world, 1)
    assert tree_of(world.project) == before


def test_a_fork_of_a_killed_session_records_what_that_did_not(world):
    path = world.file("a", "one")
    world.script(calls(shell("rm a; kill -9 $PPID")))
    world.run("-p", "go", "-y")
    world.run("-c", "--fork-session", "-p", "next")
    undone(world)
    assert path.read_text() == "one"


def test_enter_does_not_rewind_past_changes_that_would_stay(world):
    file = world.file("a", "one\n2\n3\n4\n5\nsix\n")
    world.script(calls(edit("a", "one", "ONE")))
    with world.repl("-y") as screen:
        screen.say("go")
        screen.idle("All done.")
        world.file("a", file.read_text().replace("six", "mine"))
        screen.say("/rewind 1")
        shown = screen.see("with no file restored?")
        assert "/revert 1 takes back" in shown
        screen.answer("")
        until(lambda: "› n  no" not in screen.text())
        screen.say("/revert 1")
        screen.answer("y")
        screen.idle("/undo takes this back")
    assert file.read_text() == "one\n2\n3\n4\n5\nmine\n"
