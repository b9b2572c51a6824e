"""The one way in which hooks and headers helpers are run."""

import asyncio
import os
import signal

import pytest

from shortlog.tools.commands.capped import CappedRun, run_capped
from support.world import processes_in, until


def run(script, folder, seconds=30, leave_children=True, **more):
    work = run_capped(
        ["sh", "-c", script],
        str(folder),
        {"PATH": os.defpath},
        seconds=seconds,
        most_bytes=1000,
        leave_children=leave_children,
        **more,
    )
    return asyncio.run(work)


def test_the_input_arrives_and_the_outputs_stay_apart(tmp_path):
    expected = CappedRun(returncode=3, stdout=b"given", stderr=b"oops\n", flooded=False, timed_out=False)
    assert run("cat; echo oops >&2; exit 3", tmp_path, stdin=b"given") == expected


@pytest.mark.parametrize("leave_children", [True, False])
def test_a_program_that_takes_too_long_is_ended_with_its_children(tmp_path, leave_children):
    assert run("sleep 99 & wait", tmp_path, seconds=0.05, leave_children=leave_children).timed_out
    until(lambda: not processes_in(tmp_path))


def test_a_program_that_floods_is_ended_and_has_not_timed_out(tmp_path):
    ended = run("yes; sleep 99", tmp_path)
    assert ended.flooded
    assert not ended.timed_out


def test_the_children_of_a_program_that_exits_can_be_left(tmp_path):
    child = int(run("sleep 99 >/dev/null 2>&1 & echo $!", tmp_path).stdout)
    left = processes_in(tmp_path)
    os.kill(child, signal.SIGKILL)
    assert left == [child]
