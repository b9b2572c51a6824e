"""A batch made from calls that some other program ran."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from shortlog_core.bash.outcomes import Outcome, judge_command
from shortlog_core.events import ToolCall, ToolResult
from shortlog_core.session.batch import Batch, Step
from shortlog_core.text import printable
from shortlog_core.tools import registry as tools


def batch_of(calls: Iterable[Mapping[str, Any]]) -> Batch:
    """Each call has a `name`, and may have `args`, `output`, `ok`, `exit_code` and `id`."""
    steps = []
    for number, given in enumerate(calls):
        call = ToolCall(given.get("id", f"call_{number}"), given["name"], json.dumps(given.get("args", {})))
        output, ok, exit_code = printable(given.get("output", "")), given.get("ok", True), given.get("exit_code")
        outcome = Outcome(failed=not ok)
        if call.name == tools.SHELL:
            outcome = judge_command(call.text("command"), 1 if exit_code is None and not ok else exit_code, output)
        steps.append(
            Step(call, ToolResult(call.id, "failed" if outcome.failed else "ok", output, exit_code, outcome.verdict))
        )
    if not steps:
        raise ValueError("a batch needs at least one call")
    return Batch(tuple(steps))
