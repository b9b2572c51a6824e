"""`job`, and what is said of a command that runs in the background."""

from collections.abc import Sequence

from shortlog_core import events as ev
from shortlog_core.text import duration, one_line
from shortlog_core.tools import wording
from shortlog_core.tools.spec import Quote, SteeringSpec, Use, parameters
from shortlog_core.tools.wording import Verb

_VERBS = {
    "wait": Verb("wait for", "waiting for", "waited for", "{} jobs"),
    "stop": Verb("stop", "stopping", "stopped", "{} jobs"),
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
    argument_aliases = dict.fromkeys(("job", "job_id", "session_id", "bash_id"), "id")
    value_aliases = {"kill": "stop", "read": "output"}
    verb = Verb("check", "checking", "checked", "{} jobs")
    excerpt = "tail"
    cuts_own_output = True

    def action(self, use: Use, root: str) -> tuple[Verb, str]:
        return _VERBS.get(use.text("action"), self.verb), self.subject(use, root)

    def subject(self, use: Use, root: str) -> str:
        return f"job {wording.shown(use.text('id'))}"

    def evidence(self, use: Use, quote: Quote, worked: bool) -> str:
        return f"{self.action(use, '')[0].past.capitalize()} a background command"


def state(ending: ev.JobEnded | None, seconds: float = 0.0) -> str:
    if ending is None:
        return f"running for {duration(seconds)}"
    if ending.exit_code is None:
        return "stopped"
    hidden = ending.failed and not ending.exit_code
    how = "failed" if hidden else f"{'failed' if ending.failed else 'ended'} with exit code {ending.exit_code}"
    return f"{how}: {ending.verdict}" if ending.verdict else how


def started(call_id: str, job: int, output: str = "", by_user: bool = False) -> ev.ToolResult:
    said = f"{'The user moved it to the background' if by_user else 'Started'} as job {job}. You will hear of its end."
    output = f"{output}\n[{said}]" if output else said
    return ev.ToolResult(call_id=call_id, status="ok", output=output, verdict=f"in the background as job {job}")


def report(call_id: str, job: int, output: str, ending: ev.JobEnded | None, seconds: float) -> ev.ToolResult:
    return ev.ToolResult(
        call_id=call_id,
        status="failed" if ending and ending.failed else "ok",
        output=f"{output or '(no new output)'}\n[Job {job}: {state(ending, seconds)}]",
        verdict=state(ending, seconds),
        ended_jobs=(job,) if ending else (),
    )


def news(endings: Sequence[ev.JobEnded]) -> ev.Told:
    said = (f"[Job {each.job}, `{one_line(each.command)}`: {state(each)}]\n{each.tail}".strip() for each in endings)
    return ev.Told(text="\n".join(said), aside=True, ended_jobs=tuple(each.job for each in endings))


def notice(ending: ev.JobEnded) -> ev.Notice:
    status = f"exit {ending.exit_code}" if ending.exit_code else ""
    how = "failed" if ending.failed else "was stopped" if ending.exit_code is None else "ended"
    facts = " · ".join(filter(None, (one_line(ending.command, 100), status, ending.verdict)))
    return ev.Notice(text=f"Job {ending.job} {how}: {facts}", level="error" if ending.failed else "info")
