"""One run of a hook's program."""

from collections.abc import Mapping, Sequence

from shortlog.tools.commands.capped import run_capped
from shortlog_core import limits
from shortlog_core.formats.hook_answers import Ended


async def run_hook(
    words: Sequence[str], folder: str, environment: Mapping[str, str], given: bytes, seconds: float
) -> Ended:
    """Runs it with `given` as its input, and leaves alone whatever it starts. Raises OSError if it cannot start."""
    run = await run_capped(
        words,
        folder,
        environment,
        stdin=given,
        seconds=seconds,
        most_bytes=limits.HOOK_PRINTED_BYTES,
        leave_children=True,
    )
    was_ended = run.flooded or run.timed_out
    return Ended(
        exit_code=None if was_ended else run.returncode,
        stdout=run.stdout.decode(errors="replace"),
        stderr=run.stderr.decode(errors="replace"),
        flooded=run.flooded,
    )
