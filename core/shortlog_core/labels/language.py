"""Asking for a label in the conversation's language, with a verb that the guard will know."""

import re

from shortlog_core.labels.truncate import truncate

_SIGNS = {
    "Japanese": "[\u3040-\u30ff]",
    "Korean": "[\uac00-\ud7af]",
    "Chinese": "[\u4e00-\u9fff]",
    "German": r"\b(?:der|das|und|ich|nicht|ist|den|dem|ein|eine|bitte|zu|jetzt|mir|für)\b|ß|\bdie [^\W\d]",
}
# Common words of other languages in Latin script that are not English words too.
_FOREIGN = (
    r"\b(?:que|les|des|une|est|dans|pour|vais|je|le|la|du|el|los|las|una|para|por|voy|vou|uma|não|del|il|che|della"
    r"|der|das|und|ich|nicht|ist|den|ein|eine|bitte|zu|het|een|ik|och|att|jag|nie|się|jest|bir|için|yang|saya|untuk)\b"
)
_VERBS = {
    "Chinese": {"Read": "读取", "Searched": "搜索", "Checked": "查看", "Ran": "运行", "Failed": "失败"},
    "German": {
        "Read": "gelesen",
        "Searched": "gesucht",
        "Checked": "geprüft",
        "Ran": "ausgeführt",
        "Failed": "fehlgeschlagen",
    },
    "Japanese": {"Read": "確認", "Searched": "検索", "Checked": "確認", "Ran": "実行", "Failed": "失敗"},
    "Korean": {"Read": "확인", "Searched": "검색", "Checked": "확인", "Ran": "실행", "Failed": "실패"},
}


def language_of(text: str) -> str:
    """Its name, or "" for one that is only known not to be English."""
    prose = _prose(text).lower()
    for name, signs in _SIGNS.items():
        if len(re.findall(signs, prose)) >= 2:
            return name
    accented = sum(letter.isalpha() and not letter.isascii() for letter in prose)
    return "English" if accented + len(re.findall(_FOREIGN, prose)) < 2 else ""


def cue(text: str, opening: str) -> str:
    """The request's last line. `opening` is English, and "" where the verb is left to the model."""
    language = language_of(text)
    if language == "English":
        return f"Start with: {opening}" if opening else ""
    verb = opening.partition(" ")[0]
    verb = "Checked" if verb in ("Listed", "Looked") else verb
    if not language:
        ask = f'Write the label in the language of "{truncate(" ".join(_prose(text).split()), 60)}".'
        return f'{ask} Its verb means "{opening}".' if opening else ask
    ask = f"Write the label in {language}."
    if word := _VERBS[language].get(verb):
        return f"{ask} {'Start' if language == 'Chinese' and verb != 'Failed' else 'End'} with: {word}"
    return ask


def _prose(text: str) -> str:
    return re.sub(r"(?s)```.*?```|`[^`]*`|[!-~]+[/_.]\w[!-~]*", " ", text[:400], flags=re.A)
