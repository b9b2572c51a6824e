"""A command does what it would do in plain bash, whatever has become of the temporary folder."""

import shutil
import subprocess
from pathlib import Path

import pytest

from support.world import BASH, calls, shell

LIBRARY = """
helper() { echo helped; }
cleans() { trap 'echo cleaned' RETURN; helper; echo used; }
strict() { set -eu; echo "$absent"; }
"""


@pytest.mark.parametrize(
    "command",
    [
        "helper() { echo helped; }; f() { trap 'echo cleaned' RETURN; helper; echo used; }; f",
        ". ./library; (cleans)",
        "(exit 3) | cat; exit ${PIPESTATUS[0]}",
        'false | true; echo "${PIPESTATUS[@]}"',
        "set -eu; echo $absent; echo done",
        ". ./library; strict; echo done",
        "set -euo pipefail; echo a | cat; echo $absent | cat",
        "true; exec absent",
        "echo a; trap",
        "printf $'a\\036b'; echo",
    ],
)
def test_output_and_status_are_those_of_plain_bash(world, command):
    world.file("library", LIBRARY)
    plain = subprocess.run(
        ["bash", "-c", command], executable=BASH, cwd=world.project, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    [told] = world.use(shell(command))
    [result] = world.events("tool_result")
    assert result["exit_code"] == plain.returncode
    printed = [line for line in told.splitlines() if not line.startswith("[")]
    assert printed == plain.stdout.decode().replace("\x1e", "").splitlines()


def test_the_users_own_exit_trap_still_fires(world):
    world.env["BASH_ENV"] = str(world.file("start.sh", "trap 'echo left' EXIT\n"))
    assert world.use(shell("true; echo a")) == ["a\nleft"]


def after_a_mishap(world, mishap, *commands):
    """Runs the commands, the mishap, and the commands again. Returns the later results."""

    def again(request):
        [folder] = Path(world.env["TMPDIR"]).glob("shortlog-*")
        mishap(folder)
        return batch

    batch = calls(*map(shell, commands))
    answers = iter([lambda request: batch, again, world.main])
    world.main = lambda request: next(answers)(request)
    world.run("-p", "go", "--allowed-tools", "Bash(false)")  # this process keeps to its own temporary folder
    return world.events("tool_result")[len(commands) :]


def emptied(folder):
    for file in folder.glob("setup-*"):
        file.write_bytes(b"")


def taken(folder):
    shutil.rmtree(folder)
    folder.write_text("not a folder")


@pytest.fixture
def changed_secret(world):
    world.file(".env", "KEY=old\n")
    world.git("init", "-q")
    world.git("add", ".env")
    world.file(".env", "KEY=hunter2\n")
    return world


@pytest.mark.parametrize("mishap", [shutil.rmtree, emptied])
def test_helper_files_are_made_again(changed_secret, mishap):
    diff, pipe, subshell = after_a_mishap(changed_secret, mishap, "git diff", "false | cat", "(echo a); echo b")
    assert "Binary files a/.env and b/.env differ" in diff["output"]
    assert pipe["status"] == "failed"
    assert subshell["output"] == "a\nb"


def test_git_does_not_run_without_its_guard(changed_secret):
    [diff] = after_a_mishap(changed_secret, taken, "git diff")
    assert diff["status"] == "failed"
    assert diff["output"].startswith("The temporary folder cannot be written")


def test_a_command_that_cannot_be_traced_runs_and_says_so(world):
    [result] = after_a_mishap(world, taken, "echo a; echo b")
    assert result["output"] == "a\nb"
    assert "mark rests on its exit status" in world.events("notice")[0]["text"]
