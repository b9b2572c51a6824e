"""The slash commands that list, show and undo batches. Their slow work runs in a thread."""

import asyncio
import re

from shortlog.agent import Agent
from shortlog.frontends.repl.user import ReplUser
from shortlog.screen.printing import when
from shortlog_core.errors import UserError
from shortlog_core.screen.blocks import Calls, Divider, Note
from shortlog_core.screen.log import line_row, log_rows
from shortlog_core.session.batch import Batch
from shortlog_core.session.headers import header
from shortlog_core.text import one_line

_NUMBER = r"#?(\d{1,9})"
_ONE_NUMBER = re.compile(_NUMBER)
# `7`, or `7.2` for the second batch of the subagent that batch 7 started.
_DOTTED_NUMBER = re.compile(rf"{_NUMBER}(?:\.{_NUMBER})?")
_RANGE = re.compile(rf"{_NUMBER}(?:-{_NUMBER})?")  # `3` or `3-5`


def _numbers(argument: str, form: re.Pattern[str]) -> list[int]:
    """The batch numbers in a command's argument; none if it is empty. Raises UserError unless it matches `form`."""
    if not argument:
        return []
    numbers = form.fullmatch(argument)
    if numbers is None:
        raise UserError(f"{one_line(argument, 30)} is not a batch's number. /log lists them.")
    return [int(number) for number in numbers.groups() if number]


async def log(agent: Agent, user: ReplUser, text: str) -> None:
    requests = await asyncio.to_thread(agent.verbs.log, text)
    if requests:
        await user.show(Divider("log"), *log_rows(requests, when))
    elif text:
        user.tell(f"Nothing in this session mentions {one_line(text, 60)}.")
    else:
        user.tell("Nothing has happened yet.")


async def show(agent: Agent, user: ReplUser, argument: str) -> None:
    """`/show N` shows batch N in full, and lists the batches of any subagent that it started.

    `/show N.M` shows the subagent's batch M. Without an argument, N is the last batch.
    """
    from shortlog_core.session.log_lines import LoggedBatch

    numbers = _numbers(argument, _DOTTED_NUMBER)
    batch = agent.history.batch(numbers[0] if numbers else None)
    subagent_batches = agent.history.inner_batches(batch)
    label = agent.history.labels.get(batch.ids[0], "")
    if len(numbers) == 2:
        inner = numbers[1]
        if not 1 <= inner <= len(subagent_batches):
            raise UserError(f"There is no batch #{batch.number}.{inner}. /show {batch.number} lists a subagent's.")
        await _show_with_diffs(agent, user, subagent_batches[inner - 1], label="", within=f"{batch.number}.")
    elif subagent_batches:
        rows = (line_row(LoggedBatch.of(child), f"#{batch.number}.{child.number}") for child in subagent_batches)
        await user.show(*_heading_and_calls(batch, label), *rows)
    else:
        await _show_with_diffs(agent, user, batch, label)


async def _show_with_diffs(agent: Agent, user: ReplUser, batch: Batch, label: str, within: str = "") -> None:
    diffs = await asyncio.to_thread(agent.verbs.previews, batch.changes)
    await user.show(*_heading_and_calls(batch, label, within), *diffs)


def _heading_and_calls(batch: Batch, label: str, within: str = "") -> tuple[Divider, Calls]:
    """`within` is a prefix for the batch's number, such as "7." if the batch belongs to batch 7's subagent."""
    heading = Divider(f"#{within}{batch.number} {label or header([batch])}")
    return heading, Calls(batch, whole=True, within=within)


async def diff(agent: Agent, user: ReplUser, argument: str) -> None:
    from shortlog_core.changes.previews import of_net_diff

    numbers = _numbers(argument, _RANGE)
    for number in numbers:
        agent.history.batch(number)  # called only to raise UserError if there is no such batch
    # Without numbers, the range is the whole session.
    first = min(numbers, default=0)
    last = max(numbers, default=None)
    found = await asyncio.to_thread(agent.verbs.diff, first, last)
    previews = await asyncio.to_thread(lambda: list(of_net_diff(found.net)))
    title = f"net change of #{argument.lstrip('#')}" if argument else "net change"
    heading = Divider(title) if previews else Note("There is no net change.")
    remarks = (Note(remark, "warning") for remark in (*found.net.remarks, *found.warnings))
    await user.show(heading, *previews, *remarks)


async def blame(agent: Agent, user: ReplUser, argument: str) -> None:
    path_and_line = argument.removeprefix("@").strip("\"'")
    rows = await asyncio.to_thread(agent.verbs.blame, path_and_line, when)
    await user.show(*rows)


async def undo(agent: Agent, user: ReplUser, argument: str) -> None:
    from shortlog_core.changes.undo import number_and_paths

    number, paths = number_and_paths(argument)
    await agent.undo(number, paths)


async def rewind(agent: Agent, user: ReplUser, argument: str) -> None:
    numbers = _numbers(argument, _ONE_NUMBER)
    request = await agent.rewind(numbers[0] if numbers else None)
    if request:  # the session is now as it was before this message, which goes back into the input line
        user.view.resume(agent.status().session, agent.history)
        user.terminal.put_back(request.typed or request.text)
