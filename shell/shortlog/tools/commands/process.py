"""A program in a process group of its own, and the pipe through which its output is read."""

import asyncio
import os
import signal
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

_GRACE_SECONDS = 1.0  # between SIGTERM and SIGKILL
_POLL_SECONDS = 0.01
_READ_BYTES = 1024 * 1024
_NO_SIGNAL = 0  # signal 0 only checks that the process group exists


async def start_group(
    command: Sequence[str], folder: str, environment: Mapping[str, str], *, stdin: int, stdout: int, stderr: int
) -> asyncio.subprocess.Process:
    """Starts a program as the leader of a new process group, which has no terminal."""
    return await asyncio.create_subprocess_exec(
        *command, cwd=folder, env=environment, stdin=stdin, stdout=stdout, stderr=stderr, start_new_session=True
    )


def shell_status(returncode: int) -> int:
    """An exit status as a shell gives it: 128 + N for a process that signal N ended."""
    return returncode if returncode >= 0 else 128 - returncode


class Pipe:
    """A pipe whose data is passed to `sink` as it arrives, until EOF. `write_fd` is the write end, for a child."""

    def __init__(self, sink: Callable[[bytes], None]) -> None:
        self._sink = sink
        self._read_fd, self.write_fd = os.pipe()
        self.is_open = True
        os.set_blocking(self._read_fd, False)
        asyncio.get_running_loop().add_reader(self._read_fd, self.read)

    def read(self) -> None:
        """Passes all waiting data to the sink. One read is enough, since `_READ_BYTES` covers a pipe's capacity."""
        if not self.is_open:
            return
        with suppress(BlockingIOError):
            data = os.read(self._read_fd, _READ_BYTES)
            if data:
                self._sink(data)
            else:
                self.close()

    def discard_the_rest(self) -> None:
        """Keeps reading, so that a writer neither blocks nor gets SIGPIPE, but passes nothing on."""
        self._sink = lambda _: None

    def close(self) -> None:
        if self.is_open:
            asyncio.get_running_loop().remove_reader(self._read_fd)
            os.close(self._read_fd)
            self.is_open = False


class Process:
    """A process group. Its other members may keep running, and printing, after its leader has exited."""

    def __init__(self, leader: asyncio.subprocess.Process, output: Pipe) -> None:
        self.pid = leader.pid
        self.output = output
        self._leader = leader
        self._gone = False

    @classmethod
    async def start(
        cls, command: Sequence[str], folder: str, environment: Mapping[str, str], sink: Callable[[bytes], None]
    ) -> "Process":
        """Starts a command with no stdin. Its stdout and stderr both go to `sink`."""
        output = Pipe(sink)
        try:
            leader = await start_group(
                command,
                folder,
                environment,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=output.write_fd,
                stderr=output.write_fd,
            )
        except BaseException:
            output.close()
            raise
        finally:
            os.close(output.write_fd)
        return cls(leader, output)

    async def wait(self) -> int:
        """Waits for the leader to exit, and reads any pending output. Returns the exit status, as a shell gives it."""
        returncode = await self._leader.wait()
        self.output.read()
        return shell_status(returncode)

    def _signal(self, number: int) -> bool:
        """Signals the whole group. Returns whether the group still exists."""
        if not self._gone:  # never signal a group that was found empty: an unrelated process may have its id by now
            try:
                os.killpg(self.pid, number)
            except (ProcessLookupError, PermissionError):
                self._gone = True
        return not self._gone

    @property
    def has_members(self) -> bool:
        """Whether the group has any member, even a zombie."""
        return self._signal(_NO_SIGNAL)

    @property
    def is_running(self) -> bool:
        """Whether the leader, or another member of the group that can still print, is running."""
        if self._leader.returncode is None:
            return True
        # `has_members` also counts zombies. A zombie has closed its end of the pipe, so the first test excludes it.
        return self.output.is_open and self.has_members

    async def kill(self) -> None:
        """Ends the group at once."""
        self._signal(signal.SIGKILL)
        await self.wait()

    async def end(self) -> None:
        """Sends the group SIGTERM, and SIGKILL after a grace period."""
        try:
            self._signal(signal.SIGTERM)
            with suppress(TimeoutError):
                async with asyncio.timeout(_GRACE_SECONDS):
                    while self.is_running:
                        await asyncio.sleep(_POLL_SECONDS)
        finally:
            self._signal(signal.SIGKILL)
        await self.wait()
        self.output.close()
