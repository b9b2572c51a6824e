"""Checkpoints and the search without ripgrep read a .gitignore as git does."""

import shutil

import pytest

from shortlog.changes.ignored import Ignored

ODD_FILES = pytest.mark.parametrize(
    "content",
    [
        pytest.param(b"\xef\xbb\xbfmade.txt\n", id="a byte order mark"),
        pytest.param(b"[z-a]\nmade.txt\n", id="a range that runs backwards"),
        pytest.param(b"!\nmade.txt\n", id="a line that is no pattern"),
    ],
)


@ODD_FILES
def test_checkpoints_follow_the_rules_of_an_odd_file(tmp_path, content):
    (tmp_path / ".gitignore").write_bytes(content)
    ignored = Ignored(str(tmp_path))
    assert ignored("made.txt")
    assert not ignored("source.txt")


@ODD_FILES
def test_a_search_without_ripgrep_follows_the_rules_of_an_odd_file(world, monkeypatch, content):
    monkeypatch.setattr(shutil, "which", lambda name: None)
    world.file(".gitignore", content)
    world.file("made.txt")
    world.file("source.txt")
    assert world.use(("glob", {"pattern": "*.txt"})) == ["source.txt"]


@pytest.mark.parametrize("index_version", ["2", "4"])
def test_only_the_very_file_that_git_tracks_escapes_a_rule(world, index_version):
    world.file(".gitignore", "*.log\n")
    for name in ("sub/kept.log", "other/sub/more.log"):
        world.file(name)
    world.git("init", "-q")
    world.git("add", "-f", ".")
    world.git("update-index", "--index-version", index_version)
    assert not Ignored(str(world.project / "sub"))("kept.log")
    assert Ignored(str(world.project / "sub"))("more.log")
    assert Ignored(str(world.project))("kept.log")
