"""One batch in full, as `/show` and `--show` print it."""

from collections.abc import Sequence
from dataclasses import replace

from shortlog_core import events as ev
from shortlog_core.changes import previews
from shortlog_core.changes.net_diff import Load
from shortlog_core.errors import UserError
from shortlog_core.screen.blocks import Block, Calls, Divider
from shortlog_core.screen.log import line_row
from shortlog_core.session.batch import Batch
from shortlog_core.session.headers import header
from shortlog_core.session.history import History
from shortlog_core.session.log_entries import LoggedBatch
from shortlog_core.tools.builtin import job


def opened_batch(history: History, numbers: Sequence[int], load: Load) -> list[Block]:
    """A batch's calls and output, and then its diffs or, if it started a subagent, a line for each batch of that.

    `numbers` is (7,) for batch 7, (7, 2) for the second batch of its subagent, and empty for the last batch.
    """
    batch = _numbered(history, numbers[0] if numbers else None)
    endings = _job_endings(history)
    batch = _with_endings(_with_subagents_changes(batch, history), endings)
    subagent_batches = [_with_endings(inner, endings) for inner in history.inner_batches(batch)]
    if len(numbers) == 2:
        inner = _subagent_batch(subagent_batches, batch.number, numbers[1])
        blocks = _heading_and_calls(inner, label="", within=f"{batch.number}.")
        return [*blocks, *previews.of_changes(inner.changes, load)]
    blocks = _heading_and_calls(batch, label=history.labels.get(batch.ids[0], ""))
    if subagent_batches:
        rows = [line_row(LoggedBatch.of(inner), f"#{batch.number}.{inner.number}") for inner in subagent_batches]
        return [*blocks, *rows]
    return [*blocks, *previews.of_changes(batch.changes, load)]


def _numbered(history: History, number: int | None) -> Batch:
    """The batch with this number, or the last one. It may still be running, or waiting for an answer."""
    if history.running and number in (None, history.running.number):
        return history.running
    return history.batch(number)


def _job_endings(history: History) -> dict[str, ev.JobEnded]:
    """How each background command ended, by the id of the call that started it."""
    endings = {}
    running: dict[int, str] = {}
    for event in history.past():
        if isinstance(event, ev.JobStarted):
            running[event.job] = event.call_id
        elif isinstance(event, ev.JobEnded) and event.job in running:
            endings[running.pop(event.job)] = event
    for subagent in history.subagents.values():
        endings |= _job_endings(subagent)
    return endings


def _with_endings(batch: Batch, endings: dict[str, ev.JobEnded]) -> Batch:
    for step in batch.steps:
        if step.result and step.call.id in endings:
            batch = batch.with_result(job.concluded(step.result, endings[step.call.id]))
    return batch


def _with_subagents_changes(batch: Batch, history: History) -> Batch:
    """A subagent may outlive its call, whose result then lacks the later changes."""
    for step in batch.steps:
        subagent = history.subagents.get(step.call.id)
        if step.result and subagent:
            batch = batch.with_result(replace(step.result, changes=subagent.shown_changes()))
    return batch


def _subagent_batch(batches: Sequence[Batch], outer: int, inner: int) -> Batch:
    if not batches:
        raise UserError(f"There is no batch #{outer}.{inner}: no subagent's work is recorded in #{outer}.")
    if not 1 <= inner <= len(batches):
        raise UserError(f"There is no batch #{outer}.{inner}. The last of #{outer} is #{outer}.{len(batches)}.")
    return batches[inner - 1]


def _heading_and_calls(batch: Batch, label: str, within: str = "") -> list[Block]:
    """`within` is a prefix for the batch's number, such as "7." if the batch belongs to batch 7's subagent."""
    heading = Divider(f"#{within}{batch.number} {label or header([batch])}")
    return [heading, Calls(batch, whole=True, within=within)]
