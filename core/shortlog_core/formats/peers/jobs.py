"""Another agent's "jobs": commands that outlive their call. Throughout, `job_id` is that agent's id for one."""

from dataclasses import dataclass, replace

from shortlog_core import events as ev
from shortlog_core.bash.marks import untraced_mark
from shortlog_core.bash.output import head_and_tail
from shortlog_core.bash.script import Script
from shortlog_core.formats.peers.commands import script_in
from shortlog_core.formats.peers.reader import Reader
from shortlog_core.formats.peers.timeline import PeerReply
from shortlog_core.text import printable
from shortlog_core.tools.builtin import job as job_tool

_MOST_PRINTED_CHARS = 30_000  # how much is kept of the end of a job's output
_TAIL_CHARS = 1_000  # how much of that goes into the JobEnded
_NOT_READ = "output not read"


@dataclass
class _PeerJob:
    number: int
    script: Script
    began: float
    printed: str = ""  # the end of its output so far
    latest_poll: str = ""  # the other agent's id for the latest call that asked about the job
    lacks_output: bool = False  # its end was announced without its output, and no call has fetched that since
    ending: ev.JobEnded | None = None


class PeerJobs:
    """Adds jobs to a reader's events, in the form that shortlog's own sessions have."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._jobs: dict[str, _PeerJob] = {}
        self._polls: dict[str, str] = {}  # for each call that asks about a job, the job's id
        self._announced_exits: dict[str, int | None] = {}  # by job id, the exit codes of ends that are put off

    def __contains__(self, job_id: str) -> bool:
        return job_id in self._jobs

    def is_running(self, job_id: str) -> bool:
        return job_id in self._jobs and self._jobs[job_id].ending is None

    def start(self, their_id: str, job_id: str, output: str) -> None:
        """Records the result of a call whose command keeps running."""
        reader = self._reader
        call = reader.pending_call(their_id)
        script = script_in(call) if call else None
        if call is None or script is None:  # not a shell command, so there is nothing to judge at its end
            reader.add_result(their_id, output=output, status="ok")
            return
        number = next(reader.shared.job_numbers)
        self._jobs[job_id] = _PeerJob(number, script, began=reader.time)
        self.add_output(job_id, output)
        reader.add_during(their_id, ev.JobStarted(job=number, command=script.source, call_id=call.id, time=reader.time))
        result = job_tool.started(call.id, number, head_and_tail(output))
        reader.set_result(their_id, replace(result, unwatched=True))

    def add_output(self, job_id: str, text: str) -> None:
        self.set_output(job_id, self._jobs[job_id].printed + text)

    def set_output(self, job_id: str, text: str) -> None:
        """Takes `text` as all that the job has printed."""
        job = self._jobs[job_id]
        if job.ending is None:
            job.printed = text[-_MOST_PRINTED_CHARS:]
            job.lacks_output = False

    def end(self, job_id: str, exit_code: int | None) -> None:
        """Records a job's end, unless that is done already. `exit_code` is None if the job was stopped."""
        job = self._jobs[job_id]
        self._announced_exits.pop(job_id, None)
        if job.ending is None:
            job.ending = replace(_ending_of(job, exit_code), time=self._reader.time)
            job.printed = ""
            self._reader.add_during(job.latest_poll, job.ending)

    def stop(self, job_id: str) -> None:
        """Records that the model stopped a job, which may have ended by itself before that."""
        self.end(job_id, self._announced_exits.get(job_id))

    def announce_end(self, job_id: str, exit_code: int | None) -> None:
        """Takes news that gives a job's exit code but not its output. The end is put off, as a call may fetch that."""
        if self.is_running(job_id) and job_id not in self._announced_exits:
            self._announced_exits[job_id] = exit_code
            self._jobs[job_id].lacks_output = True

    def end_announced(self) -> None:
        """Records the announced ends, but for those of checks whose outcome only their unread output can tell."""
        for job_id, exit_code in list(self._announced_exits.items()):
            if not _needs_output(self._jobs[job_id], exit_code):
                self.end(job_id, exit_code)

    def finish(self) -> None:
        for job_id, exit_code in list(self._announced_exits.items()):
            self.end(job_id, exit_code)

    def make_poll(self, reply: PeerReply, their_id: str, job_id: str, args: ev.Json) -> None:
        """Restates a call that asks about a job as a call of our own `job` tool."""
        job = self._jobs[job_id]
        job.latest_poll = their_id
        self._polls[their_id] = job_id
        self._reader.restate_call(reply, their_id, job_tool.JobTool.name, {"id": job.number, **args})

    def polled_by(self, their_id: str) -> str:
        """The id of the job that this call asks about, or "" if the call is not a poll."""
        return self._polls.get(their_id, "")

    def add_poll_result(self, their_id: str, output: str) -> None:
        call = self._reader.pending_call(their_id)
        if call is None:
            return
        job = self._jobs[self._polls.pop(their_id)]
        seconds = self._reader.time - job.began
        result = job_tool.report(call.id, job.number, head_and_tail(output), job.ending, seconds)
        self._reader.set_result(their_id, result)


def _needs_output(job: _PeerJob, exit_code: int | None) -> bool:
    """Whether the job ran checks, and neither its exit code nor its known output says how they went."""
    if exit_code is None or not job.lacks_output or not job.script.hides_status:
        return False
    mark = untraced_mark(job.script, exit_code, printable(job.printed))
    return bool(mark.checks) and not mark.verdict


def _ending_of(job: _PeerJob, exit_code: int | None) -> ev.JobEnded:
    if exit_code is None:
        return ev.JobEnded(job=job.number, command=job.script.source)
    mark = untraced_mark(job.script, exit_code, printable(job.printed))
    if _needs_output(job, exit_code):
        doubtful = tuple(check._replace(outcome=_NOT_READ, certain=False) for check in mark.checks)
        mark = mark._replace(verdict=_NOT_READ, checks=doubtful)
    return ev.JobEnded(
        job=job.number,
        exit_code=exit_code,
        command=job.script.source,
        failed=mark.failed,
        verdict=mark.verdict,
        tail=job.printed[-_TAIL_CHARS:],
        checks=mark.checks,
    )
