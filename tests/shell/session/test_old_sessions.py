"""Sessions and checkpoints that earlier releases wrote. Never regenerate or edit a fixture: add another beside it.

Release 0.1.0 wrote those of format 1, and 0.2.0 those of format 2. Beside each of the latter, `before.json` and
`after.json` list the project as it was on disk at the session's start and end.

format-2 has these batches, each with a label:

    1  a read, an edit and a new file            7  a background job
    2  a patch with a move                       8  an edit that a PostToolUse hook changes, then a Stop hook's change
    3  a command on files, folders and links     9  an edit
    4  ignored files, and one too large to keep  10 /undo of that edit
    5  a move of the large file                  11 an edit
    6  a subagent's edit

format-2-killed has an edit, a command, and then kill -9 during a second command that had already changed files.
"""

import json
import os
import re
import shutil
import stat
import subprocess
import zlib
from pathlib import Path

import pytest

from support.world import IDLE, calls, edit

FIXTURES = Path(__file__).parents[1] / "fixtures"
RECORDED_PROJECT = b"/tmp/example/project"
LARGE_FILE = "large.bin"


def recorded_tree(fixture, moment):
    return json.loads((FIXTURES / fixture / f"{moment}.json").read_text())


def build_tree(root, tree):
    root.mkdir(exist_ok=True)
    for name, entry in tree.items():
        path = root / name
        if "link" in entry:
            path.symlink_to(entry["link"])
            continue
        if "text" in entry:
            path.write_text(entry["text"])
        elif "zeros" in entry:
            path.write_bytes(bytes(entry["zeros"]))
        else:
            path.mkdir()
        path.chmod(int(entry["mode"], 8))


def entry_of(path):
    if path.is_symlink():
        return {"link": os.readlink(path)}
    mode = f"{stat.S_IMODE(path.stat().st_mode):o}"
    if path.is_dir():
        return {"mode": mode}
    if path.name == LARGE_FILE:
        return {"mode": mode, "zeros": path.read_bytes().count(0)}
    return {"mode": mode, "text": path.read_text()}


def tree_of(root):
    return {str(path.relative_to(root)): entry_of(path) for path in root.rglob("*")}


def as_git_sees(tree):
    """The part of a tree that a patch can hold: links, and the text and run bit of files that are not ignored."""
    seen = {}
    for name, entry in tree.items():
        if "link" in entry:
            seen[name] = entry
        elif "text" in entry and name not in (".env", "out/app"):
            seen[name] = {"text": entry["text"], "runs": bool(int(entry["mode"], 8) & stat.S_IXUSR)}
    return seen


def install(world, fixture):
    """Sets the world up as the session left it, but in the world's own project folder. Returns the session's file."""
    project = os.fsencode(world.project)
    (recorded,) = (FIXTURES / fixture).glob("sessions/*/*.jsonl")
    session = world.data / f"sessions/project-{zlib.crc32(project):08x}" / recorded.name
    session.parent.mkdir(parents=True)
    session.write_bytes(recorded.read_bytes().replace(RECORDED_PROJECT, project))
    # Copies with today's date, or the versions would have expired.
    shutil.copytree(FIXTURES / fixture / "checkpoints", world.data / "checkpoints", copy_function=shutil.copy)
    build_tree(world.project, recorded_tree(fixture, "after"))
    world.env["TZ"] = "UTC"
    return session


def patched_start(world, fixture):
    """The session's starting tree, after `git apply` of what --diff prints."""
    start = world.project.with_name("start")
    build_tree(start, recorded_tree(fixture, "before"))
    patch = world.run("--diff").stdout
    subprocess.run(["git", "init", "-q", "--separate-git-dir=../start.git"], cwd=start, env=world.env, check=True)
    subprocess.run(["git", "apply"], input=patch, text=True, cwd=start, env=world.env, check=True)
    (start / ".git").unlink()
    return tree_of(start)


def undo_everything(screen, undo_batch):
    screen.say("/undo 1")
    screen.answer("y")
    screen.see(f"  #{undo_batch}\n")


def test_a_session_of_format_1_opens_whole(world, snapshot):
    shutil.copytree(FIXTURES / "format-1", world.data, copy_function=shutil.copy)
    (path,) = world.sessions()
    assert world.run("--log", path.stem).stdout == snapshot
    world.query("next", resume=path.stem)
    assert world.requests()[-1].messages[1:] == snapshot
    with world.repl("-r", path.stem) as screen:
        screen.see(IDLE)
        screen.say("/show 3")
        screen.see("│ 1 -one\n│ 1 +two")


def test_a_killed_session_of_format_1_resumes_goes_on_and_undoes(world):
    """It has a command's changes, a subagent's edit, and then kill -9 during a command."""
    shutil.copytree(FIXTURES / "format-1-killed", world.data, copy_function=shutil.copy)
    (path,) = world.sessions()
    old_lines = path.read_bytes()
    world.file("a.txt", "two\n").chmod(0o644)
    world.file("new/b.txt", "hi\n").chmod(0o644)
    for number in (1, 2):  # the second time, the file has lines of both formats
        world.script(calls(edit("a.txt", "\n", f" {number}\n"), text="More."))
        assert world.query("next", resume=path.stem, approval_mode="yolo")[-1]["result"] == "All done."
    texts = [message["content"] for message in world.requests()[-1].messages if message.get("tool_calls")]
    assert texts == ["Moving.", None, "Waiting.", "More.", "More."]
    with world.repl("-r", path.stem) as screen:
        screen.idle("#5")
        undo_everything(screen, undo_batch=6)
    files = {name: entry["text"] for name, entry in tree_of(world.project).items() if "text" in entry}
    assert files == {"a.txt": "one\n", "old/gone.txt": "bye\n"}
    assert path.read_bytes().startswith(old_lines)
    assert len(world.events("format")) == 1


@pytest.mark.parametrize("fixture", ["format-2", "format-2-killed"])
def test_a_session_of_format_2_is_listed(world, snapshot, fixture):
    install(world, fixture)
    assert world.run("--log").stdout == snapshot


@pytest.mark.parametrize("fixture", ["format-2", "format-2-killed"])
def test_a_session_of_format_2_resumes_with_every_call_answered(world, snapshot, fixture):
    session = install(world, fixture)
    old_lines = session.read_bytes()
    assert world.query("next", resume=session.stem)[-1]["result"] == "All done."
    assert world.results() == snapshot
    assert session.read_bytes().startswith(old_lines)


def test_the_patch_of_format_2_leads_from_the_starting_tree_to_the_last(world):
    install(world, "format-2")
    patched = patched_start(world, "format-2")
    assert as_git_sees(patched) == as_git_sees(recorded_tree("format-2", "after"))
    assert patched[".env"]["text"] == "MODE=one\n"
    assert "out/app" not in patched


def test_the_patch_of_a_killed_command_is_whole_after_a_resume(world):
    session = install(world, "format-2-killed")
    world.query("next", resume=session.stem)
    patched = patched_start(world, "format-2-killed")
    assert as_git_sees(patched) == as_git_sees(recorded_tree("format-2-killed", "after"))


@pytest.mark.parametrize(
    ("fixture", "line", "batches"),
    [
        pytest.param("format-2", "app.py:3", ["1"], id="an edit"),
        pytest.param("format-2", "src/new_name.py:2", ["2"], id="a patch"),
        pytest.param("format-2", "src/new_name.py:1", [], id="only moved"),
        pytest.param("format-2", "notes.txt", ["3", "11"], id="a command, then an edit"),
        pytest.param("format-2", "lib.py:1", ["6"], id="a subagent"),
        pytest.param("format-2", "app.py:1", [], id="undone"),
        pytest.param("format-2-killed", "new/c.txt:1", ["2"], id="before the kill"),
    ],
)
def test_blame_reads_format_2(world, fixture, line, batches):
    install(world, fixture)
    blame = world.run("--blame", line)
    assert blame.stderr == ""
    assert re.findall(r"#(\d+)", blame.stdout) == batches


def test_a_session_of_format_2_is_undone_to_its_starting_tree(world):
    install(world, "format-2")
    with world.repl("-c") as screen:
        screen.idle("Finished.")
        undo_everything(screen, undo_batch=12)
    # The large file is known only by its inode, so the one built here is someone else's, and must stay.
    large = recorded_tree("format-2", "after")[LARGE_FILE]
    assert tree_of(world.project) == recorded_tree("format-2", "before") | {LARGE_FILE: large}


def test_a_killed_session_of_format_2_is_undone_to_its_starting_tree(world):
    install(world, "format-2-killed")
    with world.repl("-c") as screen:
        screen.idle("#3")
        undo_everything(screen, undo_batch=4)
    assert tree_of(world.project) == recorded_tree("format-2-killed", "before")
