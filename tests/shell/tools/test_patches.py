import os

import pytest

from shortlog import disk
from support.world import calls, edit, read, write


def patch(*lines):
    return "apply_patch", {"patch": "\n".join(["*** Begin Patch", *lines, "*** End Patch"])}


def tree(world):
    return {str(p.relative_to(world.project)): p.is_file() and p.read_bytes() for p in world.project.rglob("*")}


CHANGE = ("*** Update File: a.py", "@@ def two():", "-    return 0", "+    return 2")


def test_a_patch_keeps_bytes_and_modes_and_is_undone(world):
    world.file("a.py", b"\xef\xbb\xbfdef one():\r\n    return 0 # caf\xe9\r\ndef two():\r\n    return 0")
    world.file("run.sh", "echo a\n").chmod(0o755)
    world.file("old.txt")
    before = tree(world)
    moved = ("*** Update File: run.sh", "*** Move to: bin/run", "-echo a", "+echo b")
    world.script(calls(patch(*CHANGE, *moved, "*** Add File: n.txt", "+new", "*** Delete File: old.txt")))
    with world.repl() as screen:
        screen.say("go")
        assert "+echo b" in screen.see("Allow editing a.py, run.sh, bin/run").replace("+ ", "+")
        screen.answer("y")
        screen.idle("All done.")
        assert tree(world) == {
            "a.py": b"\xef\xbb\xbfdef one():\r\n    return 0 # caf\xe9\r\ndef two():\r\n    return 2",
            "bin": False,
            "bin/run": b"echo b\n",
            "n.txt": b"new\n",
        }
        assert os.access(world.project / "bin/run", os.X_OK) and "4\t    return 2" in world.results()[0]
        screen.say("/undo")
        screen.answer("y", "Undo the changes")
        screen.idle("takes this back")
    assert tree(world) == before


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        (("*** Update File: b.txt", " x", "-z"), "were not found in b.txt"),
        (("*** Update File: b.txt", "-x", "+y"), "fits b.txt at lines 2, 4"),
        (("*** Update File: b.txt", "@@ nowhere", "-y"), "given after @@"),
        (("*** Update File: a.py", "-return 2", "+return 3"), 'of the file is "    return 2"'),
        (("*** Update File: b.txt", "@@ y", "+z", "@@ w", "-x"), "in the order of b.txt"),
        (("*** Update File: c.txt", "-x"), "c.txt does not exist"),
        (("*** Add File: b.txt", "+x"), "you have not read it"),
        (("*** Update File: b.txt", "*** Move to: a.py"), "nothing can be moved there"),
        (("*** Add File: n.txt", "bare"), "Line 7 of the patch"),
        (("*** Add File: uv.lock", "+x"), "Edit(*.lock) forbids"),
    ],
)
def test_a_patch_that_does_not_apply_changes_nothing(world, lines, said):
    world.set(permissions={"deny": ["Edit(*.lock)"]})
    world.file("a.py", "def two():\n    return 0\n")
    world.file("b.txt", "w\nx\ny\nx\n")
    before = tree(world)
    assert said in world.use(patch(*CHANGE, *lines))[0]
    assert tree(world) == before


def test_a_write_that_fails_takes_the_earlier_ones_back(world, monkeypatch):
    world.file("a.py", "def two():\n    return 0\n")
    before, real = tree(world), disk.write_whole

    def full(path, *more):
        if str(path).endswith("last"):
            raise OSError(28, "No space left on device")
        real(path, *more)

    monkeypatch.setattr(disk, "write_whole", full)
    assert "No space" in world.use(patch(*CHANGE, "*** Add File: d/e/n", "+x", "*** Add File: d/last", "+x"))[0]
    assert tree(world) == before


def test_gpt_is_offered_patches_in_place_of_edit(by_name):
    for model, offered in (("openai/gpt-4.1", "apply_patch"), ("openai/main", "edit")):
        assert {"apply_patch", "edit"} & set(by_name.query(model=model)[0]["tools"]) == {offered}


def test_a_file_is_not_overwritten_after_a_glimpse(world):
    world.file("a", "one\ntwo\n")
    assert "not read it to its end" in world.use(read("a", limit=1), write("a", "x"))[1]


def test_reads_are_numbered_and_an_edit_shows_its_lines(world):
    world.file("a", "one\ntwo\nthree")
    world.file(".env", "A=1\nB=secret\n")
    whole, part, numbered, done, secret = world.use(
        *(read("a"), read("a", offset=1, limit=1), edit("a", "2\ttwo\n3\tthree", "x"), edit("a", "two", "2")),
        edit(".env", "A=1", "A=2"),
        mode="auto-edit",
    )
    assert whole == "1\tone\n2\ttwo\n3\tthree\n[3 lines in all.]"
    assert part == "2\ttwo\n[Lines 2-2 of 3; go on with offset=2.]"
    assert "line numbers" in numbered and done.endswith("1\tone\n2\t2\n3\tthree") and "secret" not in secret
