"""Short ways to write the core's values."""

import itertools
import json

from shortlog_core import events as ev
from shortlog_core.bash.outcomes import judge_command
from shortlog_core.bash.syntax import parse
from shortlog_core.file_version import Version
from shortlog_core.session.batch import Batch, Step
from shortlog_core.tools.calls.registry import use_of

_ids = itertools.count()


def step(call, output="", status="ok", **result):
    name, args = call
    call_id = f"c{next(_ids)}"
    return Step(
        ev.ToolCall(id=call_id, name=name, arguments=json.dumps(args)),
        ev.ToolResult(call_id=call_id, status=status, output=output, **result),
    )


def use(call):
    return use_of(step(call).call)


def ran(command, output="", exit_code=0):
    failed, verdict = judge_command(parse(command), exit_code, output)
    call = ("run_shell_command", {"command": command})
    status = "failed" if failed else "ok"
    return step(call, output, status, exit_code=exit_code, verdict=verdict)


def batch(*steps, number=1):
    return Batch(steps, number, root="/project")


def events_of(done, text="", labelling=False):
    """The events that a session has for this finished batch."""
    calls = [step.call for step in done.steps]
    results = [step.result for step in done.steps]
    return [ev.AssistantMessage.of(text, calls, done.number), *results, ev.BatchEnded(labelling=labelling)]


def change(path, before="", after="", **more):
    """A version is given in its stored form or, for a plain file, as any word for its contents."""
    return ev.FileChange(path, version(before), version(after), **more)


def version(text):
    return Version(f"644:{text}" if text and ":" not in text else text)
