"""A command that has been started, and those that go on in the background."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from shortlog.session.log import Session
from shortlog.tools.commands.outputs import Kept
from shortlog.tools.commands.process import Process
from shortlog_core import events as ev
from shortlog_core.bash.output import OutputWindow
from shortlog_core.bash.script import Script
from shortlog_core.bash.trace import Trace
from shortlog_core.errors import ToolError
from shortlog_core.tools.builtin.run_shell_command import Ran, job_ending


class Running:
    process: Process

    def __init__(self, outputs: str, marker: str) -> None:
        self.trace = Trace(marker)
        self.window = OutputWindow()
        self.began = time.monotonic()
        self.on_output: Callable[[], None] = lambda: None
        self._unread = OutputWindow()
        self._kept = Kept(outputs)

    def feed(self, data: bytes) -> None:
        data = self.trace.feed(data)
        for each in (self.window, self._unread, self._kept):
            each.feed(data)
        self.on_output()

    def take_output(self) -> str:
        """What is new since the last time."""
        window, self._unread = self._unread, OutputWindow()
        return window.text(self._kept.note).rstrip()


class Job:
    def __init__(self, running: Running, script: Script) -> None:
        self.running, self.script = running, script
        self.number = 0
        self.ending: ev.JobEnded | None = None
        self.stopped = False
        self.watcher: asyncio.Task[None]

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.running.began

    async def wait(self, seconds: float) -> None:
        await asyncio.wait([self.watcher], timeout=seconds)

    async def stop(self) -> None:
        self.stopped = True
        await self.running.process.end()
        await asyncio.wait([self.watcher])


class Jobs:
    def __init__(self, session: Session) -> None:
        self.all: list[Job] = []
        self._session = session

    def adopt(self, running: Running, script: Script, call_id: str) -> int:
        self.all.append(job := Job(running, script))
        job.watcher = asyncio.create_task(self._watch(job))
        self._announce(job, call_id)
        return job.number

    def find(self, number: int) -> Job:
        if job := next((job for job in self.all if job.number == number), None):
            return job
        if 0 < number < self._session.history.next_job:
            raise ToolError(f"Job {number} ended with an earlier run of shortlog, and its output is gone.")
        known = ", ".join(str(job.number) for job in self.all)
        raise ToolError(f"There is no job {number}. {f'The jobs are: {known}.' if known else 'None has been started.'}")

    def move_to(self, session: Session) -> None:
        """Jobs outlive /clear and /resume, so the next session's log takes them over."""
        self._session, self.all = session, [job for job in self.all if not job.ending]
        for job in self.all:
            self._announce(job, "")

    def _announce(self, job: Job, call_id: str) -> None:
        job.number = self._session.history.next_job
        self._session.emit(ev.JobStarted(job=job.number, command=job.script.source, call_id=call_id))

    async def _watch(self, job: Job) -> None:
        running = job.running
        status = await running.process.wait()
        while running.process.running:  # `server &` outlives its shell
            await asyncio.sleep(0.2)
        ran = Ran(running.window.text(str).rstrip(), None if job.stopped else status, trace=running.trace)
        job.ending = job_ending(job.number, job.script, ran)
        self._session.emit(job.ending)

    async def aclose(self) -> None:
        with suppress(OSError):
            await asyncio.gather(*(job.stop() for job in self.all if not job.ending))
