"""Rewording a tool's error, which was written for a model, for the user. The tool may be another agent's."""

import re

_ERROR_TAG = re.compile(r"</?tool_use_error>")
_PLAIN_WORDS = {
    "old_string": "the text to replace",
    "new_string": "its replacement",
    ", but replace_all is false": "",
    "apply_patch verification failed: ": "",
}
_SENTENCE_BREAK = re.compile(r"(?<=\.) (?=[A-Z])")
_MOST_CHARS_READ = 1_000


def is_tagged(error: str) -> bool:
    """Whether the text is Claude Code's own report about a call, as opposed to the tool's output."""
    return bool(_ERROR_TAG.match(error))


def without_tags(error: str) -> str:
    return _ERROR_TAG.sub("", error)


def in_plain_words(error: str) -> str:
    error = without_tags(error)
    for for_model, for_user in _PLAIN_WORDS.items():
        error = error.replace(for_model, for_user)
    return error


def cause(error: str) -> str:
    """The error's first sentence, which says what went wrong. What follows it tells the model what to do instead."""
    for line in in_plain_words(error[:_MOST_CHARS_READ]).split("\n"):
        if line.strip() and not line.startswith("#"):  # some MCP servers begin with a heading, such as `### Error`
            return _SENTENCE_BREAK.split(line.strip())[0].rstrip(".:")
    return ""
