"""Running commands: the model's, in the foreground and in the background, and the user's own `!command`."""

import asyncio
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from shortlog.session.log import Emit, Session
from shortlog.tools.process import Process
from shortlog.tools.sandbox import Sandbox
from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.bash import trace
from shortlog_core.bash.environment import UNATTENDED, with_git_setting
from shortlog_core.bash.output import OutputWindow
from shortlog_core.bash.script import Script
from shortlog_core.errors import ToolError
from shortlog_core.tools.run_shell_command import Ran

_LIVE_LINES = 4


@dataclass
class _Job:
    command: str
    number: int = 0


class Commands:
    def __init__(
        self, logs: str, sandbox: Sandbox | None, environment: Callable[[], dict[str, str]], session: Session
    ) -> None:
        self._logs = logs
        self._sandbox = sandbox
        self.sandboxed = sandbox is not None
        self._environment = environment
        self._session = session
        self._processes: list[Process] = []
        self._files: dict[str, str] = {}
        self._marker = os.urandom(6).hex()
        self._jobs: dict[asyncio.Task[int], _Job] = {}

    def move_to(self, session: Session) -> None:
        """Jobs outlive /clear and /resume, so the next session's log takes them over."""
        self._session = session
        for job in self._jobs.values():
            self._announce(job)

    def _announce(self, job: _Job) -> None:
        job.number = self._session.history.next_job
        self._session.emit(ev.JobStarted(job=job.number, command=job.command))

    def _file(self, text: str) -> str:
        """Outside the folder of logs, which the model may read."""
        if text not in self._files:
            self._files[text] = os.path.join(os.path.dirname(self._logs), f"setup-{len(self._files)}")
            with open(self._files[text], "wb") as file:
                file.write(os.fsencode(text))
        return self._files[text]

    def _variables(self, script: Script, attributes: str) -> dict[str, str]:
        environment, variables = self._environment(), {}
        if trace.is_needed(script):
            variables["BASH_ENV"] = self._file(trace.prelude(script, self._marker, environment.get("BASH_ENV")))
        if attributes:
            variables |= with_git_setting(environment, "core.attributesFile", self._file(attributes))
        return variables

    async def _start(
        self, command: str, folder: str, sink: Callable[[bytes], None], confined: bool, variables: dict[str, str]
    ) -> Process:
        if len(os.fsencode(command)) > limits.COMMAND_CHARS:
            raise ToolError(f"The command is over {limits.COMMAND_CHARS:,} bytes long. Put it in a file and run that.")
        if not os.path.isdir(folder):
            raise ToolError(f"{folder} is not a folder.")
        words = ["bash", "-c", "--", command]
        words = [*self._sandbox.prefix(), *words] if self._sandbox and confined else words
        process = await Process.start(words, folder, self._environment() | UNATTENDED | variables, sink)
        self._processes = [*(each for each in self._processes if each.alive), process]
        return process

    async def foreground(
        self, call_id: str, command: Script | str, folder: str, seconds: float | None, emit: Emit, attributes: str = ""
    ) -> Ran:
        """An interrupt becomes a result, so that the output so far is kept. Plain text is the user's own command."""
        window, loop = OutputWindow(), asyncio.get_running_loop()
        timer: asyncio.TimerHandle | None = None
        records = trace.Trace(self._marker)

        def show() -> None:
            nonlocal timer
            timer = None
            emit(ev.Activity(call_id=call_id, lines=window.last_lines(_LIVE_LINES)))

        def sink(data: bytes) -> None:
            nonlocal timer
            window.feed(records.feed(data))
            timer = timer or loop.call_later(0.1, show)

        if isinstance(command, str):
            process = await self._start(command, folder, sink, False, {})
        else:
            process = await self._start(command.source, folder, sink, True, self._variables(command, attributes))
        try:
            async with asyncio.timeout(seconds):
                exit_code = await process.wait()
        except (TimeoutError, asyncio.CancelledError) as stop:
            await process.end()
            return Ran(window.text().rstrip(), None, seconds if isinstance(stop, TimeoutError) else None)
        finally:
            process.sink = lambda _: None
            if timer:
                timer.cancel()
        return Ran(window.text().rstrip(), exit_code, trace=records)

    async def background(self, command: str, folder: str) -> tuple[int, str]:
        """Returns its process id and its log's path."""
        os.makedirs(self._logs, exist_ok=True)
        path = os.path.join(self._logs, f"{os.urandom(3).hex()}.log")

        def log(data: bytes) -> None:
            with suppress(OSError), open(path, "ab") as file:
                if file.tell() > limits.BACKGROUND_LOG_BYTES:
                    file.truncate(0)
                    file.write(b"[earlier output was dropped]\n")
                file.write(data)

        async def watch() -> int:
            status = await process.wait()
            while process.running:  # `server &` outlives its shell
                await asyncio.sleep(2)
            log(b"\n[ended with exit code %d]\n" % status)
            return status

        def ended(task: asyncio.Task[int]) -> None:
            exit_code = None if task.cancelled() else task.result()
            self._session.emit(ev.JobEnded(job=self._jobs.pop(task).number, exit_code=exit_code))

        log(b"")
        process = await self._start(command, folder, log, True, {})
        watcher = asyncio.create_task(watch())
        watcher.add_done_callback(ended)
        self._jobs[watcher] = _Job(command)
        self._announce(self._jobs[watcher])
        return process.pid, path

    async def aclose(self) -> None:
        watchers = [*self._jobs]
        for watcher in watchers:
            watcher.cancel()
        await asyncio.gather(*(process.end() for process in self._processes), *watchers, return_exceptions=True)
