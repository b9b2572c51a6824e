"""Running a program, such as a hook, with limits on its time and on the size of its output.

No temporary file is used, so a full disk cannot keep the program from running.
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
    flooded: bool  # stdout or stderr exceeded the size limit
    timed_out: bool


class _Output:
    """The program's stdout or stderr. The pipe is closed once the output exceeds the limit."""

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
        self.pipe.read()  # takes whatever is still in the pipe
        self.pipe.read()  # a second read sees EOF and closes the pipe, unless a child still has it open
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
    """Runs a program until it exits or exceeds a limit. Raises OSError if it cannot start.

    The program's whole process group is then ended, with one exception: if `leave_children` is set and the program
    exited by itself, the processes that it started keep running.
    """
    flooded = asyncio.Event()
    stdout = _Output(most_bytes, flooded)
    stderr = _Output(most_bytes, flooded)
    child_fds = [stdout.pipe.write_fd, stderr.pipe.write_fd]  # we close our copies once the child has inherited them
    try:
        stdin_fd = await _stdin_fd(stdin)
        child_fds.append(stdin_fd)
        leader = await start_group(
            command, folder, environment, stdin=stdin_fd, stdout=stdout.pipe.write_fd, stderr=stderr.pipe.write_fd
        )
    finally:
        for fd in child_fds:
            os.close(fd)
    group = Process(leader, stdout.pipe)
    try:
        await _wait_for_exit_or_flood(leader, flooded, seconds)
    finally:
        exited = leader.returncode is not None
        if not leave_children:
            await group.end()  # SIGTERM, then SIGKILL
        elif not exited:
            await group.kill()  # SIGKILL at once
    return CappedRun(
        returncode=await leader.wait(),
        stdout=stdout.collect(),
        stderr=stderr.collect(),
        flooded=flooded.is_set(),
        timed_out=not exited and not flooded.is_set(),
    )


async def _stdin_fd(data: bytes | None) -> int:
    """A file descriptor from which `data` can be read. Nothing waits for the program to read it."""
    if data is None:
        return os.open(os.devnull, os.O_RDONLY)
    read_fd, write_fd = os.pipe()
    try:
        writer, _ = await asyncio.get_running_loop().connect_write_pipe(
            asyncio.Protocol, os.fdopen(write_fd, "wb", buffering=0)
        )
    except BaseException:
        os.close(read_fd)
        raise
    writer.write(data)
    writer.close()  # the pipe closes only after the buffered data has been written
    return read_fd


async def _wait_for_exit_or_flood(leader: asyncio.subprocess.Process, flooded: asyncio.Event, seconds: float) -> None:
    waits = [asyncio.create_task(leader.wait()), asyncio.create_task(flooded.wait())]
    try:
        await asyncio.wait(waits, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for wait in waits:
            wait.cancel()
