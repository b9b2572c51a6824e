"""What a user may name a session, and when two names are the same."""

import re
from unicodedata import normalize

from shortlog_core.errors import UserError
from shortlog_core.text import printable, revealed

_LONGEST = 50
_LIKE_AN_ID = r"(?i)[0-9a-f]{8}[0-9a-f-]*"  # lists show at least eight digits of an id
_LIKE_A_FLAG_OR_PATH = ("-", "/", ".", "~")


def checked_name(typed: str) -> str:
    """The name as it is stored. Raises UserError for one that could not be shown, or given to `--resume`."""
    name = _tidied(typed)
    if not name:
        raise UserError("A session's name cannot be empty.")
    if len(name) > _LONGEST:
        raise UserError(f"A session's name has at most {_LONGEST} characters, and this one has {len(name)}.")
    if printable(name) != name:
        raise UserError(f'A session\'s name cannot hold control characters, as "{revealed(name)}" does.')
    if name.startswith(_LIKE_A_FLAG_OR_PATH):
        raise UserError(f'A session\'s name cannot start with "{name[0]}", or it would look like a flag or a path.')
    if re.fullmatch(_LIKE_AN_ID, name):
        raise UserError(f'"{name}" looks like a session\'s id. Add a word to it.')
    return name


def is_same_name(first: str, second: str) -> bool:
    return _tidied(first).casefold() == _tidied(second).casefold()


def without_quotes(argument: str) -> str:
    """A slash command's argument, without the quotes that a shell would have needed around it."""
    for quote in "'\"":
        if len(argument) > 1 and argument[0] == argument[-1] == quote:
            return argument[1:-1]
    return argument


def _tidied(typed: str) -> str:
    return normalize("NFC", " ".join(typed.split()))
