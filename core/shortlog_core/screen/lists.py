"""The rows of the lists of /resume, /rewind and /model. What matters least comes last, where a narrow screen cuts."""

from collections.abc import Sequence

from shortlog_core.models.model import Model
from shortlog_core.models.to_pick import ModelsToPick
from shortlog_core.session.history import History
from shortlog_core.session.numbering import range_text
from shortlog_core.session.summaries import SessionSummary
from shortlog_core.text import count, duration, one_line

_MESSAGE_CHARS_BEFORE_A_LABEL = 48
_MILLION = 1_000_000


def resume_row(session: SessionSummary, now: float) -> str:
    age = duration(max(0, now - session.modified))
    largest_unit = age.split()[0]  # "3m" of "3m 5s"
    words = []
    if session.name:
        words.append(f"[{session.name}]")
    if session.origin:
        is_of_a_file = "/" in session.origin  # a fork or a rewind has the original's id there
        words.append("(imported copy)" if is_of_a_file else "(copy)")
    if session.last_label:
        words.append(
            f"{one_line(session.first_message, _MESSAGE_CHARS_BEFORE_A_LABEL)}  → {one_line(session.last_label)}"
        )
    else:
        words.append(one_line(session.first_message))
    return f"{largest_unit:>3} ago  {' '.join(words)}"


def rewind_rows(history: History) -> list[str]:
    """A row for each of the user's messages, in order, with its batches and how many files they changed."""
    requests = history.requests()
    starts = [*(request.first_batch for request in requests), history.next_batch]
    table = []
    for request in requests:
        numbers = range(request.first_batch, starts[request.place + 1])
        batches = [history.batches[number] for number in numbers if number in history.batches]
        paths = {change.path for batch in batches for change in batch.changes}
        numbers_cell = range_text(numbers) if numbers else ""
        files_cell = count(len(paths), "file") if paths else ""
        table.append([numbers_cell, files_cell, one_line(request.message.typed or request.message.text)])
    return _in_columns(table)


def model_rows(to_pick: ModelsToPick) -> list[str]:
    table = []
    for model in to_pick.models:
        facts = _model_facts(model)
        if model.name == to_pick.in_use:
            facts.insert(0, "in use")
        table.append([one_line(model.name), " · ".join(facts)])
    return _in_columns(table)


def _model_facts(model: Model) -> list[str]:
    facts = []
    if not model.by_name:
        facts.append(one_line(model.host))
    input_price = model.fact("input_cost_per_token")
    output_price = model.fact("output_cost_per_token")
    if input_price and output_price:
        facts.append(f"${input_price * _MILLION:.3g}/${output_price * _MILLION:.3g}")
    if model.window:
        facts.append(f"{_tokens(model.window)} context")
    return facts


def _tokens(number: int) -> str:
    if number >= _MILLION:
        return f"{number / _MILLION:.2g}M"
    return f"{number // 1000}k"


def _in_columns(table: Sequence[Sequence[str]]) -> list[str]:
    """Each row's cells, padded into columns. A column that is empty in every row is left out."""
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    rows = []
    for cells in table:
        padded = [cell.ljust(width) for cell, width in zip(cells, widths, strict=True) if width]
        rows.append("  ".join(padded).rstrip())
    return rows
