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

    Another provider's ids may not match: litellm, for one, embeds Gemini's long thought signatures in them.
    """
    if re.fullmatch(pattern, call.id):
        return call.id
    return hashlib.sha256(encode(call.id)).hexdigest()[:_HASHED_ID_CHARS]


def valid_name(call: ToolCall) -> str:
    name = re.sub(r"[^A-Za-z0-9_-]", "_", call.name)
    return name[:_MOST_NAME_CHARS] or "unnamed"


def valid_arguments(call: ToolCall) -> str:
    """The arguments as the model wrote them, or "{}" if they did not parse as a JSON object."""
    return call.arguments if call.args else "{}"
