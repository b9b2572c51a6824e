"""The tool `job`, and the messages about jobs, which are commands that run in the background."""

import re
from collections.abc import Sequence
from dataclasses import replace

from shortlog_core import events as ev
from shortlog_core.text import duration, one_line
from shortlog_core.tools import wording
from shortlog_core.tools.spec import Quote, SteeringSpec, Use, parameters
from shortlog_core.tools.wording import Verb

_COMMAND_CHARS = 100  # how much of the command is shown when a job ends
STOPPED = "stopped before its end"  # the verdict on a call whose job was stopped
_IN_THE_BACKGROUND = "in the background"
# The last line of the output that `started` gives. Earlier releases had the second sentence.
_NOTE_FOR_THE_MODEL = re.compile(r"(?m)\n?^.* as job \d+\.(?: You will hear of its end\.)?\]?\Z")
_WOKEN = (
    "[From shortlog: the user has sent no message, and the above is only a job's output. Go on with whatever waited for"
    " it. If nothing did, say how it ended, in a sentence.]"
)
_VERBS = {
    "wait": Verb("wait for", "waiting for", "waited for"),
    "stop": Verb("stop", "stopping", "stopped"),
}


class JobTool(SteeringSpec):
    name = "job"
    title = "Job"
    description = "Get a background command's new output, wait for its end, or stop it."
    parameters = parameters(
        id="integer",
        optional={"action": "output|wait|stop", "timeout": "integer: Milliseconds to wait"},
    )
    aliases = ("write_stdin", "BashOutput")
    argument_aliases = {"job": "id", "job_id": "id", "session_id": "id", "bash_id": "id"}
    value_aliases = {"kill": "stop", "read": "output"}
    verb = Verb("check", "checking", "checked")
    excerpt = "tail"  # the screen shows the last lines of the output
    cuts_own_output = True

    def action(self, use: Use, root: str) -> tuple[Verb, str]:
        return self._verb_of(use), self.subject(use, root)

    def subject(self, use: Use, root: str) -> str:
        return f"job {wording.shown(use.text('id'))}"

    def polled_job(self, use: Use) -> int | None:
        number = use.text("id")
        return int(number) if re.fullmatch(r"[0-9]{1,9}", number) else None

    def evidence(self, use: Use, quote: Quote) -> str:
        """A short account of the call, for the model that writes the label."""
        return f"{self._verb_of(use).past.capitalize()} a background command"

    def _verb_of(self, use: Use) -> Verb:
        return _VERBS.get(use.text("action"), self.verb)


def state(ending: ev.JobEnded | None, seconds: float = 0.0) -> str:
    """A job's status in a few words. `ending` is None while the job runs; `seconds` is its running time so far."""
    if ending is None:
        return f"running for {duration(seconds)}"
    if ending.exit_code is None:
        return "stopped"
    if not ending.failed:
        how = f"ended with exit code {ending.exit_code}"
    elif ending.exit_code:
        how = f"failed with exit code {ending.exit_code}"
    else:  # the exit code is 0 although a part failed, as in `pytest | tail`
        how = "failed"
    if ending.verdict:
        return f"{how}: {ending.verdict}"
    return how


def started(call_id: str, job: int, output: str = "", *, by_user: bool = False) -> ev.ToolResult:
    """The result of a shell call whose command keeps running in the background, as a job."""
    how = "The user moved it to the background" if by_user else "Started"
    text = f"{how} as job {job}."
    if output:
        text = f"{output}\n[{text}]"
    return ev.ToolResult(call_id=call_id, status="ok", output=text, verdict=f"{_IN_THE_BACKGROUND} as job {job}")


def printed_at_start(result: ev.ToolResult) -> str:
    """What a command had printed when it went into the background: its result's output, without our note."""
    return _NOTE_FOR_THE_MODEL.sub("", result.output)


def goes_on(result: ev.ToolResult) -> bool:
    """Whether this is the result of a call whose command had not ended."""
    return result.status == "ok" and result.exit_code is None and result.verdict.startswith(_IN_THE_BACKGROUND)


def going_on(result: ev.ToolResult) -> ev.ToolResult:
    """The result of a call that started a job, as the log shows it until the job ends."""
    return replace(result, output=printed_at_start(result), exit_code=None, verdict=_IN_THE_BACKGROUND)


def concluded(result: ev.ToolResult, ending: ev.JobEnded) -> ev.ToolResult:
    """The result that the call which started a job would have had, if it had waited for the job's end."""
    output = f"{printed_at_start(result)}\n{ending.tail}".strip("\n")
    if ending.exit_code is None and not ending.failed:
        return replace(result, status="interrupted", output=output, verdict=STOPPED)
    return replace(
        result,
        status="failed" if ending.failed else "ok",
        output=output,
        exit_code=ending.exit_code,
        verdict=ending.verdict,
    )


def report(call_id: str, job: int, output: str, ending: ev.JobEnded | None, seconds: float) -> ev.ToolResult:
    """The result of a call of `job`: the job's new output and its status."""
    job_state = state(ending, seconds)
    verdict = job_state
    if ending and ending.verdict:  # the user needs no exit code beside "1 failed"
        verdict = f"{'failed' if ending.failed else 'ended'}: {ending.verdict}"
    output = output or "(no new output)"
    failed = ending is not None and ending.failed
    return ev.ToolResult(
        call_id=call_id,
        status="failed" if failed else "ok",
        output=f"{output}\n[Job {job}: {job_state}]",
        verdict=verdict,
        ended_jobs=(job,) if ending else (),
    )


def news(endings: Sequence[ev.JobEnded]) -> ev.Told:
    """The message that tells the model about the jobs that have ended and have not been reported yet."""
    reports = []
    for ending in endings:
        heading = f"[Job {ending.job}, `{one_line(ending.command)}`: {state(ending)}]"
        reports.append(f"{heading}\n{ending.tail}".strip())
    job_numbers = tuple(ending.job for ending in endings)
    # `aside` puts this message before the user's message, if that is still unanswered.
    return ev.Told(text="\n".join(reports), aside=True, ended_jobs=job_numbers)


def waking_news(endings: Sequence[ev.JobEnded]) -> ev.Told:
    """The same, as the first message of a turn that the user did not begin."""
    told = news(endings)
    return replace(told, text=f"{told.text}\n{_WOKEN}", aside=False)


def why_woken(woken: ev.Woken) -> str:
    """What the user is shown in the place of a message, at the start of such a turn."""
    numbers = ", ".join(map(str, woken.jobs))
    if len(woken.jobs) > 1:
        return f"Going on after jobs {numbers}"
    return f"Going on after job {numbers}"


def notice(ending: ev.JobEnded) -> ev.Notice:
    """What the user is shown when a job ends."""
    if ending.failed:
        how = "failed"
    elif ending.exit_code is None:
        how = "was stopped"
    else:
        how = "ended"
    facts = [one_line(ending.command, _COMMAND_CHARS)]
    if ending.exit_code and not wording.tells_of_failure(ending.verdict):
        facts.append(f"exit {ending.exit_code}")
    facts.append(ending.verdict)
    summary = " · ".join(fact for fact in facts if fact)
    return ev.Notice(text=f"Job {ending.job} {how}: {summary}", level="error" if ending.failed else "info")
