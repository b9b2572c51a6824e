"""Calls that are odd or too large get one line, or the one thing that they can mean."""

import pytest

from shortlog_core.bash import syntax
from support.world import calls, grep, read, shell

PATCH = "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: a\n+x\n*** End Patch\nEOF"


def test_an_overlong_command_is_refused_without_being_parsed(world, monkeypatch):
    monkeypatch.setattr(syntax, "_parser", None)
    [told] = world.use(shell("echo a; " * 250_000), mode="default")
    assert told == "The command is over 100,000 bytes long. Put it in a file and run that."


@pytest.mark.parametrize("command", [PATCH, f"cd . && {PATCH}"])
def test_a_patch_run_as_a_command_is_sent_to_the_tools_on_offer(world, command):
    [told] = world.use(shell(command), mode="default")
    assert (
        told == "apply_patch is not a program here, so nothing ran. Make the change with the tool edit or write_file."
    )


def test_an_unknown_tool_gets_a_list_of_those_on_offer(world):
    [told] = world.use(("browse", {}))
    offered = [tool["function"]["name"] for tool in world.requests()[0].body["tools"]]
    assert told == f"There is no tool named 'browse'. Use: {', '.join(offered)}."


@pytest.mark.parametrize(
    ("stored", "typed"),
    [
        ("résumé\u2019s.txt", "résumé's.txt"),
        ("Bob\u2019s/notes", "Bob's/notes"),
        ("it's.txt", "it\u2019s.txt"),
        ("\u201cquoted\u201d.md", '"quoted".md'),
        ("Shot 9.41\u202fAM.txt", "Shot 9.41 AM.txt"),
    ],
)
def test_a_name_that_only_looks_like_the_one_on_disk(world, stored, typed):
    world.file(stored, "found\n")
    assert "found" in world.use(read(typed))[0]


def test_a_name_that_looks_like_a_denied_one_is_denied(world):
    world.file("Bob\u2019s.txt", "found\n")
    world.set(permissions={"deny": ["Read(Bob\u2019s.txt)"]})
    assert world.use(read("Bob's.txt"))[0].startswith("Refused")


@pytest.mark.parametrize("offset", [1, 131_072, 299_999])
def test_a_line_far_into_a_file(world, offset):
    world.file("long", "".join(f"{number:07}\n" for number in range(300_000)))
    [told] = world.use(read("long", offset=offset, limit=1))
    assert told.splitlines()[0].endswith(f"{offset:07}")


def test_a_subagent_in_plan_mode_is_told_to_report(world):
    world.script(calls(("agent", {"description": "d", "prompt": "look"})), "Found.", "Done.")
    world.query(approval_mode="plan")
    main, subagent, _ = (str(request.body["messages"]) for request in world.requests())
    assert "by the tool for that" in main
    assert "by the tool for that" not in subagent
    assert "answer with your findings" in subagent


def test_a_ripgrep_that_is_too_old_is_not_used(world):
    ripgrep = world.project.parent / "bin/rg"
    ripgrep.write_text("#!/bin/sh\necho \"error: Found argument '--no-require-git'\" >&2; exit 2\n")
    ripgrep.chmod(0o755)
    world.file("a.py", "needle\n")
    assert world.use(grep("needle"), ("glob", {"pattern": "*.py"})) == ["a.py:1:needle", "a.py"]
