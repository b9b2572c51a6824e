"""One run of a hook's program."""

from collections.abc import Mapping, Sequence

from shortlog.tools.commands.capped import run_capped
from shortlog_core import limits
from shortlog_core.formats.hook_answers import Ended


async def run_hook(
    argv: Sequence[str], folder: str, environment: Mapping[str, str], stdin: bytes, seconds: float
) -> Ended:
    """Runs a hook's program for at most `seconds`. Raises OSError if it cannot start.

    If the program exits by itself, any background processes that it started are left running.
    """
    run = await run_capped(
        argv,
        folder,
        environment,
        stdin=stdin,
        seconds=seconds,
        most_bytes=limits.HOOK_PRINTED_BYTES,
        leave_children=True,
    )
    was_killed = run.flooded or run.timed_out  # `flooded`: it printed more than `most_bytes`
    return Ended(
        exit_code=None if was_killed else run.returncode,
        stdout=run.stdout.decode(errors="replace"),
        stderr=run.stderr.decode(errors="replace"),
        flooded=run.flooded,
    )
