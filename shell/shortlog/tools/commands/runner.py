"""Running commands: the model's, in the foreground and in the background, and the user's own `!command`."""

import asyncio
import os
from collections.abc import Callable

from shortlog.session.log import Emit
from shortlog.tools.commands.jobs import Jobs, StartedCommand
from shortlog.tools.commands.process import Process
from shortlog.tools.commands.sandbox import Sandbox
from shortlog.tools.commands.scratch import Scratch
from shortlog_core import events as ev
from shortlog_core.bash import prelude
from shortlog_core.bash.environment import UNATTENDED, with_git_attributes
from shortlog_core.bash.script import Script
from shortlog_core.errors import ToolError
from shortlog_core.tools.builtin.command_results import Ran
from shortlog_core.tools.builtin.run_shell_command import check_length

_LIVE_LINES = 4
_LIVE_SECONDS = 0.1


class _LiveOutput:
    """Shows a running command's last lines as they come, but no more often than every `_LIVE_SECONDS`."""

    def __init__(self, started: StartedCommand, call_id: str, emit: Emit) -> None:
        self._started = started
        self._call_id = call_id
        self._emit = emit
        self._timer: asyncio.TimerHandle | None = None

    def __enter__(self) -> None:
        self._started.on_output = self._show_soon
        if any(self._started.window.last_lines(_LIVE_LINES)):  # it printed while it was being started
            self._show_soon()

    def __exit__(self, *_: object) -> None:
        self._started.on_output = None
        if self._timer:
            self._timer.cancel()

    def _show_soon(self) -> None:
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(_LIVE_SECONDS, self._show)

    def _show(self) -> None:
        self._timer = None
        self._emit(ev.Activity(call_id=self._call_id, lines=self._started.window.last_lines(_LIVE_LINES)))


class Commands:
    """Starts commands, and ends any that are still running when it is closed.

    A command's type says whose it is: a `Script` is the model's, and a `str` is the user's own `!command`. Only the
    model's commands are sandboxed, can move to the background, and are traced (bash reports each part's exit status).

    In the methods, `attributes` is the text of a gitattributes file that keeps files of secrets out of git's output.
    """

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
        self._marker = os.urandom(6).hex()  # tags the trace's records, to tell them from the command's own output
        # Each command that the model runs in the foreground has a future here. Resolving it makes the command a job.
        self._move_requests: set[asyncio.Future[None]] = set()

    async def foreground(
        self, call_id: str, command: Script | str, folder: str, seconds: float | None, emit: Emit, attributes: str = ""
    ) -> Ran:
        """Runs a command and waits for it. An interrupt becomes a result, so that the output so far is kept."""
        started = await self._start(command, folder, attributes)
        ended = asyncio.create_task(started.process.wait())
        with _LiveOutput(started, call_id, emit):
            try:
                async with asyncio.timeout(seconds):
                    await self._wait_unless_moved(ended, may_move=isinstance(command, Script))
            except TimeoutError:
                await started.process.end()
                return Ran(started.take_output(), exit_code=None, timed_out_after=seconds)
            except asyncio.CancelledError:
                await started.process.end()
                return Ran(started.take_output(), exit_code=None)
        if isinstance(command, Script) and not ended.done():  # the user has moved it to the background
            job = self.jobs.adopt(started, command, call_id)
            return Ran(started.take_output(), exit_code=None, job=job)
        started.process.output.discard_the_rest()  # a process that was started with `&` may keep printing
        lingers = _starts_in_background(command) and started.process.is_running
        return Ran(started.take_output(), ended.result(), trace=started.trace, lingers=lingers)

    async def _wait_unless_moved(self, ended: asyncio.Task[int], may_move: bool) -> None:
        """Waits until the command has ended or, with `may_move`, until `move_to_background` is called."""
        moved = asyncio.get_running_loop().create_future()
        if may_move:
            self._move_requests.add(moved)
        try:
            await asyncio.wait([ended, moved], return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._move_requests.discard(moved)

    async def background(self, call_id: str, script: Script, folder: str, attributes: str) -> int:
        """Starts a job, and returns its number."""
        started = await self._start(script, folder, attributes)
        return self.jobs.adopt(started, script, call_id)

    def move_to_background(self) -> bool:
        """Moves the model's foreground commands to the background, as jobs. Returns whether there were any."""
        if not self._move_requests:
            return False
        for moved in self._move_requests:
            moved.set_result(None)
        self._move_requests.clear()
        return True

    async def aclose(self) -> None:
        endings = [process.end() for process in self._processes]
        await asyncio.gather(self.jobs.aclose(), *endings, return_exceptions=True)

    async def _start(self, command: Script | str, folder: str, attributes: str) -> StartedCommand:
        environment = self._environment() | UNATTENDED  # such as PAGER=cat, since nobody can type
        if isinstance(command, Script):
            source = command.source
            environment |= self._git_attribute_variables(attributes, environment)
            environment |= self._tracing_variables(command, environment)
        else:
            source = command
        check_length(source)
        if not os.path.isdir(folder):
            raise ToolError(f"{folder} is not a folder.")
        argv = ["bash", "-c", "--", source]
        if self._sandbox and isinstance(command, Script):
            argv = self._sandbox.prefix() + argv
        started = StartedCommand(self._outputs, self._marker)
        started.process = await Process.start(argv, folder, environment, started.feed)
        self._processes = [process for process in self._processes if process.has_members]
        self._processes.append(started.process)
        return started

    def _git_attribute_variables(self, attributes: str, environment: dict[str, str]) -> dict[str, str]:
        """The environment variables that make git use `attributes`."""
        if not attributes:
            return {}
        try:
            return with_git_attributes(environment, self._scratch.file(attributes))
        except OSError as error:
            raise ToolError(f"{_scratch_problem(error)} Git could show files of secrets, so nothing ran.") from error

    def _tracing_variables(self, script: Script, environment: dict[str, str]) -> dict[str, str]:
        """The environment variables that make bash report the exit status of each part of the script."""
        if not prelude.is_needed(script):
            return {}
        # bash runs the file that BASH_ENV names before the command. The setup in that file turns tracing on.
        setup = prelude.prelude(script, self._marker, environment.get("BASH_ENV"))
        try:
            return {"BASH_ENV": self._scratch.file(setup)}
        except OSError as error:  # run untraced: on a full disk, this may be the command that frees space
            text = f"{_scratch_problem(error)} This command's mark rests on its exit status and output alone."
            self._emit(ev.Notice(text=text, level="warning"))
            return {}


def _starts_in_background(command: Script | str) -> bool:
    """Whether the model's command starts something with `&`."""
    return isinstance(command, Script) and any(pipeline.background for pipeline in command.pipelines)


def _scratch_problem(error: OSError) -> str:
    return f"The temporary folder cannot be written: {error.strerror or error}."
