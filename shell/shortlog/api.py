"""The Python API."""

import os
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import Any

from shortlog.system import require_posix
from shortlog_core.errors import UserError


async def query(
    prompt: str,
    *,
    cwd: str | os.PathLike[str] = ".",
    model: str | None = None,
    fast_model: str | None = None,
    approval_mode: str | None = None,
    allowed_tools: Sequence[str] = (),
    sandbox: bool = False,
    trust: bool = False,
    resume: str | None = None,
    max_session_turns: int | None = None,
    effort: str | None = None,
    max_budget_usd: float | None = None,
    base_url: str | None = None,
    env_key: str | None = None,
    append_system_prompt: str = "",
    add_dirs: Sequence[str] = (),
) -> AsyncGenerator[dict[str, Any], None]:
    """Runs one turn and yields what `shortlog -p PROMPT -o stream-json` prints. The arguments are its flags.

    Raises UserError where the command would exit with status 2.
    """
    require_posix()
    # Imported here because `shortlog --version` imports this module too.
    from shortlog.frontends.headless import turn_messages
    from shortlog.settings.config import Config, Options

    if isinstance(allowed_tools, str):
        raise UserError(f"allowed_tools takes a list of rules, like [{allowed_tools!r}].")
    if isinstance(add_dirs, str):
        raise UserError(f"add_dirs takes a list of folders, like [{add_dirs!r}].")
    if max_session_turns is not None and max_session_turns < 1:
        raise UserError(f"max_session_turns must be a number from 1 up, not {max_session_turns}.")
    options = Options(
        model, fast_model, approval_mode, tuple(allowed_tools), sandbox, trust, resume, max_turns=max_session_turns
    )
    options = options._replace(effort=effort, max_budget=max_budget_usd, base_url=base_url, env_key=env_key)
    options = options._replace(append_system_prompt=append_system_prompt, add_dirs=tuple(add_dirs))
    async with aclosing(turn_messages(Config(os.fspath(cwd), options), prompt)) as messages:
        async for message in messages:
            yield message
