"""`#7` or `batches 3-4` in a message. The model does not know the log's numbers, so it is told what they stand for."""

import re
from collections.abc import Callable, Mapping

from shortlog_core import events as ev
from shortlog_core.session.batch import Batch
from shortlog_core.session.numbering import range_text

_MENTION = re.compile(
    r"""(?ix)
      `[^`]*`                                                   # code, which is passed over
    | \b(?: issue | bug | ticket | pr | pull\ request | mr ) s? \ *\#\d+   # and so are other things with numbers
    | (?: (?<![\w/&\#])\# | \bbatch(?:es)?\ \#? ) (?P<first>\d{1,6}) (?: (?:[-–]|\ to\ ) \#? (?P<last>\d{1,6}) )? (?!\w)
    """
)
_MOST_MENTIONS = 8
_MOST_BATCHES = 20
DIFF_CHARS = 6_000  # for all of a message's mentions together


def ranges_named_in(text: str, last_batch: int) -> list[range]:
    """The ranges that the text names, if the log has them."""
    ranges = []
    for mention in _MENTION.finditer(text):
        numbers = [int(number) for number in mention.groups() if number]
        if numbers and 1 <= min(numbers) <= max(numbers) <= last_batch:
            ranges.append(range(min(numbers), max(numbers) + 1))
    return list(dict.fromkeys(ranges))[:_MOST_MENTIONS]


def note_on_batches(
    numbers: range, batches: Mapping[int, Batch], describe: Callable[[Batch], str], diff: str
) -> ev.Attachment:
    name = range_text(numbers)
    lines = [f"[From shortlog: the user's log numbers your batches of tool calls. There, {name} is:]"]
    lines += (f"#{number} {describe(batches[number])}" for number in numbers[:_MOST_BATCHES] if number in batches)
    if len(numbers) > _MOST_BATCHES:
        lines.append(f"and {len(numbers) - _MOST_BATCHES} more")
    if diff:
        lines += ["What that changed:", diff]
    return ev.Attachment(name, "\n".join(lines), is_note=True)
