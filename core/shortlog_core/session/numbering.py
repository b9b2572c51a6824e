"""Reading batch numbers as the user types them, such as `7`, `#7.2` or `3-5`."""

import re

from shortlog_core.errors import UserError
from shortlog_core.text import one_line

_NUMBER = r"#?(\d{1,9})"
ONE_NUMBER = re.compile(_NUMBER)
# `7`, or `7.2` for the second batch of the subagent that batch 7 started.
DOTTED_NUMBER = re.compile(rf"{_NUMBER}(?:\.{_NUMBER})?")
RANGE = re.compile(rf"{_NUMBER}(?:-{_NUMBER})?")  # `3` or `3-5`


def batch_numbers(argument: str, form: re.Pattern[str]) -> list[int]:
    """The batch numbers in a command's argument; none if it is empty. Raises UserError unless it matches `form`."""
    if not argument:
        return []
    numbers = form.fullmatch(argument)
    if numbers is None:
        raise UserError(f"{one_line(argument, 30)} is not a batch's number. The log lists them.")
    return [int(number) for number in numbers.groups() if number]
