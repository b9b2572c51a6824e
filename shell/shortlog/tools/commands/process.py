"""A command in a process group of its own, with no terminal and no input."""

import asyncio
import os
import signal
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

_GRACE_SECONDS = 1.0


class Pipe:
    """What is written to `theirs` goes to `sink`, for as long as any process holds that end."""

    def __init__(self, sink: Callable[[bytes], None]) -> None:
        self.sink = sink
        self._ours, self.theirs = os.pipe()
        self.is_open = True
        os.set_blocking(self._ours, False)
        asyncio.get_running_loop().add_reader(self._ours, self.read)

    def read(self) -> None:
        """Takes all that is waiting: a pipe holds less than one read takes."""
        if not self.is_open:
            return
        with suppress(BlockingIOError):
            if data := os.read(self._ours, 1 << 20):
                self.sink(data)
            else:
                self.close()

    def close(self) -> None:
        if self.is_open:
            asyncio.get_running_loop().remove_reader(self._ours)
            os.close(self._ours)
            self.is_open = False


class Process:
    """Its output may go on after the shell has exited."""

    def __init__(self, shell: asyncio.subprocess.Process, output: Pipe) -> None:
        self.pid = shell.pid
        self.output = output
        self._shell = shell
        self._gone = False

    @classmethod
    async def start(
        cls, command: Sequence[str], folder: str, environment: Mapping[str, str], sink: Callable[[bytes], None]
    ) -> "Process":
        output = Pipe(sink)
        try:
            shell = await asyncio.create_subprocess_exec(
                *command,
                cwd=folder,
                env=environment,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=output.theirs,
                stderr=output.theirs,
                start_new_session=True,
            )
        except BaseException:
            output.close()
            raise
        finally:
            os.close(output.theirs)
        return cls(shell, output)

    async def wait(self) -> int:
        """The shell's exit status, as a shell would give it, once its output has been read."""
        status = await self._shell.wait()
        self.output.read()
        return status if status >= 0 else 128 - status

    def _signal(self, number: int) -> bool:
        if not self._gone:  # once the group is empty, its number may be given to a stranger
            try:
                os.killpg(self.pid, number)
            except (ProcessLookupError, PermissionError):
                self._gone = True
        return not self._gone

    @property
    def alive(self) -> bool:
        return self._signal(0)

    @property
    def running(self) -> bool:
        """Unlike `alive`, false when all that is left of the group has exited and only waits to be reaped."""
        return self._shell.returncode is None or (self.output.is_open and self.alive)

    async def end(self) -> None:
        try:
            self._signal(signal.SIGTERM)
            with suppress(TimeoutError):
                async with asyncio.timeout(_GRACE_SECONDS):
                    while self.running:
                        await asyncio.sleep(0.01)
        finally:
            self._signal(signal.SIGKILL)
        await self.wait()
        self.output.close()
