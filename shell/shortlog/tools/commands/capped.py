"""One run of a program that may take only so long and print only so much, such as a hook.

It needs no file, so a full disk cannot keep the program from running.
"""

import asyncio
import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from shortlog.tools.commands.process import Pipe, Process, start_group


class CappedRun(NamedTuple):
    returncode: int  # -N if signal N ended it
    stdout: bytes
    stderr: bytes
    flooded: bool  # one of its outputs passed the limit
    timed_out: bool


class _Output:
    """One of the program's outputs. It is cut off once it passes the limit."""

    def __init__(self, most_bytes: int, flooded: asyncio.Event) -> None:
        self.pipe = Pipe(self._take)
        self._data = bytearray()
        self._most_bytes = most_bytes
        self._flooded = flooded

    def _take(self, data: bytes) -> None:
        self._data += data
        if len(self._data) > self._most_bytes:
            self.pipe.close()
            self._flooded.set()

    def collect(self) -> bytes:
        self.pipe.read()
        self.pipe.read()  # finds the end, unless something still holds the pipe
        return bytes(self._data)


async def run_capped(
    command: Sequence[str],
    folder: str,
    environment: Mapping[str, str],
    *,
    stdin: bytes | None = None,
    seconds: float,
    most_bytes: int,
    leave_children: bool,
) -> CappedRun:
    """Runs a program until it exits or passes a limit. Raises OSError if it cannot start.

    With `leave_children`, whatever it has started goes on, provided that it exits by itself.
    """
    flooded = asyncio.Event()
    stdout = _Output(most_bytes, flooded)
    stderr = _Output(most_bytes, flooded)
    their_ends = [stdout.pipe.theirs, stderr.pipe.theirs]
    try:
        their_input = await _input_of(stdin)
        their_ends.append(their_input)
        leader = await start_group(
            command, folder, environment, stdin=their_input, stdout=stdout.pipe.theirs, stderr=stderr.pipe.theirs
        )
    finally:
        for end in their_ends:
            os.close(end)
    group = Process(leader, stdout.pipe)
    try:
        await _wait_for_exit_or_flood(leader, flooded, seconds)
    finally:
        exited = leader.returncode is not None
        if not leave_children:
            await group.end()
        elif not exited:
            await group.kill()
    return CappedRun(
        returncode=await leader.wait(),
        stdout=stdout.collect(),
        stderr=stderr.collect(),
        flooded=flooded.is_set(),
        timed_out=not exited and not flooded.is_set(),
    )


async def _input_of(data: bytes | None) -> int:
    """A file descriptor from which `data` can be read. Nothing waits for the program to read it."""
    if data is None:
        return os.open(os.devnull, os.O_RDONLY)
    theirs, ours = os.pipe()
    try:
        writer, _ = await asyncio.get_running_loop().connect_write_pipe(
            asyncio.Protocol, os.fdopen(ours, "wb", buffering=0)
        )
    except BaseException:
        os.close(theirs)
        raise
    writer.write(data)
    writer.close()  # once all is written
    return theirs


async def _wait_for_exit_or_flood(leader: asyncio.subprocess.Process, flooded: asyncio.Event, seconds: float) -> None:
    waits = [asyncio.create_task(leader.wait()), asyncio.create_task(flooded.wait())]
    try:
        await asyncio.wait(waits, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for wait in waits:
            wait.cancel()
