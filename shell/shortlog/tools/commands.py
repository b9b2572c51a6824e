"""`run_shell_command`, in the foreground and in the background, and the user's own `!command`."""

import asyncio
import os
from collections.abc import Callable
from contextlib import suppress

from shortlog.session.checkpoints import Checkpoints
from shortlog.session.log import Emit
from shortlog.tools.process import Process
from shortlog.tools.sandbox import Sandbox
from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.bash.outcomes import judge_command
from shortlog_core.bash.output import OutputWindow
from shortlog_core.bash.safe import cannot_change_files
from shortlog_core.tools.registry import ToolError

_UNATTENDED = {
    **dict.fromkeys(("PAGER", "GIT_PAGER", "MANPAGER"), "cat"),
    **dict.fromkeys(("EDITOR", "VISUAL", "GIT_EDITOR", "GIT_SEQUENCE_EDITOR"), "false"),
    "GIT_TERMINAL_PROMPT": "0",
    "TERM": "dumb",
    "PYTHONUNBUFFERED": "1",  # so that output shows live, and survives a timeout
    "CDPATH": "",  # `cd` must go where the permission check thinks it goes
}
_LIVE_LINES = 4


class Commands:
    def __init__(
        self, logs: str, checkpoints: Checkpoints, sandbox: Sandbox | None, environment: Callable[[], dict[str, str]]
    ) -> None:
        self.logs = logs
        self.on_exit: Callable[[], None] = lambda: None  # of a background command
        self._checkpoints = checkpoints
        self._sandbox = sandbox
        self._environment = environment
        self._processes: list[Process] = []
        self._watchers: set[asyncio.Task[None]] = set()

    @property
    def in_background(self) -> int:
        return len(self._watchers)

    async def _start(self, command: str, folder: str, sink: Callable[[bytes], None], confined: bool) -> Process:
        if len(os.fsencode(command)) > limits.COMMAND_CHARS:
            raise ToolError(f"The command is over {limits.COMMAND_CHARS:,} bytes long. Put it in a file and run that.")
        if not os.path.isdir(folder):
            raise ToolError(f"{folder} is not a folder.")
        words = ["bash", "-c", "--", command]
        words = [*self._sandbox.prefix(), *words] if self._sandbox and confined else words
        process = await Process.start(words, folder, self._environment() | _UNATTENDED, sink)
        self._processes = [*(each for each in self._processes if each.alive), process]
        return process

    async def call(self, call_id: str, folder: str, args: ev.Json, emit: Emit) -> ev.ToolResult:
        command = args["command"]
        if args.get("is_background"):
            return await self._background(call_id, command, folder)
        seconds = min((args.get("timeout") or limits.COMMAND_SECONDS * 1000) / 1000, limits.COMMAND_MAX_SECONDS)
        changes: list[ev.FileChange] = []
        needed = not cannot_change_files(command)
        if needed and not self._checkpoints.begun:  # in a large project, the first takes seconds
            emit(ev.Activity("", call_id, ("(recording the project's files for /undo)",)))
        async with self._checkpoints.watching(changes, needed):
            emit(ev.Activity("", call_id))
            result = await self.foreground(call_id, command, folder, seconds, emit)
        if result.exit_code:
            result = result._replace(output=f"{result.output}\n[exit code {result.exit_code}]".lstrip("\n"))
        return result._replace(changes=tuple(changes))

    async def foreground(
        self, call_id: str, command: str, folder: str, seconds: float | None, emit: Emit, confined: bool = True
    ) -> ev.ToolResult:
        """An interrupt becomes a result, so that the output so far is kept."""
        window, loop = OutputWindow(), asyncio.get_running_loop()
        timer: asyncio.TimerHandle | None = None

        def show() -> None:
            nonlocal timer
            timer = None
            emit(ev.Activity("", call_id, window.last_lines(_LIVE_LINES)))

        def sink(data: bytes) -> None:
            nonlocal timer
            window.feed(data)
            timer = timer or loop.call_later(0.1, show)

        process = await self._start(command, folder, sink, confined)
        try:
            async with asyncio.timeout(seconds):
                exit_code = await process.wait()
        except (TimeoutError, asyncio.CancelledError) as stop:
            await process.end()
            late = isinstance(stop, TimeoutError)
            verdict = f"timed out after {seconds:g} s" if late else "interrupted"
            output = f"{window.text().rstrip()}\n[{verdict}; the command was ended]".lstrip("\n")
            return ev.ToolResult(call_id, "failed" if late else "interrupted", output, verdict=verdict)
        finally:
            process.sink = lambda _: None
            if timer:
                timer.cancel()
        output = window.text().rstrip()
        failed, verdict = judge_command(command, exit_code, output)
        return ev.ToolResult(call_id, "failed" if failed else "ok", output, exit_code, verdict)

    async def _background(self, call_id: str, command: str, folder: str) -> ev.ToolResult:
        os.makedirs(self.logs, exist_ok=True)
        path = os.path.join(self.logs, f"{os.urandom(3).hex()}.log")

        def log(data: bytes) -> None:
            with suppress(OSError), open(path, "ab") as file:
                if file.tell() > limits.BACKGROUND_LOG_BYTES:
                    file.truncate(0)
                    file.write(b"[earlier output was dropped]\n")
                file.write(data)

        async def watch() -> None:
            status = await process.wait()
            while process.running:  # `server &` outlives its shell
                await asyncio.sleep(2)
            log(b"\n[ended with exit code %d]\n" % status)

        def ended(task: asyncio.Task[None]) -> None:
            self._watchers.discard(task)
            self.on_exit()

        log(b"")
        process = await self._start(command, folder, log, confined=True)
        self._watchers.add(watcher := asyncio.create_task(watch()))
        watcher.add_done_callback(ended)
        said = f"Started with process id {process.pid}. Its output goes to {path}\nTo stop it: kill -- -{process.pid}"
        return ev.ToolResult(call_id, "ok", said, verdict=f"in the background, pid {process.pid}")

    async def aclose(self) -> None:
        for watcher in self._watchers:
            watcher.cancel()
        await asyncio.gather(*(process.end() for process in self._processes))
