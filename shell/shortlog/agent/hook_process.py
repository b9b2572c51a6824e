"""One run of a hook's program. It needs no file, so a full disk cannot keep a guard from running."""

import asyncio
import os
import signal
from collections.abc import Mapping, Sequence
from contextlib import suppress

from shortlog.tools.commands.process import Pipe
from shortlog_core import limits
from shortlog_core.formats.hook_answers import Ended


class _Printed:
    """One of its outputs, up to the limit."""

    def __init__(self, flooded: asyncio.Event) -> None:
        self.data = bytearray()
        self.pipe = Pipe(self._take)
        self._flooded = flooded

    def _take(self, data: bytes) -> None:
        self.data += data
        if len(self.data) > limits.HOOK_PRINTED_BYTES:
            self.pipe.close()
            self._flooded.set()

    def text(self) -> str:
        self.pipe.read()
        self.pipe.read()  # finds the end, unless something still holds the pipe
        return self.data.decode(errors="replace")


async def run_hook(
    words: Sequence[str], folder: str, environment: Mapping[str, str], given: bytes, seconds: float
) -> Ended:
    """Returns when it exits, whatever it leaves running. Raises OSError if it cannot start."""
    flooded = asyncio.Event()
    stdout = _Printed(flooded)
    stderr = _Printed(flooded)
    stdin, ours = os.pipe()
    try:
        feeder, _ = await asyncio.get_running_loop().connect_write_pipe(asyncio.Protocol, os.fdopen(ours, "wb", 0))
        feeder.write(given)
        feeder.close()  # once all is written
        process = await asyncio.create_subprocess_exec(
            *words,
            cwd=folder,
            env=environment,
            stdin=stdin,
            stdout=stdout.pipe.theirs,
            stderr=stderr.pipe.theirs,
            start_new_session=True,
        )
    finally:
        for end in (stdin, stdout.pipe.theirs, stderr.pipe.theirs):
            os.close(end)
    status = await _wait(process, flooded, seconds)
    printed = stdout.text(), stderr.text()
    return Ended(None if flooded.is_set() else status, *printed, flooded=flooded.is_set())


async def _wait(process: asyncio.subprocess.Process, flooded: asyncio.Event, seconds: float) -> int | None:
    """Its exit status, or None if it had to be ended."""
    waits = [asyncio.create_task(process.wait()), asyncio.create_task(flooded.wait())]
    try:
        await asyncio.wait(waits, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        return process.returncode
    finally:
        for each in waits:
            each.cancel()
        if process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.wait()
