"""Putting back the leading tabs that the patch of one of Claude Code's edits shows as two spaces each.

The patch alone cannot tell a tab from two spaces. So each line is looked up in texts that have it as it really is.
"""

import re
import zlib
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_TAB_AS_SHOWN = "  "
_LEADING_TABS = re.compile(r"^\t+", re.MULTILINE)
_SHOWN_INDENT = re.compile(r"^(?:  )+")
_MOST_TEXTS_KEPT = 20  # of one file


class SeenTexts:
    """What the session has shown of each file. Only texts that are indented by tabs need to be kept."""

    def __init__(self) -> None:
        self._with_tabs: dict[str, deque[bytes]] = defaultdict(lambda: deque(maxlen=_MOST_TEXTS_KEPT))  # compressed
        self._paths_with_spaces: set[str] = set()

    def add_part(self, path: str, text: str) -> None:
        if _has_indent(text, "\t"):
            self._with_tabs[path].appendleft(zlib.compress(text.encode(errors="replace"), level=1))
        elif _has_indent(text, _TAB_AS_SHOWN):
            self._paths_with_spaces.add(path)

    def set_whole(self, path: str, text: str) -> None:
        self._with_tabs.pop(path, None)
        self._paths_with_spaces.discard(path)
        self.add_part(path, text)

    def has_only_spaces(self, path: str) -> bool:
        """Whether indented lines of the file have been seen, and none of them had a tab."""
        return path in self._paths_with_spaces and path not in self._with_tabs

    def with_tabs(self, path: str) -> list[str]:
        """The texts of the file that are indented by tabs, newest first."""
        return [zlib.decompress(text).decode() for text in self._with_tabs.get(path, ())]


class RestoredPatch(NamedTuple):
    text: str
    is_guessed: bool  # the indentation of some line is not known


def restored(patch: str, before: Sequence[str], after: Sequence[str]) -> RestoredPatch:
    """`before` and `after` are texts from the file before and after the edit, the most reliable first."""
    lines = patch.split("\n")
    wanted = {line[1:] for line in lines if line[1:].startswith(_TAB_AS_SHOWN)}
    old_forms = _real_forms(wanted, before)
    new_forms = _real_forms(wanted, after)
    uses_tabs = any(_has_indent(text, "\t") for text in (*before, *after))
    is_guessed = False
    for index, line in enumerate(lines):
        sign = line[:1]
        shown = line[1:]
        if shown not in wanted:
            continue
        forms: set[str] = set()
        if sign != "+":
            forms |= old_forms.get(shown, set())
        if sign != "-":
            forms |= new_forms.get(shown, set())
        if len(forms) == 1:
            lines[index] = sign + forms.pop()
            continue
        is_guessed = True
        if uses_tabs:
            lines[index] = sign + _SHOWN_INDENT.sub(lambda indent: indent[0].replace(_TAB_AS_SHOWN, "\t"), shown)
    return RestoredPatch("\n".join(lines), is_guessed)


def _real_forms(wanted: set[str], texts: Iterable[str]) -> dict[str, set[str]]:
    """For each of a patch's `wanted` lines, the lines that are shown like it in the first text that has any."""
    forms: dict[str, set[str]] = {}
    for text in texts:
        missing = wanted - forms.keys()
        if not missing:
            break
        shown_text = _LEADING_TABS.sub(lambda tabs: _TAB_AS_SHOWN * len(tabs[0]), text)
        for shown, real in zip(shown_text.split("\n"), text.split("\n"), strict=True):
            if shown in missing:
                forms.setdefault(shown, set()).add(real)
    return forms


def _has_indent(text: str, indent: str) -> bool:
    return text.startswith(indent) or f"\n{indent}" in text
