"""An earlier call, in a form that every provider takes back."""

import hashlib
import re

from shortlog_core.events import ToolCall
from shortlog_core.models.request import encode


def portable_id(call: ToolCall, form: str = r"[A-Za-z0-9_-]{1,40}") -> str:
    """Another provider's may not fit: litellm puts Gemini's signatures in ids."""
    return call.id if re.fullmatch(form, call.id) else hashlib.sha256(encode(call.id)).hexdigest()[:9]


def valid_name(call: ToolCall) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", call.name)[:64] or "unnamed"


def valid_arguments(call: ToolCall) -> str:
    return call.arguments if call.args else "{}"
