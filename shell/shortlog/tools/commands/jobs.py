"""Commands that have been started, with their output. A command that runs in the background is called a job."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from shortlog.session.log import Session
from shortlog.tools.commands.outputs import SavedOutput
from shortlog.tools.commands.process import Process
from shortlog_core import events as ev
from shortlog_core.bash.output import OutputWindow
from shortlog_core.bash.script import Script
from shortlog_core.bash.trace import Trace
from shortlog_core.errors import ToolError
from shortlog_core.tools.builtin.command_results import Ran, job_ending

_POLL_SECONDS = 0.2


class StartedCommand:
    """A command that has been started, and what it has printed."""

    process: Process  # assigned after construction, since the process is started with `self.feed` as its sink

    def __init__(self, outputs: str, marker: str) -> None:
        """`outputs` is the folder in which long output is saved.

        bash is set up to print each part's exit status amid the output. `marker` is the tag on those status records.
        """
        self.trace = Trace(marker)
        self.window = OutputWindow()  # the start and end of all the output
        self.began = time.monotonic()
        self.on_output: Callable[[], None] | None = None
        self._unread = OutputWindow()
        self._saved = SavedOutput(outputs)  # the full output

    def feed(self, data: bytes) -> None:
        output = self.trace.feed(data)  # takes the status records out
        self.window.feed(output)
        self._unread.feed(output)
        self._saved.feed(output)
        if self.on_output:
            self.on_output()

    def take_output(self) -> str:
        """What the command has printed since this was last called."""
        unread = self._unread
        self._unread = OutputWindow()
        # If the text has to be cut, the callback saves the full output and says where.
        return unread.text(where=self._saved.save_and_describe).rstrip()


class Job:
    """A command that goes on in the background."""

    watcher: asyncio.Task[None]  # set by `Jobs.adopt`; the task finishes once it has set `ending`

    def __init__(self, command: StartedCommand, script: Script) -> None:
        self.running = command  # its process and output; this stays set after the job has ended
        self.script = script
        self.number = 0  # set by `Jobs`, and set anew when the job moves to another session
        self.ending: ev.JobEnded | None = None  # None while the job runs
        self.stop_requested = False

    @property
    def is_running(self) -> bool:
        return self.ending is None

    @property
    def seconds(self) -> float:
        """The time since the command was started."""
        return time.monotonic() - self.running.began

    async def wait(self, seconds: float) -> None:
        await asyncio.wait([self.watcher], timeout=seconds)

    async def stop(self) -> None:
        self.stop_requested = True
        await self.running.process.end()
        await asyncio.wait([self.watcher])


class Jobs:
    """The jobs of this run of shortlog. Their starts and ends go into the session's log."""

    def __init__(self, session: Session) -> None:
        self.all: list[Job] = []
        self._session = session

    def adopt(self, command: StartedCommand, script: Script, call_id: str) -> int:
        """Makes a job of a running command, and returns its number."""
        job = Job(command, script)
        self.all.append(job)
        job.watcher = asyncio.create_task(self._watch(job))
        self._number_and_log(job, call_id)
        return job.number

    def find(self, number: int) -> Job:
        for job in self.all:
            if job.number == number:
                return job
        is_in_session_log = 0 < number < self._session.history.next_job
        if is_in_session_log:
            raise ToolError(f"Job {number} ended with an earlier run of shortlog, and its output is gone.")
        if not self.all:
            raise ToolError(f"There is no job {number}. None has been started.")
        numbers = ", ".join(str(job.number) for job in self.all)
        raise ToolError(f"There is no job {number}. The jobs are: {numbers}.")

    def move_to(self, session: Session) -> None:
        """Switches to another session, after /clear or /resume. Running jobs continue, and are renumbered there."""
        self._session = session
        self.all = [job for job in self.all if job.is_running]
        for job in self.all:
            self._number_and_log(job, call_id="")

    def _number_and_log(self, job: Job, call_id: str) -> None:
        job.number = self._session.history.next_job
        self._session.emit(ev.JobStarted(job=job.number, command=job.script.source, call_id=call_id))

    async def _watch(self, job: Job) -> None:
        command = job.running
        status = await command.process.wait()
        while command.process.is_running:  # the shell has exited, but what it started with `&` may still run
            await asyncio.sleep(_POLL_SECONDS)
        # `where` gives the note on where the full output is saved. That note is not needed here.
        output = command.window.text(where=lambda: "").rstrip()
        exit_code = None if job.stop_requested else status
        ran = Ran(output, exit_code, trace=command.trace)
        job.ending = job_ending(job.number, job.script, ran)
        self._session.emit(job.ending)

    async def aclose(self) -> None:
        with suppress(OSError):
            await asyncio.gather(*(job.stop() for job in self.all if job.is_running))
