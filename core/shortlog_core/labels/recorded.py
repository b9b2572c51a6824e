"""A batch made from calls that some other program ran."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from shortlog_core.events import ToolCall, ToolResult
from shortlog_core.session.batch import Batch, Step
from shortlog_core.text import printable
from shortlog_core.tools.calls.registry import use_of


def batch_of(calls: Iterable[Mapping[str, Any]]) -> Batch:
    """Each call has a `name`, and may have `args`, `output`, `ok`, `exit_code` and `id`."""
    steps = []
    for number, given in enumerate(calls):
        call = ToolCall(
            id=given.get("id", f"call_{number}"), name=given["name"], arguments=json.dumps(given.get("args", {}))
        )
        output, ok, exit_code = printable(given.get("output", "")), given.get("ok", True), given.get("exit_code")
        use = use_of(call)
        outcome = use.spec.outcome(use, ok, exit_code, output)
        steps.append(
            Step(
                call,
                ToolResult(
                    call_id=call.id,
                    status="failed" if outcome.failed else "ok",
                    output=output,
                    exit_code=exit_code,
                    verdict=outcome.verdict,
                ),
            )
        )
    if not steps:
        raise ValueError("a batch needs at least one call")
    return Batch(tuple(steps))
