"""Reading and writing batch numbers as the user types them, such as `7`, `#7.2` or `3-5`."""

import re
from collections.abc import Iterable
from itertools import pairwise

from shortlog_core.errors import UserError
from shortlog_core.text import one_line

_NUMBER = r"#?(\d{1,9})"
ONE_NUMBER = re.compile(_NUMBER)
# `7`, or `7.2` for the second batch of the subagent that batch 7 started.
DOTTED_NUMBER = re.compile(rf"{_NUMBER}(?:\.{_NUMBER})?")
RANGE = re.compile(rf"{_NUMBER}(?:[-–]{_NUMBER})?")  # `3` or `3-5`


def batch_numbers(argument: str, form: re.Pattern[str]) -> list[int]:
    """The batch numbers in a command's argument; none if it is empty. Raises UserError unless it matches `form`."""
    if not argument:
        return []
    numbers = form.fullmatch(argument)
    if numbers is None:
        raise UserError(f"{one_line(argument, 30)} is not a batch's number. The log lists them.")
    return [int(number) for number in numbers.groups() if number]


def batch_range(argument: str) -> range:
    """The batches in `3` or `3-5`. Raises UserError for any other text."""
    numbers = batch_numbers(argument, RANGE)
    if not numbers:
        raise UserError("Give a batch's number, or a range such as 3-5. The log lists them.")
    return range(min(numbers), max(numbers) + 1)


def batch_ranges(argument: str) -> list[range]:
    """The ranges in `3-4 7` or `#3-4, #7`, in that order. Raises UserError if two have a batch in common."""
    ranges = [batch_range(word) for word in argument.replace(",", " ").split()]
    for lower, higher in pairwise(sorted(ranges, key=lambda batches: batches.start)):
        if higher.start in lower:
            raise UserError(f"#{higher.start} is given twice, and can be in only one commit.")
    return ranges


def check_exist(batches: range, last_batch: int) -> None:
    for number in (batches[0], batches[-1]):
        if not 1 <= number <= last_batch:
            raise UserError(f"There is no batch #{number}. The log lists them.")


def range_text(batches: range) -> str:
    """`#3` or `#3-5`."""
    return f"#{batches[0]}" if len(batches) == 1 else f"#{batches[0]}-{batches[-1]}"


def numbers_text(numbers: Iterable[int]) -> str:
    """Rising numbers as `#3-5, #9`."""
    runs: list[range] = []
    for number in numbers:
        first = runs.pop().start if runs and runs[-1].stop == number else number
        runs.append(range(first, number + 1))
    return ", ".join(map(range_text, runs))
