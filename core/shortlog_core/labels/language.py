"""Asking for a label in the conversation's language, with a verb that the guard recognises."""

import re

from shortlog_core.labels.truncate import truncate

_SAMPLE_CHARS = 400
_QUOTED_CHARS = 60
_ENOUGH_SIGNS = 2  # a single match could be a name or a loanword
_CODE = (
    r"```.*?```"
    r"|`[^`]*`"
    r"|[!-~]+[/_.]\w[!-~]*"  # a path or an identifier
)
# The characters or common words that identify each language. Japanese is tested before Chinese, because Japanese text
# has Chinese characters too.
_SIGNS = {
    "Japanese": "[\u3040-\u30ff]",  # kana
    "Korean": "[\uac00-\ud7af]",  # hangul
    "Chinese": "[\u4e00-\u9fff]",
    "German": r"\b(?:der|das|und|ich|nicht|ist|den|dem|ein|eine|bitte|zu|jetzt|mir|für)\b|ß|\bdie [^\W\d]",
}
# Common words of French, Spanish, Dutch and other languages in Latin script. Words that English shares are left out.
_FOREIGN = (
    r"\b(?:que|les|des|une|est|dans|pour|vais|je|le|la|du|el|los|las|una|para|por|voy|vou|uma|não|del|il|che|della"
    r"|der|das|und|ich|nicht|ist|den|ein|eine|bitte|zu|het|een|ik|och|att|jag|nie|się|jest|bir|için|yang|saya|untuk)\b"
)
# Translations of the verbs that a label request may suggest.
_VERBS = {
    "Chinese": {"Checked": "查看", "Ran": "运行", "Failed": "失败"},
    "German": {"Checked": "geprüft", "Ran": "ausgeführt", "Failed": "fehlgeschlagen"},
    "Japanese": {"Checked": "確認", "Ran": "実行", "Failed": "失敗"},
    "Korean": {"Checked": "확인", "Ran": "실행", "Failed": "실패"},
}


def language_of(text: str) -> str:
    """The name of the text's language: "English", a key of _SIGNS, or "" for any other language."""
    prose = _prose(text).lower()
    for name, signs in _SIGNS.items():
        if len(re.findall(signs, prose)) >= _ENOUGH_SIGNS:
            return name
    signs_of_another = foreign_letters(prose) + re.findall(_FOREIGN, prose)
    return "" if len(signs_of_another) >= _ENOUGH_SIGNS else "English"


def is_one_word(text: str) -> bool:
    """Whether the text is a single word. A whole Chinese clause has no spaces, and is not one."""
    return " " not in text and not re.search(_SIGNS["Chinese"], text)


def foreign_letters(text: str) -> list[str]:
    """The letters in the text that English does not have."""
    return [letter for letter in text if letter.isalpha() and not letter.isascii()]


def cue(conversation: str, verb: str) -> str:
    """The last line of a label request, which names the language and suggests a verb. It is "" for English.

    `verb` is in English, such as "Ran", or "" to let the model choose.
    """
    language = language_of(conversation)
    if language == "English":
        return ""
    if language:
        return _cue_in(language, verb)
    return _cue_by_example(conversation, verb)


def _cue_in(language: str, verb: str) -> str:
    """Told only the language, a small model answers in English. A word to start or end with keeps it from that."""
    request = f"Write the label in {language}."
    if not verb:
        return request
    translated = _VERBS[language][verb]
    # Chinese starts with the verb, but puts "failed" last. The other languages always end with the verb.
    if language == "Chinese" and verb != "Failed":
        return f"{request} Start with: {translated}"
    return f"{request} End with: {translated}"


def _cue_by_example(conversation: str, verb: str) -> str:
    """The cue when the language cannot be named: it quotes the conversation as a sample of the language."""
    example = " ".join(_prose(conversation).split())
    request = f'Write the label in the language of "{truncate(example, _QUOTED_CHARS)}".'
    if verb:
        request += f' Its verb means "{verb}".'
    return request


def _prose(text: str) -> str:
    """The start of the text, without its code."""
    return re.sub(_CODE, " ", text[:_SAMPLE_CHARS], flags=re.ASCII | re.DOTALL)
