"""The lines that an edit removed and added. A label for the edit is asked for with them, and held against them."""

import re
from typing import NamedTuple

from shortlog_core.text import common_start
from shortlog_core.tools.spec import Quote, Use

_COMMENT = r"//|/\*|\*(?:/| |$)|#(?: |$)|-- |<!--"
_PREAMBLE = r"""import |from |package |#!|use |['"]use |"[\w./-]+"$|\)$"""  # as at the top of a new file
_PROSE_ENDINGS = (".md", ".mdx", ".rst", ".txt")  # in these, "# " starts a heading and "* " an item
_MOST_COMPARED_CHARS = 100_000
_MOST_PATHS = 4
_REMOVED_CHARS = 90
_QUOTED_CHARS = 260  # for the removed and the added text together
_LEAD_IN_WORDS = 4  # how many unchanged words are quoted before the first difference


class ChangedLines(NamedTuple):
    removed: list[str]
    added: list[str]


def changed_lines(use: Use) -> ChangedLines:
    """The lines that differ, without their indentation. There are none if the call is not an edit."""
    old, new = use.spec.old_and_new(use)
    return _compared(old[:_MOST_COMPARED_CHARS], new[:_MOST_COMPARED_CHARS])


def _compared(old: str, new: str) -> ChangedLines:
    old_lines = _lines(old)
    new_lines = _lines(new)
    kept = set(old_lines) & set(new_lines)
    removed = [line for line in old_lines if line not in kept]
    added = [line for line in new_lines if line not in kept]
    return ChangedLines(removed, added)


def _lines(text: str) -> list[str]:
    return [" ".join(line.split()) for line in text.split("\n") if line.strip()]


def changes_only_comments(use: Use) -> bool:
    removed, added = changed_lines(use)
    if _is_prose(use) or not (removed or added):
        return False
    return all(re.match(_COMMENT, line) for line in removed + added)


def _is_prose(use: Use) -> bool:
    return any(path.endswith(_PROSE_ENDINGS) for path in use.access.writes)


def edit_evidence(use: Use, quote: Quote, *, worked: bool) -> str:
    """A short account of an edit: its files, and the start of what differs."""
    verb, _ = use.spec.action(use, root="")
    action = verb.past.capitalize() if worked else f"Tried to {verb.base}"
    paths = ", ".join(quote.path(path) for path in use.access.writes[:_MOST_PATHS])
    heading = f"{action} {paths}"
    if quote.hidden:  # a file of secrets: none of its content may be quoted
        return heading
    old, new = use.spec.old_and_new(use)
    # Masking comes first, since a secret such as a private key can span lines, of which only some differ.
    removed, added = _compared(quote.masked(old), quote.masked(new))
    if not _is_prose(use):
        removed = _most_telling_first(removed)
        added = _most_telling_first(added)
    lines = [heading, *_difference(" ".join(removed).split(), " ".join(added).split(), quote)]
    if changes_only_comments(use):
        lines.append("Only comments changed.")
    return "\n".join(lines)


def _most_telling_first(lines: list[str]) -> list[str]:
    """Code, then comments, then imports: either of the last two can fill the whole quotation."""
    return sorted(lines, key=lambda line: (bool(re.match(_PREAMBLE, line)), bool(re.match(_COMMENT, line))))


def _difference(old: list[str], new: list[str], quote: Quote) -> list[str]:
    """The lines that quote the old and the new words. These often begin alike, and most of that is left out."""
    start = max(0, common_start(old, new) - _LEAD_IN_WORDS)
    old_text = " ".join(old[start:])
    new_text = " ".join(new[start:])
    if old and new:
        old_text = quote(old_text, _REMOVED_CHARS)
        return [f"Old: {old_text}", f"New: {quote(new_text, _QUOTED_CHARS - len(old_text))}"]
    if new:
        return [f"Added: {quote(new_text, _QUOTED_CHARS)}"]
    if old:
        return [f"Removed: {quote(old_text, _QUOTED_CHARS)}"]
    return []
