"""Narrowing a list of options to those that fit what the user has typed."""

from collections.abc import Sequence
from typing import NamedTuple


class Filtered(NamedTuple):
    """The rows of a list. Each is what Enter would give: an option's index, or the typed text itself."""

    rows: Sequence[int | str]
    marked: int = 0  # a place in `rows`

    def moved(self, by: int) -> "Filtered":
        if not self.rows:
            return self
        return self._replace(marked=(self.marked + by) % len(self.rows))

    def options_only(self) -> "Filtered":
        """Without the typed text, for a list to which that is no answer."""
        rows = [row for row in self.rows if isinstance(row, int)]
        return Filtered(rows, marked=self.marked if self.marked < len(rows) else 0)


def numbered(options: Sequence[str], typed: str) -> int | None:
    """The index of the option whose number was typed, if one was."""
    numbers = [str(number) for number in range(1, len(options) + 1)]
    return numbers.index(typed) if typed in numbers else None


def unfiltered(options: Sequence[str], typed: str) -> Filtered:
    """All the options, and then any typed text that is not an option's number. The mark is on what was typed."""
    indexes = range(len(options))
    if not typed:
        return Filtered(indexes)
    chosen = numbered(options, typed)
    if chosen is not None:
        return Filtered(indexes, marked=chosen)
    return Filtered([*indexes, typed], marked=len(options))


def filtered(options: Sequence[str], typed: str) -> Filtered:
    """The options that contain every typed word, and then the text itself, which may be a name that is not listed."""
    if not typed or numbered(options, typed) is not None:
        return unfiltered(options, typed)
    wanted = typed.casefold()
    words = wanted.split()
    matches = [index for index, option in enumerate(options) if all(word in option.casefold() for word in words)]
    rows: list[int | str] = [*matches, typed]
    for place, index in enumerate(matches):
        if wanted in _names_of(options[index]):
            return Filtered(rows, marked=place)
    if "/" in typed:  # a full name or a URL: `openai/gpt-5` must not turn into `openai/gpt-5-mini`
        return Filtered(rows, marked=len(matches))
    return Filtered(rows)


def _names_of(option: str) -> tuple[str, str]:
    """An option's first word, with and without a provider's prefix."""
    first_word = option.casefold().strip().partition(" ")[0].removesuffix(":")
    return first_word, first_word.rpartition("/")[2]
