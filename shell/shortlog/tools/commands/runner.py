"""Running commands: the model's, in the foreground and in the background, and the user's own `!command`."""

import asyncio
import os
from collections.abc import Callable

from shortlog.session.log import Emit
from shortlog.tools.commands.jobs import Jobs, Running
from shortlog.tools.commands.process import Process
from shortlog.tools.commands.sandbox import Sandbox
from shortlog.tools.commands.scratch import Scratch
from shortlog_core import events as ev
from shortlog_core.bash import prelude
from shortlog_core.bash.environment import UNATTENDED, with_git_attributes
from shortlog_core.bash.script import Script
from shortlog_core.errors import ToolError
from shortlog_core.tools.builtin.run_shell_command import Ran, check_length

_LIVE_LINES = 4


class Commands:
    def __init__(
        self,
        scratch: Scratch,
        outputs: str,
        sandbox: Sandbox | None,
        environment: Callable[[], dict[str, str]],
        jobs: Jobs,
        emit: Emit,
    ) -> None:
        self.jobs = jobs
        self.sandboxed = sandbox is not None
        self._scratch = scratch
        self._outputs = outputs
        self._sandbox = sandbox
        self._environment = environment
        self._emit = emit
        self._processes: list[Process] = []
        self._marker = os.urandom(6).hex()
        self._movable: set[asyncio.Future[None]] = set()

    def _tracing(self, script: Script, environment: dict[str, str]) -> dict[str, str]:
        """The variables for it. With a full disk a command must still run: it may be what makes room."""
        if not prelude.is_needed(script):
            return {}
        try:
            return {"BASH_ENV": self._scratch.file(prelude.prelude(script, self._marker, environment.get("BASH_ENV")))}
        except OSError as error:
            text = f"{_no_scratch(error)} This command's mark rests on its exit status and output alone."
            self._emit(ev.Notice(text=text, level="warning"))
            return {}

    def _hiding(self, attributes: str, environment: dict[str, str]) -> dict[str, str]:
        """The variables that keep files out of what git prints."""
        try:
            return with_git_attributes(environment, self._scratch.file(attributes)) if attributes else {}
        except OSError as error:
            raise ToolError(f"{_no_scratch(error)} Git could show files of secrets, so nothing ran.") from error

    async def _start(self, command: Script | str, folder: str, attributes: str) -> Running:
        """Plain text is the user's own command."""
        source = command if isinstance(command, str) else command.source
        environment = self._environment() | UNATTENDED
        if isinstance(command, Script):
            environment |= self._hiding(attributes, environment)
            environment |= self._tracing(command, environment)
        check_length(source)
        if not os.path.isdir(folder):
            raise ToolError(f"{folder} is not a folder.")
        words = ["bash", "-c", "--", source]
        words = [*self._sandbox.prefix(), *words] if self._sandbox and isinstance(command, Script) else words
        running = Running(self._outputs, self._marker)
        running.process = await Process.start(words, folder, environment, running.feed)
        self._processes = [*(each for each in self._processes if each.alive), running.process]
        return running

    async def foreground(
        self, call_id: str, command: Script | str, folder: str, seconds: float | None, emit: Emit, attributes: str = ""
    ) -> Ran:
        """An interrupt becomes a result, so that the output so far is kept."""
        running, loop = await self._start(command, folder, attributes), asyncio.get_running_loop()
        timer: asyncio.TimerHandle | None = None

        def show() -> None:
            nonlocal timer
            timer = None
            emit(ev.Activity(call_id=call_id, lines=running.window.last_lines(_LIVE_LINES)))

        def show_soon() -> None:
            nonlocal timer
            timer = timer or loop.call_later(0.1, show)

        running.on_output = show_soon
        if running.window.last_lines(1):  # it printed while it was being started
            show_soon()
        ended, moved = asyncio.create_task(running.process.wait()), loop.create_future()
        self._movable |= {moved} if isinstance(command, Script) else set()
        try:
            async with asyncio.timeout(seconds):
                await asyncio.wait([ended, moved], return_when=asyncio.FIRST_COMPLETED)
        except (TimeoutError, asyncio.CancelledError) as stop:
            await running.process.end()
            return Ran(running.take_output(), None, seconds if isinstance(stop, TimeoutError) else None)
        finally:
            self._movable.discard(moved)
            running.on_output = lambda: None
            if timer:
                timer.cancel()
        if isinstance(command, Script) and not ended.done():
            return Ran(running.take_output(), None, job=self.jobs.adopt(running, command, call_id))
        running.process.output.sink = lambda _: None
        lingers = (
            isinstance(command, Script)
            and any(each.background for each in command.pipelines)
            and running.process.running
        )
        return Ran(running.take_output(), ended.result(), trace=running.trace, lingers=lingers)

    async def background(self, call_id: str, script: Script, folder: str, attributes: str) -> int:
        """Returns the job's number."""
        return self.jobs.adopt(await self._start(script, folder, attributes), script, call_id)

    def move_to_background(self) -> bool:
        """Whether any command was running."""
        movable, self._movable = self._movable, set()
        for moved in movable:
            moved.set_result(None)
        return bool(movable)

    async def aclose(self) -> None:
        await asyncio.gather(self.jobs.aclose(), *(each.end() for each in self._processes), return_exceptions=True)


def _no_scratch(error: OSError) -> str:
    return f"The temporary folder cannot be written: {error.strerror or error}."
