"""What `/diff` is asked for."""

from collections.abc import Sequence
from typing import NamedTuple

from shortlog_core.changes.undo import words_in
from shortlog_core.errors import UserError
from shortlog_core.session.numbering import RANGE, batch_range, range_text
from shortlog_core.text import one_line


class DiffRequest(NamedTuple):
    batches: range | None = None  # None for the whole session
    paths: Sequence[str] = ()  # files or folders, as the user typed them; none for all
    stat: bool = False

    @property
    def title(self) -> str:
        return f"net change of {range_text(self.batches)}" if self.batches else "net change"

    @property
    def if_empty(self) -> str:
        where = f" in {one_line(', '.join(self.paths))}" if self.paths else ""
        return f"There is no net change{where}."


def diff_request(argument: str) -> DiffRequest:
    """Reads `[N[-M]] [--stat] [PATH…]`."""
    words = words_in(argument)
    others = [word for word in words if word not in ("--stat", "--")]
    for word in others:
        if word.startswith("--"):
            raise UserError(f"/diff has no option {one_line(word, 30)}. Give /diff [N[-M]] [--stat] [PATH…].")
    batches = None
    if others and RANGE.fullmatch(others[0]):
        batches = batch_range(others.pop(0))
    return DiffRequest(batches, [word.removeprefix("@") for word in others], stat="--stat" in words)
