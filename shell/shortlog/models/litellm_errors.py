"""Converting an exception from litellm to a ModelError.

litellm wraps the exceptions of several SDKs, so they are recognised by class name rather than imported.
"""

import ast
import json
import re
import time
from contextlib import suppress

from shortlog_core.models.errors import ModelError, error_from, seconds_to_wait
from shortlog_core.models.model import Model
from shortlog_core.models.providers import missing_key

_CANNOT_CONNECT = "ConnectError|ConnectorError|ConnectionRefused|gaierror"
_CONNECTION_LOST = "RemoteProtocolError|ReadError|PayloadError|ServerDisconnected"
_NO_KEY = r"(?i)missing.*(?:api.key|credentials)|api_key client option must be set"
_LEADING_CLASS_NAMES = r"^(?:litellm\.\w+: |\w+(?:Error|Exception):? (?:- )?)+"
_JSON_AS_BYTES = r"""\bb(['"])[\[{].*\1"""  # b'{"error": …}'


def model_error(error: Exception, model: Model) -> ModelError:
    causes = _causes(error)
    outermost = causes[0]
    class_names = " ".join(type(cause).__name__ for cause in causes)
    message = re.sub(_LEADING_CLASS_NAMES, "", str(outermost))
    if re.search(_CANNOT_CONNECT, class_names):
        return ModelError("unreachable", f"cannot connect to {model.provider} ({causes[-1]})")
    if re.search(_CONNECTION_LOST, class_names):
        return ModelError("transient", "the connection was lost")
    if re.search(_NO_KEY, message):
        return missing_key(model)
    if "Timeout" in class_names:
        return ModelError("transient", "no answer in time")
    headers = getattr(outermost, "litellm_response_headers", None) or {}
    wait = seconds_to_wait(headers.get("retry-after"), time.time())
    status = getattr(outermost, "status_code", 400)
    if "ContextWindowExceeded" in class_names:
        status = 413  # Content Too Large, which `error_from` treats as a context window overflow
    return error_from(status, _body(causes, message), wait, model.vendor)


def _causes(error: Exception) -> list[BaseException]:
    """The exception, then its cause, and so on. A wrapper that has an `original_exception` is skipped."""
    causes: list[BaseException] = []
    cause: BaseException | None = getattr(error, "original_exception", None) or error
    while cause and cause not in causes:
        causes.append(cause)
        cause = cause.__cause__ or cause.__context__
    return causes


def _body(causes: list[BaseException], message: str) -> object:
    """The provider's error body, from the innermost exception that has one, or else parsed from the message."""
    for cause in reversed(causes):
        body = getattr(cause, "body", None)
        if isinstance(body, dict):
            return body
    return _json_in(message)


def _json_in(message: str) -> object:
    """The JSON embedded in litellm's message, or the message itself if it has none. The JSON may be in a bytes repr."""
    with suppress(SyntaxError, ValueError):  # `index` also raises ValueError, if the message has no "{"
        if literal := re.search(_JSON_AS_BYTES, message):
            message = ast.literal_eval(literal.group()).decode(errors="replace")
        body, _ = json.JSONDecoder().raw_decode(message, message.index("{"))
        return body
    return message
