"""Drawing a batch: as a compact group, as a box of calls, and as a line of the log."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len
from rich.text import Text

from shortlog.screen import diffs
from shortlog.screen.layout import cut, hang, plain, with_facts
from shortlog_core.events import Status
from shortlog_core.screen.blocks import Calls, Group
from shortlog_core.screen.rows import MARKS
from shortlog_core.session import headers
from shortlog_core.session.batch import Step
from shortlog_core.text import count

_INDENT = Text("  ")
_TARGET_ROWS = 3
_WIDEST_BOX = 120
_OWN_ROWS = 8
_OUTPUT_LINES = 4
_DIFF_LINES = 12


def _mark(status: Status | None) -> Text:
    return Text.assemble(MARKS[status], " ")


def _facts(facts: Sequence[str], status: Status | None) -> Text:
    return plain(" · ".join(facts), "dim" if status in ("ok", None) else MARKS[status][1])


def group(block: Group, width: int) -> Iterator[Text]:
    batches = block.batches
    title, calls = block.label or headers.header(batches), sum(len(batch.steps) for batch in batches)
    tail = (f" · {calls} tools" if block.label and calls > 1 else "") + f"  {headers.numbers(batches)}"
    *rows, last = hang(_mark(batches[-1].status), plain(title, "bold"), width, most=3)
    fits = last.cell_len + len(tail) <= width
    yield from (*rows, Text.assemble(last, (tail, "dim"))) if fits else (*rows, last, Text(f"  {tail.strip()}", "dim"))
    targets = headers.targets(batches)
    if len(targets) == 1 and title.endswith(
        (f" {targets[0].subject}", f' "{targets[0].subject}"')
    ):  # it would only repeat the line above
        if targets[0].facts:
            yield from hang(_INDENT, _facts(targets[0].facts, targets[0].status), width, _TARGET_ROWS)
        yield from _progress(block, targets[0].call_id, width)
        return
    yield from _names([target.subject for target in targets if target.plain], width)
    own = [target for target in targets if not target.plain]
    shown = [target for at, target in enumerate(own) if at < _OWN_ROWS or target.status not in ("ok", None)]
    for target in shown:
        facts = _facts(target.facts, target.status)
        subject = cut(plain(target.subject, "dim"), 2 * (width - 4))
        yield from with_facts(_INDENT, subject, facts, width)
        yield from _progress(block, target.call_id, width)
    if len(shown) < len(own):
        yield Text(f"  and {len(own) - len(shown)} more", "dim")


def _progress(block: Group | Calls, call_id: str, width: int) -> Iterator[Text]:
    return (cut(plain(f"  │ {line}", "dim"), width) for each, line in block.progress if each == call_id)


def _names(names: Sequence[str], width: int) -> Iterator[Text]:
    rows: list[list[str]] = []
    for name in names:
        if rows and cell_len(", ".join([*rows[-1], name])) + 3 <= width:
            rows[-1].append(name)
        else:
            rows.append([name])
    most = max(_TARGET_ROWS, 400 // width)
    for at, row in enumerate(rows[:most]):
        yield from hang(_INDENT, plain(", ".join(row) + ("," if at + 1 < len(rows) else ""), "dim"), width, most=2)
    if left_out := sum(map(len, rows[most:])):
        yield Text(f"  and {left_out} more", "dim")


def calls(block: Calls, width: int) -> Iterator[Text]:
    number, inner = f" #{block.within}{block.batch.number} ", min(width, _WIDEST_BOX) - 4
    rows = [row for step in block.batch.steps for row in _call(step, block, inner)]
    yield Text(f"╭{'─' * (inner + 1 - len(number))}{number}─╮", "dim")
    for row in rows:
        row.truncate(inner, overflow="ellipsis", pad=True)
        yield Text.assemble(("│ ", "dim"), row, (" │", "dim"))
    yield Text(f"╰{'─' * (inner + 2)}╯", "dim")


def _call(step: Step, block: Calls, width: int) -> Iterator[Text]:
    (call, result), batch, whole = step, block.batch, block.whole
    status, spec, title = result.status if result else None, step.spec, step.spec.title
    subject = step.subject(batch.root)
    if spec.kind == "other":  # its subject starts with its title
        subject = subject.removeprefix(title).lstrip()
    elif whole and spec.kind == "execute":
        subject = spec.in_full(step.use)
    line = Text.assemble(plain(title, "bold"), " ", plain(subject))
    line = line if whole else cut(line, 2 * (width - 4))
    yield from with_facts(_mark(status), line, _facts(headers.facts(step, batch.root), status), width)
    yield from _progress(block, call.id, width)
    if result is None or (whole and result.diff):  # /show prints whole diffs below the box
        return
    lines = [*filter(None, result.output.split("\n"))] if not whole else result.output.rstrip().split("\n")
    if whole:
        yield from (row for line in lines if result.output for row in hang(_INDENT, plain(line, "dim"), width))
    elif result.diff:
        changed = list(diffs.drawn(result.diff, subject, _OUTPUT_LINES + 2))
        yield from (Text.assemble(_INDENT, *line) for line in changed[:_DIFF_LINES])
        yield from _more(len(changed) - _DIFF_LINES)
    elif spec.excerpt == "tail" and status != "refused":
        lines = lines[:-1] if result.exit_code != 0 and lines and lines[-1].startswith("[") else lines
        yield from _more(len(lines) - _OUTPUT_LINES)
        yield from (plain("  " + line[:500], "dim") for line in lines[-_OUTPUT_LINES:])
    elif spec.excerpt != "none" and (step.ok or len(lines) > 1):
        yield from (plain("  " + line[:500], "dim") for line in lines[:_OUTPUT_LINES])
        yield from _more(len(lines) - _OUTPUT_LINES)


def _more(lines: int) -> Iterator[Text]:
    if lines > 0:
        yield Text(f"  … {count(lines, 'more line')}", "dim")
