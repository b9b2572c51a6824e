"""Shortening large pastes in the input line, and standing in for pasted images.

A large paste is shown as a placeholder such as `[Pasted #1: 40 lines]`, and restored when the message is sent. An
image is shown as `[Image 1]`, and is attached if that is still in the message.
"""

import re

from shortlog_core.events import Attachment
from shortlog_core.text import count

_MOST_LINES = 8
_MOST_CHARS = 1_000
_PLACEHOLDER = re.compile(r"\[Pasted #\d+: [\d,]+ \w+\]")


class Pastes:
    def __init__(self) -> None:
        self._texts: dict[str, str] = {}  # the pasted text, by its placeholder
        self._images: list[Attachment] = []  # each is named by its placeholder

    def add_image(self, data_url: str) -> str:
        """Keeps an image, and returns its placeholder."""
        placeholder = f"[Image {len(self._images) + 1}]"  # not `#1`, which would name a batch
        self._images.append(Attachment(placeholder, image=data_url))
        return placeholder

    def images_in(self, typed: str) -> tuple[Attachment, ...]:
        named = (image for image in self._images if image.name in typed)
        return tuple(sorted(named, key=lambda image: typed.index(image.name)))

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
