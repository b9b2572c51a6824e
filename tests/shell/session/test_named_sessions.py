import json
import shlex

import pytest

from support.world import calls, write


def named(world, name, message="first"):
    """Starts a session of that name, and returns its id."""
    done = world.run("--name", name, "-p", message)
    assert done.returncode == 0, done.stderr
    return world.sessions()[-1].stem


def names(world):
    return {row["id"]: row["name"] for row in json.loads(world.run("--sessions", "-o", "json").stdout)}


def test_a_name_resumes_its_session_and_chooses_it_for_a_verb(world):
    world.file("v1.2")
    named(world, "v1.2")
    world.query("another")
    assert world.run("--log", "--session", "V1.2").stdout.startswith("> first")
    world.query("second", resume="v1.2")
    assert [message["content"] for message in world.requests()[-1].messages[1:]] == ["first", "All done.", "second"]


def test_a_taken_name_is_refused_and_leaves_no_copy(world):
    session = named(world, "auth")
    refused = world.run("-c", "--fork-session", "--name", "Auth", "-p", "go")
    assert refused.returncode == 2
    assert f'{session} is already named "Auth"' in refused.stderr
    assert len(world.sessions()) == 1


def test_a_deleted_session_frees_its_name(world):
    named(world, "auth")
    world.sessions()[0].unlink()
    session = named(world, "auth")
    assert names(world) == {session: "auth"}


def test_a_fork_does_not_take_the_name(world):
    session = named(world, "auth")
    world.run("-r", "auth", "--fork-session", "-p", "go")
    assert names(world) == {session: "auth", world.sessions()[-1].stem: None}


def test_a_name_counts_in_its_repository_and_elsewhere_leads_to_the_id(world):
    world.git("init")
    session = named(world, "auth")
    world.project = world.file("src/a").parent
    assert world.run("--log", "auth").stdout.startswith("> first")
    world.project = world.home
    assert f"give its id: {session}" in world.run("-r", "auth", "-p", "go").stderr


@pytest.mark.parametrize("flags", [["--log"], ["--acp"], ["-r"]])
def test_a_name_is_not_dropped_in_silence(world, flags):
    assert "does not go with" in world.run("--name", "auth", *flags).stderr


def test_a_new_name_is_listed_at_once_and_quoted_for_the_shell(world):
    session = named(world, "old")
    assert "[old] first" in world.run("--sessions").stdout
    with world.repl("-c") as screen:
        screen.idle("All done.")
        screen.say("/rename it's $HOME")
        screen.see("is named")
        assert "[it's $HOME] first" in world.run("--sessions").stdout
        screen.quit()
        command = screen.see("To go on: ").rpartition("To go on: ")[2]
    assert shlex.split(command) == ["shortlog", "--resume", "it's $HOME"]
    assert names(world) == {session: "it's $HOME"}


def test_a_session_that_never_began_leaves_no_name(world):
    with world.repl("--name", "auth") as screen:
        screen.idle("main")
        screen.quit()
    assert list(world.data.glob("sessions/*/*")) == []


def test_a_rewind_takes_the_name_along(world):
    world.script(calls(write("a", "1\n")))
    original = named(world, "auth")
    with world.repl("-r", "auth") as screen:
        screen.idle("All done.")
        screen.say("/rewind 1")
        screen.idle("is a copy of")
    assert names(world) == {original: None, world.sessions()[-1].stem: "auth"}
