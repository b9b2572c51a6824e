"""Drawing batches in the compact view: a title, and under it the targets (files, patterns and commands).

A target's "subject" is its path, pattern or command. Its "facts" are its outcome in a few words, such as `exit 1`.
Files that were read without error (`target.plain`) are listed together, by name only. Every other target starts a row.
"""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len
from rich.text import Text

from shortlog.screen.batches import cut_to_two_rows, mark, progress_rows, styled_facts, went_wrong
from shortlog.screen.layout import INDENT, hang, plain, with_facts
from shortlog_core.screen.blocks import Group
from shortlog_core.session import headers
from shortlog_core.session.targets import Target, targets

_TITLE_ROWS = 3
_FACT_ROWS = 3
_TARGETS_ON_OWN_ROWS = 8  # further targets are shown only if they went wrong
_NAME_CELLS = 400  # the list of files read is cut off after roughly this many terminal cells
_LEAST_NAME_ROWS = 3  # but never before this many rows, even on a very wide terminal


def draw(block: Group, width: int) -> Iterator[Text]:
    title = headers.with_commit(block.label or headers.header(block.batches), block.batches[-1].commit_hash)
    yield from _title_rows(block, title, width)
    every_target = targets(block.batches)
    if len(every_target) == 1 and _ends_with_subject(title, every_target[0]):
        yield from _without_subject(block, every_target[0], width)
        return
    files_read = [target.subject for target in every_target if target.plain]
    header_names_them = not block.label and all(f" {name}" in title for name in files_read)
    if not header_names_them:
        yield from _name_rows(files_read, width)
    yield from _own_rows(block, [target for target in every_target if not target.plain], width)


def _title_rows(block: Group, title: str, width: int) -> list[Text]:
    """The mark and the title, followed by a dim tail such as ` · 4 tools  #3-5`."""
    rows = hang(mark(block.batches[-1].mark), plain(title, "bold"), width, most_rows=_TITLE_ROWS)
    tail = f"  {headers.numbers(block.batches)}"
    calls = sum(len(batch.steps) for batch in block.batches)
    if block.label and calls > 1:
        tail = f" · {calls} tools{tail}"
    if rows[-1].cell_len + len(tail) <= width:
        rows[-1] = Text.assemble(rows[-1], (tail, "dim"))
    else:
        rows.append(Text(f"  {tail.strip()}", "dim"))
    return rows


def _ends_with_subject(title: str, target: Target) -> bool:
    return title.endswith((f" {target.subject}", f' "{target.subject}"', f" ({target.subject})"))


def _without_subject(block: Group, target: Target, width: int) -> Iterator[Text]:
    """The rows of a target whose subject would only repeat the title."""
    if target.facts:
        yield from hang(INDENT, styled_facts(target.facts, target.status), width, most_rows=_FACT_ROWS)
    yield from progress_rows(block.progress, target.call_id, width)


def _name_rows(names: Sequence[str], width: int) -> Iterator[Text]:
    """The names of the files read, as a comma-separated list."""
    rows = _packed(names, room=width - INDENT.cell_len - len(","))
    most_rows = max(_LEAST_NAME_ROWS, _NAME_CELLS // width)
    for number, row in enumerate(rows[:most_rows], start=1):
        text = ", ".join(row)
        if number < len(rows):
            text += ","
        yield from hang(INDENT, plain(text, "dim"), width, most_rows=2)
    yield from _and_more(sum(len(row) for row in rows[most_rows:]))


def _packed(names: Sequence[str], room: int) -> list[list[str]]:
    """The names split into rows, each of which fits in `room` cells when joined with commas."""
    rows: list[list[str]] = []
    for name in names:
        if rows and cell_len(", ".join([*rows[-1], name])) <= room:
            rows[-1].append(name)
        else:
            rows.append([name])
    return rows


def _own_rows(block: Group, listed: Sequence[Target], width: int) -> Iterator[Text]:
    """Draws each target on its own rows: its subject, its facts and, while it runs, its latest output."""
    shown = list(listed[:_TARGETS_ON_OWN_ROWS])
    shown += [target for target in listed[_TARGETS_ON_OWN_ROWS:] if went_wrong(target.status)]
    for target in shown:
        subject = cut_to_two_rows(plain(target.subject, "dim"), width)
        yield from with_facts(INDENT, subject, styled_facts(target.facts, target.status), width)
        yield from progress_rows(block.progress, target.call_id, width)
    yield from _and_more(len(listed) - len(shown))


def _and_more(left_out: int) -> Iterator[Text]:
    if left_out:
        yield Text(f"  and {left_out} more", "dim")
