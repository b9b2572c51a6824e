"""Sanitising an earlier tool call's id, name and arguments, so that any provider accepts it in the history."""

import hashlib
import re

from shortlog_core.events import ToolCall
from shortlog_core.models.request import encode

_USUAL_ID = r"[A-Za-z0-9_-]{1,40}"
_HASHED_ID_CHARS = 9  # Mistral takes no other length
_MOST_NAME_CHARS = 64


def portable_id(call: ToolCall, pattern: str = _USUAL_ID) -> str:
    """The call's id if it matches `pattern`, or else a short hash of the id.

    An id from a different provider may not match. For example, litellm puts Gemini's long thought signature in the id.
    """
    if re.fullmatch(pattern, call.id):
        return call.id
    return hashlib.sha256(encode(call.id)).hexdigest()[:_HASHED_ID_CHARS]


def valid_name(call: ToolCall) -> str:
    name = re.sub(r"[^A-Za-z0-9_-]", "_", call.name)
    return name[:_MOST_NAME_CHARS] or "unnamed"


def valid_arguments(call: ToolCall) -> str:
    """The arguments as the model wrote them, or "{}" if they did not parse as a JSON object."""
    parsed = call.args  # {} if parsing failed
    return call.arguments if parsed else "{}"
