"""The lists that /resume, /rewind and /model open when they are given no argument."""

import asyncio
import time

from shortlog.agent import Agent
from shortlog.frontends.repl.user import ReplUser
from shortlog_core.errors import UserError
from shortlog_core.screen.lists import model_rows, resume_row, rewind_rows
from shortlog_core.session.history import EarlierRequest, History
from shortlog_core.text import one_line

_SESSIONS_OFFERED = 200
_NO_LABELS = "off: no labels"
_OTHER_PROVIDER = "another provider or server, as /auth asks"
_SAVES = {"for this session only": False, "from now on: save it as the default": True}


async def pick_session(agent: Agent, user: ReplUser) -> str | None:
    """The id that the user picks, a name or id that they type, or None for Esc."""
    sessions = await asyncio.to_thread(agent.sessions.others, _SESSIONS_OFFERED)
    if not sessions:
        raise UserError("This folder has no other session.")
    now = time.time()
    answer = await user.ask("Resume which session?", [resume_row(session, now) for session in sessions])
    if isinstance(answer, int):
        return sessions[answer].id
    return answer


async def pick_request(history: History, user: ReplUser) -> EarlierRequest | None:
    """The latest message is on top, so that Enter alone goes back by one."""
    requests = history.requests()[::-1]
    if not requests:
        raise UserError("There is no request to go back to.")
    index = await user.pick("Go back to before which message?", rewind_rows(history)[::-1])
    return None if index is None else requests[index]


async def pick_model(agent: Agent, user: ReplUser, *, fast: bool, for_session: bool) -> None:
    """Asks for a model and then, unless it is `for_session`, whether to save it."""
    name = await _model_name(agent, user, fast=fast)
    if name is None:
        return
    if name == _OTHER_PROVIDER:
        await agent.models.auth()
    elif for_session:
        await agent.models.choose(name, fast=fast, save=False)
    else:
        index = await user.pick(f"Use {one_line(name, 80)} for how long?", list(_SAVES))
        if index is not None:
            await agent.models.choose(name, fast=fast, save=list(_SAVES.values())[index])


async def _model_name(agent: Agent, user: ReplUser, *, fast: bool) -> str | None:
    to_pick = await asyncio.to_thread(agent.models.to_pick, fast=fast)
    names_by_row = {row: model.name for row, model in zip(model_rows(to_pick), to_pick.models, strict=True)}
    if fast:
        names_by_row[_NO_LABELS] = "off"
    if not agent.history.in_turn:  # /auth waits until nothing is running
        names_by_row[_OTHER_PROVIDER] = _OTHER_PROVIDER
    title = "Which fast model?" if fast else "Which model?"
    if any(model.fact("input_cost_per_token") for model in to_pick.models):
        title += " Prices are for a million tokens in/out."
    answer = await user.ask(title, list(names_by_row))
    if isinstance(answer, int):
        return list(names_by_row.values())[answer]
    return answer
