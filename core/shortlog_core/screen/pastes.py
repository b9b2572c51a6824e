"""Large pastes stand in the input line as a short token, and are unfolded when the message is sent."""

import re

from shortlog_core.text import count

_MOST_LINES = 8
_MOST_CHARS = 1_000
_TOKEN = re.compile(r"\[Pasted #\d+: [\d,]+ \w+\]")


class Pastes:
    def __init__(self) -> None:
        self._texts: dict[str, str] = {}

    def fold(self, text: str) -> str:
        """What goes into the input line: a short text itself, or a token for a long one."""
        lines = text.rstrip("\n").count("\n") + 1
        if lines <= _MOST_LINES and len(text) <= _MOST_CHARS:
            return text
        size = count(lines, "line")
        if lines == 1:
            size = count(len(text), "character")
        token = f"[Pasted #{len(self._texts) + 1}: {size}]"
        self._texts[token] = text
        return token

    def unfold(self, typed: str) -> str:
        return _TOKEN.sub(self._text_of, typed)

    def _text_of(self, match: re.Match[str]) -> str:
        token = match.group()
        return self._texts.get(token, token)
