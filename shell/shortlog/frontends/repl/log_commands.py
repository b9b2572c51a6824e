"""The slash commands that list, show, undo and commit batches. Their slow work runs in a thread."""

import asyncio

from shortlog.agent import Agent
from shortlog.frontends.repl.asking import Asking
from shortlog.frontends.repl.user import ReplUser
from shortlog.screen.printing import when
from shortlog_core.screen.blocks import Divider, Note
from shortlog_core.screen.rows import Row
from shortlog_core.session.numbering import ONE_NUMBER, batch_numbers, batch_range, batch_ranges
from shortlog_core.text import one_line


async def log(agent: Agent, user: ReplUser, text: str) -> None:
    from shortlog_core.screen.log import log_rows

    requests = await asyncio.to_thread(agent.verbs.log, text)
    if requests:
        await user.show(Divider("log"), *log_rows(requests, when))
    elif text:
        user.tell(f"Nothing in this session mentions {one_line(text, 60)}.")
    else:
        user.tell("Nothing has happened yet.")


async def show(agent: Agent, user: ReplUser, argument: str) -> None:
    blocks = await asyncio.to_thread(agent.verbs.show, argument)
    dialog = user.view.dialog
    waiting = agent.history.running
    if waiting and isinstance(dialog, Asking) and argument.removeprefix("#") in ("", str(waiting.number)):
        preview = dialog.question.preview
        if preview.diff and dialog.preview_printed:  # the log has no diff yet, and this one has scrolled away
            blocks.append(preview)
    await user.show(*blocks)


async def receipt(agent: Agent, user: ReplUser, argument: str) -> None:
    from shortlog_core.screen.receipt import receipt_rows

    warnings: list[str] = []
    receipts = await agent.receipt(warnings.append)
    await user.show(*receipt_rows(receipts.whole, in_full=True), *(Note(warning, "warning") for warning in warnings))


async def diff(agent: Agent, user: ReplUser, argument: str) -> None:
    from shortlog_core.changes.diff_request import diff_request
    from shortlog_core.formats.diff import diff_blocks

    request = diff_request(argument)
    found = await asyncio.to_thread(agent.verbs.diff, request.batches, request.paths)
    blocks = await asyncio.to_thread(diff_blocks, found.net, stat=request.stat)
    heading = Divider(request.title) if blocks else Note(request.if_empty)
    remarks = (Note(remark, "warning") for remark in (*found.net.remarks, *found.warnings))
    await user.show(heading, *blocks, *remarks)


async def summary(agent: Agent, user: ReplUser, _: str) -> None:
    lines, warnings = await agent.summary()
    user.copyable = "\n".join(lines) + "\n"
    rows = (Row(lead=(), spans=((line, ""),)) for line in lines)
    remarks = (Note(warning, "warning") for warning in warnings)
    await user.show(Divider("summary"), *rows, *remarks, Note("/copy puts it on the clipboard."))


async def commit(agent: Agent, user: ReplUser, argument: str) -> None:
    await agent.commit(batch_ranges(argument))


async def revert(agent: Agent, user: ReplUser, argument: str) -> None:
    await agent.revert(batch_range(argument))


async def blame(agent: Agent, user: ReplUser, argument: str) -> None:
    path_and_line = argument.removeprefix("@").strip("\"'")
    rows = await asyncio.to_thread(agent.verbs.blame, path_and_line, when)
    await user.show(*rows)


async def undo(agent: Agent, user: ReplUser, argument: str) -> None:
    from shortlog_core.changes.undo import number_and_paths

    number, paths = number_and_paths(argument)
    await agent.undo(number, paths)


async def rewind(agent: Agent, user: ReplUser, argument: str) -> None:
    from shortlog.frontends.repl.lists import pick_request

    numbers = batch_numbers(argument, ONE_NUMBER)
    earlier = agent.history.request_before(numbers[0]) if numbers else await pick_request(agent.history, user)
    if earlier is None:
        return
    request = await agent.rewind(earlier)
    if request:  # the session is now as it was before this message, which goes back into the input line
        user.view.resume(agent.status().session, agent.history)
        user.terminal.put_back(request.typed or request.text)
