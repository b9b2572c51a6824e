"""What went wrong with a model request, and whether to try again."""

import json
import re
from contextlib import suppress
from typing import Literal

from shortlog_core import limits
from shortlog_core.models import rate_limits
from shortlog_core.text import one_line
from shortlog_core.values import Json

ErrorKind = Literal[
    "transient",
    "rate_limit",  # a limit that clears within a minute, or when the provider says
    "daily_limit",
    "over_allowance",  # a single request exceeds the account's tokens-per-minute limit
    "unreachable",
    "auth",
    "quota",  # the account has no credit left
    "not_found",
    "overflow",  # the request does not fit the context window
    "rejected",  # any other failure that a plain retry cannot fix
    "setup",  # a problem on this machine; the message already says how to fix it
    "no_key",
    "stale_thinking",  # the provider rejects the earlier reasoning blocks that were sent back to it
    "bad_call",  # the provider could not parse the model's tool call
    "bad_reply",  # the reply was empty, or had a tool call written as plain text
]
_MOST_MESSAGE_CHARS = 400
_FIRST_BACKOFF_SECONDS = 0.5
# Providers report a context window overflow in three ways, one for each of the next three patterns.
_CONTEXT_NAMED = r"(?i)context.?(?:length|window|size|limit)"
_INPUT_TOO_LONG = r"""(?ix)
    \b(?:prompt|input|body)
    (?:\ [\w(),]+){0,4}  # up to four more words
    \ (?:too\ long|too\ large|exceed|longer\ than)
"""
_INPUT_LIMIT_NAMED = (
    r"(?i)(?:max\w*|range of)[ _](?:allowed )?(?:prompt|input)[ _](?:length|tokens)"
    r"|too many (?:input )?tokens"
    r"|model token limit"
    r"|token limit exceeded"
    r"|request.too.large"
    r"|reduce the length"
)
_NO_SUCH_MODEL = (
    r"(?i)model_not_found"
    r"|\bmodel\b(?: \S+)? (?:is |was |does )?not (?:found|exist)"
    r"|(?:invalid|unknown|not a valid) model\b"
    r"|supported api model names"
)
# A server answers 500 when the model's chat template raises an exception. Unlike other 500s, a retry cannot help.
_REFUSED_BY_TEMPLATE = r"(?i)jinja exception|unexpected reasoning.effort|image input is not supported"
_NO_QUOTA = r"(?i)insufficient[_ ](?:quota|balance|credits)|credit balance is too low|exceeded_current_quota|billing_"
_STALE_THINKING = r"(?i)signature.{0,20}thinking|thinking.{0,40}cannot be modified|encrypted.content.{0,80}verif"
_ABOUT_IMAGES = r"(?i)image|vision|multi.?modal"
_IMAGE_SIZE_OR_FORMAT = (
    r"(?i)dimension|pixel|too (?:large|wide|tall|big|small)|exceed|width|height|aspect"
    r"|format|media.type|decode|could not process|corrupt|valid image"
)
# Anthropic's and OpenAI's errors inside a stream have a type and no status.
_STATUS_BY_ERROR_TYPE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "permission_error": 403,
    "not_found_error": 404,
    "rate_limit_error": 429,
}


class ModelError(Exception):
    """A failed request. `retry_after` is the seconds to wait before retrying, if the provider gave a figure."""

    def __init__(self, kind: ErrorKind, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.kind = kind
        self.retry_after = retry_after


def error_from(status: int | None, body: object, retry_after: float | None = None, vendor: str = "") -> ModelError:
    """The ModelError for a provider's error response.

    `status` is the HTTP status. It is None for an error inside a stream, whose body may give a status instead.
    """
    error = _error_in(body)
    message = one_line(_message(error), _MOST_MESSAGE_CHARS)
    status = status or _status_in(error)
    codes_and_message = f"{error.get('code')} {error.get('type')} {message}"
    kind = _rate_limit_kind(status, str(error), vendor) or _general_kind(status, codes_and_message)
    if retry_after is None:
        retry_after = rate_limits.stated_wait(str(error))
    elif kind == "daily_limit" and retry_after <= limits.RETRY_WAIT_SECONDS:
        kind = "rate_limit"  # the daily limit is a rolling window, and the wait is short enough to retry
    if status:
        message = f"{status}: {message}"
    return ModelError(kind, message, retry_after)


def _status_in(error: Json) -> int | None:
    for key in ("code", "status_code"):
        if re.fullmatch(r"[45]\d\d", str(error.get(key))):
            return int(error[key])
    return _STATUS_BY_ERROR_TYPE.get(str(error.get("type")))


def _error_in(body: object) -> Json:
    """The object that describes the error. Providers wrap it in a list or under "error", or give only text."""
    if isinstance(body, list) and body:
        body = body[0]
    if isinstance(body, dict) and body.get("error"):
        body = body["error"]
    if isinstance(body, dict):
        return body
    return {"message": body}


def _message(error: Json) -> str:
    metadata = error.get("metadata")
    if isinstance(metadata, dict) and metadata.get("raw"):  # OpenRouter nests the upstream provider's error here
        upstream_error = metadata["raw"]
        with suppress(TypeError, ValueError):
            upstream_error = json.loads(upstream_error)
        return _message(_error_in(upstream_error))
    message = str(error.get("message") or error.get("detail") or error)
    exception_start = message.rfind("Jinja Exception:")
    if exception_start >= 0:  # llama.cpp quotes the chat template's source before the exception itself
        return message[exception_start:]
    return message


def _rate_limit_kind(status: int | None, text: str, vendor: str) -> ErrorKind | None:
    """The kind of rate limit that the error reports, or None if the text names none."""
    if status not in (None, 413, 429):  # 413 is Content Too Large, and 429 is Too Many Requests
        return None
    if status == 429 and rate_limits.is_daily(text):
        return "daily_limit"
    if not rate_limits.is_by_the_minute(text, vendor):
        return None
    if rate_limits.never_fits(status, text):
        return "over_allowance"
    return "rate_limit"


def _general_kind(status: int | None, text: str) -> ErrorKind:
    if "tool_use_failed" in text:
        return "bad_call"
    if status == 402 or re.search(_NO_QUOTA, text):  # 402 is Payment Required
        return "quota"
    if status == 429:
        return "rate_limit"
    if status == 413 or _says_overflow(text):
        return "overflow"
    if _is_about_the_key(status, text):
        return "auth"
    if re.search(_STALE_THINKING, text):
        return "stale_thinking"
    if re.search(_REFUSED_BY_TEMPLATE, text):
        return "rejected"
    if status == 404 or re.search(_NO_SUCH_MODEL, text):
        return "not_found"
    if status is None or status in (408, 409) or status >= 500:  # 408 is a timeout, and 409 a conflict
        return "transient"
    return "rejected"


def _says_overflow(text: str) -> bool:
    if re.search(_CONTEXT_NAMED, text) or re.search(_INPUT_LIMIT_NAMED, text):
        return True
    # "Input image too large" is about one image, not the context window.
    return re.search(_INPUT_TOO_LONG, text) is not None and "image" not in text.lower()


def _is_about_the_key(status: int | None, text: str) -> bool:
    if status in (None, 400):  # xAI and Gemini refuse a key with a 400
        return re.search(r"(?i)api.?key", text) is not None
    return status in (401, 403) or re.search(r"(?i)invalid.api.key", text) is not None


def retry_delay(error: ModelError, attempt: int, jitter: float) -> float | None:
    """Seconds to wait after failed attempt number `attempt`, or None to give up. `jitter` is random, from 0 to 1."""
    if error.kind not in ("transient", "rate_limit") or attempt >= limits.ATTEMPTS:
        return None
    if error.retry_after is not None:
        if error.retry_after > limits.RETRY_WAIT_SECONDS:
            return None
        return max(0.0, error.retry_after)
    if error.kind == "rate_limit":
        return rate_limits.default_wait(attempt) + jitter
    backoff = _FIRST_BACKOFF_SECONDS * 2.0 ** (attempt - 1)
    return backoff * (1 + jitter / 2)


def seconds_to_wait(retry_after: str | None, now: float) -> float | None:
    """The seconds that a Retry-After header asks to wait, or None. The header holds either seconds or an HTTP date."""
    if not retry_after:
        return None
    if re.fullmatch(r"\d+(\.\d+)?", retry_after):
        return float(retry_after)
    from email.utils import mktime_tz, parsedate_tz

    date = parsedate_tz(retry_after)
    if date is None:
        return None
    return mktime_tz(date) - now


def rejects_images(error: ModelError) -> bool:
    """Whether the request was rejected because of images: either all images, or one in particular."""
    return error.kind in ("rejected", "not_found") and re.search(_ABOUT_IMAGES, str(error)) is not None


def rejects_one_image(error: ModelError) -> bool:
    """Whether the error is about one image's size or format, so that the model may still accept other images."""
    return rejects_images(error) and re.search(_IMAGE_SIZE_OR_FORMAT, str(error)) is not None
