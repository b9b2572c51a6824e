"""What went wrong with a model request, and whether to try again."""

import re
from typing import Literal

from shortlog_core import limits
from shortlog_core.text import one_line

Kind = Literal[
    "transient", "unreachable", "auth", "not_found", "overflow", "rejected", "setup", "stale_thinking", "bad_call"
]
_OVERFLOW = (
    r"(?i)context.?(?:length|window|size|limit)|prompt is too long|too many (?:input )?tokens|input (?:is )?too long"
    r"|input token count.*exceeds|range of input length|maximum prompt length|request.too.large|reduce the length"
)


class ModelError(Exception):
    def __init__(self, kind: Kind, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.kind = kind
        self.retry_after = retry_after


def error_from(status: int | None, body: object, retry_after: float | None = None) -> ModelError:
    """`status` is None for an error object inside a stream, which may carry its own."""
    body = body[0] if isinstance(body, list) and body else body
    error = body.get("error", body) if isinstance(body, dict) else body
    code = error.get("code") if isinstance(error, dict) else None
    message = one_line(
        str(error.get("message") or error.get("detail") or error if isinstance(error, dict) else error), 400
    )
    if status is None and str(code).isdigit():
        status = int(str(code))
    kind: Kind
    if status == 413 or (status != 429 and re.search(_OVERFLOW, f"{code} {message}")):
        kind = "overflow"
    elif status in (401, 403) or re.search(r"(?i)api key not valid|invalid.api.key", message):
        kind = "auth"
    elif re.search(r"(?i)image input is not supported", message):  # llama.cpp says so with a 500
        kind = "rejected"
    elif status == 404:
        kind = "not_found"
    elif code != "insufficient_quota" and (status is None or status in (408, 409, 429) or status >= 500):
        kind = "transient"
    else:
        kind = "rejected"
    return ModelError(kind, f"{status}: {message}" if status else message, retry_after)


def retry_delay(error: ModelError, attempt: int, jitter: float) -> float | None:
    """Seconds to wait after failed attempt number `attempt`, or None to give up. `jitter` is from 0 to 1."""
    if error.kind != "transient" or attempt >= limits.ATTEMPTS or (error.retry_after or 0) > limits.RETRY_WAIT_SECONDS:
        return None
    return max(0.0, error.retry_after) if error.retry_after is not None else 2.0 ** (attempt - 2) * (1 + jitter / 2)


def seconds_to_wait(retry_after: str | None, now: float) -> float | None:
    """A Retry-After header gives seconds or a date."""
    if not retry_after or re.fullmatch(r"\d+(\.\d+)?", retry_after):
        return float(retry_after) if retry_after else None
    from email.utils import mktime_tz, parsedate_tz

    date = parsedate_tz(retry_after)
    return mktime_tz(date) - now if date else None


def rejects_images(error: ModelError) -> bool:
    return (
        error.kind in ("rejected", "not_found") and re.search(r"(?i)image|vision|multi.?modal", str(error)) is not None
    )
