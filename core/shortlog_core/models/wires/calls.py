"""An earlier call, in a form that every provider takes back."""

import hashlib
import re

from shortlog_core.events import ToolCall
from shortlog_core.models.request import encode

_USUAL_ID = r"[A-Za-z0-9_-]{1,40}"
_MADE_ID_CHARS = 9  # Mistral takes no other length
_MOST_NAME_CHARS = 64


def portable_id(call: ToolCall, form: str = _USUAL_ID) -> str:
    """The call's id if it has this form, or else a hash of it. litellm puts Gemini's long signatures in ids."""
    if re.fullmatch(form, call.id):
        return call.id
    return hashlib.sha256(encode(call.id)).hexdigest()[:_MADE_ID_CHARS]


def valid_name(call: ToolCall) -> str:
    name = re.sub(r"[^A-Za-z0-9_-]", "_", call.name)
    return name[:_MOST_NAME_CHARS] or "unnamed"


def valid_arguments(call: ToolCall) -> str:
    return call.arguments if call.args else "{}"
