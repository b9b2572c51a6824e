"""The built-in slash commands, as an editor gets them."""

import asyncio
from collections.abc import Sequence

from shortlog.agent import Agent
from shortlog.screen.printing import when
from shortlog_core.changes.diff_request import DiffRequest, diff_request
from shortlog_core.changes.previews import of_net_diff
from shortlog_core.changes.undo import number_and_paths
from shortlog_core.formats.diff import stat_rows
from shortlog_core.screen.log import log_rows
from shortlog_core.session.numbering import batch_range, batch_ranges


async def run(agent: Agent, name: str, argument: str, attached: Sequence[str]) -> list[str]:
    """Runs the command, and returns the texts to show. `attached` are paths that came with it."""
    match name:
        case "undo":
            number, paths = number_and_paths(argument)
            await agent.undo(number, [*paths, *attached])
        case "revert":
            await agent.revert(batch_range(argument))
        case "commit":
            await agent.commit(batch_ranges(argument))
        case "compact":
            await agent.context.compact(argument)
        case "log":
            requests = await asyncio.to_thread(agent.verbs.log, argument)
            return ["\n".join(row.text for row in log_rows(requests, when)) or "The log has nothing to show."]
        case "diff":
            request = diff_request(argument)
            return [await asyncio.to_thread(_diff, agent, request._replace(paths=[*request.paths, *attached]))]
        case "summary":
            lines, warnings = await agent.summary()
            return ["\n".join(lines), *warnings]
    return []


def _diff(agent: Agent, request: DiffRequest) -> str:
    found = agent.verbs.diff(request.batches, request.paths)
    if request.stat:
        lines = [row.text for row in stat_rows(found.net)]
    else:
        lines = [f"{preview.title}\n{preview.text}\n" for preview in of_net_diff(found.net)]
    return "\n".join([*(lines or [request.if_empty]), *found.net.remarks, *found.warnings]).strip()
