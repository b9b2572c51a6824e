"""A command in a process group of its own, with no terminal and no input."""

import asyncio
import os
import signal
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

_GRACE_SECONDS = 1.0


class Process:
    """Its output goes to `sink` for as long as anything holds the pipe, which may be after the shell has exited."""

    def __init__(self, shell: asyncio.subprocess.Process, pipe: int, sink: Callable[[bytes], None]) -> None:
        self.pid = shell.pid
        self.sink = sink
        self._shell = shell
        self._pipe: int | None = pipe
        self._gone = False
        os.set_blocking(pipe, False)
        asyncio.get_running_loop().add_reader(pipe, self._read)

    @classmethod
    async def start(
        cls, command: Sequence[str], folder: str, environment: Mapping[str, str], sink: Callable[[bytes], None]
    ) -> "Process":
        ours, theirs = os.pipe()
        try:
            shell = await asyncio.create_subprocess_exec(
                *command,
                cwd=folder,
                env=environment,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=theirs,
                stderr=theirs,
                start_new_session=True,
            )
        except BaseException:
            os.close(ours)
            raise
        finally:
            os.close(theirs)
        return cls(shell, ours, sink)

    def _read(self) -> bool:
        try:
            data = b"" if self._pipe is None else os.read(self._pipe, 1 << 20)
        except BlockingIOError:
            return False
        self.sink(data) if data else self._close_pipe()
        return bool(data)

    def _close_pipe(self) -> None:
        if self._pipe is not None:
            asyncio.get_running_loop().remove_reader(self._pipe)
            os.close(self._pipe)
            self._pipe = None

    async def wait(self) -> int:
        """The shell's exit status, as a shell would give it, once its output has been read."""
        status = await self._shell.wait()
        self._read()  # a pipe holds less than one read takes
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
        return self._shell.returncode is None or (self._pipe is not None and self.alive)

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
        self._close_pipe()
