"""The commands that list, open and take back what was done."""

import re

from shortlog.agent import Agent
from shortlog.frontends.repl.user import ReplUser
from shortlog.screen.printing import when
from shortlog_core.changes import undo as undoing
from shortlog_core.errors import UserError
from shortlog_core.screen.blocks import Calls, Divider, Note, Preview
from shortlog_core.screen.log import line_row, log_rows
from shortlog_core.session.batch import Batch
from shortlog_core.session.headers import header, line_counts, outcome
from shortlog_core.session.log_lines import LoggedBatch, LogLines
from shortlog_core.text import one_line


def log(agent: Agent, user: ReplUser, text: str) -> None:
    book = LogLines(agent.history.root, text)
    for event in agent.history.past():
        book.apply(event)
    rows = list(log_rows(book.chapters(), when))
    nothing = f"Nothing in this session mentions {one_line(text, 60)}." if text else "Nothing has happened yet."
    user.view.show(Divider("log") if rows else Note(nothing), *rows)


def _numbers(argument: str, between: str = "") -> list[int]:
    """None, one, or two with `between` between them."""
    if argument and not re.fullmatch(rf"#?\d{{1,9}}(?:{re.escape(between or '#')}#?\d{{1,9}})?", argument):
        raise UserError(f"{one_line(argument, 30)} is not a batch's number. /log lists them.")
    return [*map(int, re.findall(r"\d+", argument))]


def _batch(agent: Agent, number: int | None) -> Batch:
    history = agent.history
    if (batch := history.batches.get(history.next_batch - 1 if number is None else number)) is None:
        raise UserError(f"There is no batch {'yet' if number is None else f'#{number}'}. /log lists them.")
    return batch


def show(agent: Agent, user: ReplUser, argument: str) -> None:
    numbers = _numbers(argument, ".")
    batch, within, inner_number = _batch(agent, next(iter(numbers), None)), "", numbers[1:]
    number = batch.number
    inner, label = agent.history.inner_batches(batch), agent.history.labels.get(batch.ids[0])
    if inner_number:
        if not (opened := next((each for each in inner if each.number == inner_number[0]), None)):
            raise UserError(f"There is no batch #{number}.{inner_number[0]}. /show {number} lists a subagent's.")
        batch, within, inner, label = opened, f"{number}.", [], ""
    user.view.show(Divider(f"#{within}{batch.number} {label or header([batch])}"), Calls(batch, True, within=within))
    for each in inner:
        line = LoggedBatch(
            each.number,
            0,
            each.status or "interrupted",
            True,
            None,
            "",
            header([each]),
            outcome(each),
            line_counts(each.changes),
        )
        user.view.show(line_row(line, f"#{number}.{each.number}"))
    for change, text in () if inner else agent.diffs(batch):
        title = f"{change.path}{undoing.kind(change)} {line_counts([change])}"
        user.view.show(Preview(text, diff=True, title=title, path=change.path))


def diff(agent: Agent, user: ReplUser, argument: str) -> None:
    numbers = [_batch(agent, number).number for number in _numbers(argument, "-")]
    previews, remarks = agent.net_change(range(min(numbers), max(numbers) + 1) if numbers else None)
    head = (
        Divider(f"net change{argument and ' of #'}{argument.lstrip('#')}")
        if previews
        else Note("There is no net change.")
    )
    user.view.show(head, *previews, *(Note(remark, "warning") for remark in remarks))


def blame(agent: Agent, user: ReplUser, argument: str) -> None:
    user.view.show(*agent.blame(argument.removeprefix("@").strip("\"'"), when))


async def undo(agent: Agent, user: ReplUser, argument: str) -> None:
    await agent.undo(*undoing.number_and_paths(argument))


async def rewind(agent: Agent, user: ReplUser, argument: str) -> None:
    if request := await agent.rewind(next(iter(_numbers(argument)), None)):
        user.view.resume(agent.status().session, agent.history)
        user.terminal.put_back(request.typed or request.text)
