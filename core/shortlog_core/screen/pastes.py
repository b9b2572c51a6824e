"""Shortening large pastes in the input line.

A large paste is shown as a placeholder such as `[Pasted #1: 40 lines]`, and restored when the message is sent.
"""

import re

from shortlog_core.text import count

_MOST_LINES = 8
_MOST_CHARS = 1_000
_PLACEHOLDER = re.compile(r"\[Pasted #\d+: [\d,]+ \w+\]")


class Pastes:
    def __init__(self) -> None:
        self._texts: dict[str, str] = {}  # the pasted text, by its placeholder

    def fold(self, text: str) -> str:
        """The text to put in the input line: a short paste unchanged, or a placeholder for a long one."""
        lines = text.rstrip("\n").count("\n") + 1
        if lines <= _MOST_LINES and len(text) <= _MOST_CHARS:
            return text
        size = count(lines, "line")
        if lines == 1:
            size = count(len(text), "character")
        placeholder = f"[Pasted #{len(self._texts) + 1}: {size}]"
        self._texts[placeholder] = text
        return placeholder

    def unfold(self, typed: str) -> str:
        """The typed text with each placeholder replaced by the text that was pasted."""
        return _PLACEHOLDER.sub(self._text_of, typed)

    def _text_of(self, match: re.Match[str]) -> str:
        placeholder = match.group()
        return self._texts.get(placeholder, placeholder)
