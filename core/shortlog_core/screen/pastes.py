"""Large pastes stand in the input line as a short token, and are unfolded when the message is sent."""

import re

from shortlog_core.text import count

_MOST_LINES = 8
_MOST_CHARS = 1_000


class Pastes:
    def __init__(self) -> None:
        self._texts: dict[str, str] = {}

    def fold(self, text: str) -> str:
        lines = text.rstrip("\n").count("\n") + 1
        if lines <= _MOST_LINES and len(text) <= _MOST_CHARS:
            return text
        token = (
            f"[Pasted #{len(self._texts) + 1}: {count(lines, 'line') if lines > 1 else count(len(text), 'character')}]"
        )
        self._texts[token] = text
        return token

    def unfold(self, typed: str) -> str:
        return re.sub(r"\[Pasted #\d+: [\d,]+ \w+\]", lambda token: self._texts.get(token[0], token[0]), typed)
