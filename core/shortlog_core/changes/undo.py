"""Parsing the argument of /undo, and finding the batch from which to undo."""

import re
import shlex
from collections.abc import Sequence

from shortlog_core.changes.paths import is_cache, is_chosen
from shortlog_core.changes.steps import LoggedStep
from shortlog_core.errors import UserError

_BATCH_NUMBER = re.compile(r"#?(\d{1,9})")


def words_in(argument: str) -> list[str]:
    try:
        return shlex.split(argument)
    except ValueError as error:
        raise UserError(f"The paths cannot be read: {error}.") from error


def number_and_paths(argument: str) -> tuple[int | None, list[str]]:
    """Parses the argument of /undo, an optional batch number and then paths: "#3 @a.py" gives (3, ["a.py"])."""
    words = words_in(argument)
    paths = [word.removeprefix("@") for word in words]
    number = _BATCH_NUMBER.fullmatch(words[0]) if words else None
    if number:
        return int(number[1]), paths[1:]
    return None, paths


def first_to_undo(steps: Sequence[LoggedStep], number: int | None, chosen: Sequence[str] = ()) -> int:
    """The earliest batch to undo. It is `number` if the user gave one, or else the last batch to change a chosen path.

    Raises UserError if there is nothing to undo. An empty `chosen` means all paths.
    """
    changing = []  # the batches that changed a chosen path
    with_gaps = []  # the batches whose changes could not be recorded
    for step in steps:
        if number and step.batch < number:
            continue
        paths = [change.path for change in step.changes if is_chosen(change.path, chosen)]
        if number is None:  # a bare /undo skips batches that only wrote caches, as a test run does
            paths = [path for path in paths if not is_cache(path)]
        if paths:
            changing.append(step.batch)
        elif step.record.gap and not chosen:  # with a gap, it is unknown whether a chosen path changed
            with_gaps.append(step.batch)
    if not changing and not with_gaps:
        which = f"No batch from #{number} on" if number else "No batch"
        raise UserError(f"{which} has changed {', '.join(chosen) or 'a file'}.")
    if number:
        return number
    if changing:
        return max(changing)
    return max(with_gaps)


def batches_that_changed(steps: Sequence[LoggedStep], paths: Sequence[str]) -> range:
    """From the first to the last batch that changed one of the paths. Caches do not count."""
    wanted = {path for path in paths if not is_cache(path)}
    numbers = [step.batch for step in steps if any(change.path in wanted for change in step.changes)]
    if not numbers:
        return range(0)
    return range(min(numbers), max(numbers) + 1)
