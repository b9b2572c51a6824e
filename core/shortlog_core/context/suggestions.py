"""A guess at the user's next message, from the fast model."""

from collections.abc import Sequence

from shortlog_core.events import Json
from shortlog_core.labels.clean import clean_label
from shortlog_core.labels.truncate import truncate
from shortlog_core.secrets import mask_secrets

_SYSTEM = (
    "You see the last exchange between a user and a coding agent. Reply with the message that the user will most "
    "likely type next: an instruction of 2 to 10 words, in their language. If none is likely, reply NONE."
)


def suggestion_messages(request: str, answer: str, secrets: Sequence[str]) -> list[Json]:
    request, answer = (truncate(mask_secrets(text, secrets), 500, tail=300) for text in (request, answer))
    return [{"role": "system", "content": _SYSTEM}, {"role": "user", "content": f"User: {request}\nAgent: {answer}"}]


def clean_suggestion(reply: str) -> str:
    """Tab and Enter would send it unread, so it may not be a command or attach a file."""
    text = clean_label(reply).removeprefix("User: ")
    unfit = text.upper() == "NONE" or text.startswith(("/", "!")) or "@" in text or text.endswith("…")
    return "" if unfit else text
