"""The Python API."""

import os
from collections.abc import AsyncGenerator, Sequence
from contextlib import ExitStack, aclosing
from typing import TYPE_CHECKING, Any

from shortlog.system import require_posix
from shortlog_core.errors import UserError

if TYPE_CHECKING:
    from shortlog.settings.config import Options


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
    """Runs one turn and yields what `shortlog -p PROMPT -o stream-json` prints. The arguments mirror the CLI's flags.

    Raises UserError where the command would exit with status 2. SHORTLOG_DEBUG=1 does what `--debug` does.
    """
    require_posix()
    # The imports are in functions because `shortlog --version` imports this module too.
    from shortlog.settings.config import Options

    if isinstance(allowed_tools, str):  # a str is a Sequence too, and would be split into characters
        raise UserError(f"allowed_tools takes a list of rules, like [{allowed_tools!r}].")
    if isinstance(add_dirs, str):
        raise UserError(f"add_dirs takes a list of folders, like [{add_dirs!r}].")
    if max_session_turns is not None and max_session_turns < 1:
        raise UserError(f"max_session_turns must be a number from 1 up, not {max_session_turns}.")
    options = Options(
        model=model,
        fast_model=fast_model,
        approval_mode=approval_mode,
        allowed_tools=tuple(allowed_tools),
        sandbox=sandbox,
        trust=trust,
        resume=resume,
        max_turns=max_session_turns,
        effort=effort,
        max_budget=max_budget_usd,
        base_url=base_url,
        env_key=env_key,
        append_system_prompt=append_system_prompt,
        add_dirs=tuple(add_dirs),
    )
    async with aclosing(_messages(prompt, os.fspath(cwd), options)) as messages:
        async for message in messages:
            yield message


async def _messages(prompt: str, folder: str, options: "Options") -> AsyncGenerator[dict[str, Any], None]:
    from shortlog import debug
    from shortlog.frontends.headless import HeadlessTurn
    from shortlog.settings.config import Config

    with ExitStack() as cleanup:
        if debug.is_set_in_environment():
            from shortlog.debug_file import during_query

            cleanup.enter_context(during_query(folder, options))
        try:
            turn = HeadlessTurn(Config(folder, options), prompt)
            async with aclosing(turn.messages()) as messages:
                async for message in messages:
                    yield message
        except (UserError, OSError) as error:
            debug.log.traceback(error, "shortlog.query")
            raise
        except Exception as error:
            # `unexpected` logs the traceback. Its sentence names the error, and says where to find the debug log.
            error.add_note(debug.unexpected(error, "shortlog.query").sentence)
            raise
