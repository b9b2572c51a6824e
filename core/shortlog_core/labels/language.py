"""Asking for a label in the conversation's language."""

import re

from shortlog_core.labels.truncate import truncate

_SCRIPTS = {"Japanese": "[\u3040-\u30ff]", "Korean": "[\uac00-\ud7af]", "Chinese": "[\u4e00-\u9fff]"}
# Common words of other languages in Latin script that are not English words too.
_FOREIGN = (
    r"\b(?:que|les|des|une|est|dans|pour|vais|je|le|la|du|el|los|las|una|para|por|voy|vou|uma|não|del|il|che|della"
    r"|der|das|und|ich|nicht|ist|den|ein|eine|bitte|zu|het|een|ik|och|att|jag|nie|się|jest|bir|için|yang|saya|untuk)\b"
)


def language_hint(text: str) -> str:
    """A line for the request, or "" for English, which the examples already show."""
    prose = re.sub(r"(?s)```.*?```|`[^`]*`|\S+[/_.]\w\S*", " ", text[:400], flags=re.A)
    for name, letters in _SCRIPTS.items():
        if len(re.findall(letters, prose)) >= 2:
            return f"Write the label in {name}."
    accented = sum(letter.isalpha() and not letter.isascii() for letter in prose)
    if accented + len(re.findall(_FOREIGN, prose.lower())) < 2:
        return ""
    return f'Write the label in the language of "{truncate(" ".join(prose.split()), 60)}".'
