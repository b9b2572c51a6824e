"""Building a batch from the records of tool calls that another program ran."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from shortlog_core.events import ToolCall, ToolResult
from shortlog_core.session.batch import Batch, Step
from shortlog_core.text import printable
from shortlog_core.tools.calls.registry import use_of


def batch_of(calls: Iterable[Mapping[str, Any]]) -> Batch:
    """A batch of these calls. Each call has a `name`, and may have `args`, `output`, `ok`, `exit_code` and `id`."""
    steps = tuple(_step(record, default_id=f"call_{number}") for number, record in enumerate(calls))
    if not steps:
        raise ValueError("a batch needs at least one call")
    return Batch(steps)


def _step(record: Mapping[str, Any], default_id: str) -> Step:
    arguments = json.dumps(record.get("args", {}))
    call = ToolCall(id=record.get("id", default_id), name=record["name"], arguments=arguments)
    ok = record.get("ok", True)
    exit_code = record.get("exit_code")
    output = printable(record.get("output", ""))
    use = use_of(call)  # the tool's spec, with the parsed arguments
    outcome = use.spec.outcome(use, ok, exit_code, output)
    result = ToolResult(
        call_id=call.id,
        status="failed" if outcome.failed else "ok",
        output=output,
        exit_code=exit_code,
        verdict=outcome.verdict,
    )
    return Step(call, result)
