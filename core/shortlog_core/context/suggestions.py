"""Asking the fast model to guess the user's next message, which is then offered as a suggestion."""

from collections.abc import Sequence

from shortlog_core.events import Json
from shortlog_core.labels.clean import clean_label
from shortlog_core.labels.truncate import truncate
from shortlog_core.secrets import mask_secrets

_SYSTEM = (
    "You see the last exchange between a user and a coding agent. Reply with the message that the user will most "
    "likely type next: an instruction of 2 to 10 words, in their language. If none is likely, reply NONE."
)
_EXCERPT_CHARS = 500
_TAIL_CHARS = 300


def suggestion_messages(request: str, answer: str, secrets: Sequence[str]) -> list[Json]:
    exchange = f"User: {_excerpt(request, secrets)}\nAgent: {_excerpt(answer, secrets)}"
    return [{"role": "system", "content": _SYSTEM}, {"role": "user", "content": exchange}]


def _excerpt(text: str, secrets: Sequence[str]) -> str:
    return truncate(mask_secrets(text, secrets), _EXCERPT_CHARS, tail=_TAIL_CHARS)


def clean_suggestion(reply: str) -> str:
    """The suggestion in the fast model's reply, or "" if the reply has no usable suggestion."""
    text = clean_label(reply).removeprefix("User: ")
    # The user may accept a suggestion without reading it, so it must not run a command (/, !) or attach a file (@).
    has_effects = text.startswith(("/", "!")) or "@" in text
    was_cut = text.endswith("…")  # `clean_label` clips long text
    if text.upper() == "NONE" or has_effects or was_cut:
        return ""
    return text
