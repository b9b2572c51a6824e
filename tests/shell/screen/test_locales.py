"""The command where the locale's encoding has no ✓ or ✗."""

import pytest

from support.world import calls, shell, until


@pytest.fixture
def plain(world):
    world.env["PYTHONIOENCODING"] = "ascii"
    world.file("check.sh", "exit $1\n")
    world.script(calls(shell("sh check.sh 0")), calls(shell("sh check.sh 1")), "Finished.")
    return world


@pytest.mark.parametrize("term", ["xterm-256color", "dumb"])
def test_the_repl_has_marks_that_differ(plain, term):
    plain.env["TERM"] = term
    with plain.repl("-y", "go") as screen:
        shown = screen.see("Finished.")
    assert "+ Ran sh check.sh 0" in shown
    assert "x Ran sh check.sh 1" in shown
    assert "?" not in shown


def test_the_receipt_has_plain_marks(plain):
    receipt = plain.run("-y", "-p", "go").stderr
    assert receipt.startswith("-- x checks  exit 1 - sh check.sh 1  #2")


def test_the_log_has_marks_that_differ(plain):
    plain.query(approval_mode="yolo")
    assert "#1 + Ran sh check.sh 0\n#2 x Ran sh check.sh 1 - exit 1\n" in plain.run("--log").stdout


def test_the_pager_gets_the_locales_encoding(plain):
    plain.query(approval_mode="yolo")
    plain.env["PAGER"] = "cat >paged"
    with plain.repl("--log", rows=3) as screen:
        screen.proc.wait(30)
    assert (plain.project / "paged").read_bytes().isascii()


def test_markdown_keeps_its_marks_as_character_references(plain):
    plain.query(approval_mode="yolo")
    assert "1. &#10003; Ran sh check.sh 0\n2. &#10007; Ran" in plain.run("--log", "-o", "markdown").stdout


def test_a_dumb_terminals_keys_are_read_in_the_locales_encoding(world):
    world.env |= {"PYTHONIOENCODING": "latin-1", "TERM": "dumb"}
    with world.repl() as screen:
        until(lambda: b">" in screen.raw)
        screen.send("café\r".encode("latin-1"))
        screen.see("All done.")
    assert world.requests()[0].messages[-1]["content"] == "café"
