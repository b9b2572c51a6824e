"""What went wrong with a model request, and whether to try again."""

import json
import re
from contextlib import suppress
from typing import Literal

from shortlog_core import limits
from shortlog_core.models import rate_limits
from shortlog_core.models.model import Model
from shortlog_core.text import one_line
from shortlog_core.values import Json

ErrorKind = Literal[
    "transient",
    "rate_limit",  # it clears within a minute, or when the provider says
    "daily_limit",
    "over_allowance",  # one request is larger than all that the account may send in a minute
    "unreachable",
    "auth",
    "quota",
    "not_found",
    "overflow",
    "rejected",
    "setup",
    "no_key",
    "stale_thinking",
    "bad_call",
    "bad_reply",
]
# Providers word an overflow in three ways.
_CONTEXT_NAMED = r"context.?(?:length|window|size|limit)"
_INPUT_TOO_LONG = r"\b(?:prompt|input|body)(?: [\w(),]+){0,4} (?:too (?:long|large)|exceed|longer than)"
_INPUT_LIMIT_NAMED = (
    r"(?:max\w*|range of)[ _](?:allowed )?(?:prompt|input)[ _](?:length|tokens)|too many (?:input )?tokens"
    r"|model token limit|token limit exceeded|request.too.large|reduce the length"
)
_NO_SUCH_MODEL = (
    r"(?i)model_not_found|\bmodel\b(?: \S+)? (?:is |was |does )?not (?:found|exist)"
    r"|(?:invalid|unknown|not a valid) model\b|supported api model names"
)
# A server gives a 500 when the model's chat template raises, which it will do again.
_REFUSED_BY_TEMPLATE = r"(?i)jinja exception|unexpected reasoning.effort|image input is not supported"
_NO_QUOTA = r"(?i)insufficient[_ ](?:quota|balance|credits)|credit balance is too low|exceeded_current_quota|billing_"
_STALE_THINKING = r"(?i)signature.{0,20}thinking|thinking.{0,40}cannot be modified|encrypted.content.{0,80}verif"
# Anthropic's and OpenAI's errors inside a stream have a type and no status.
_STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "permission_error": 403,
    "not_found_error": 404,
    "rate_limit_error": 429,
}


class ModelError(Exception):
    def __init__(self, kind: ErrorKind, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.kind = kind
        self.retry_after = retry_after


def error_from(status: int | None, body: object, retry_after: float | None = None, vendor: str = "") -> ModelError:
    """The error that a provider's answer stands for. `status` is None inside a stream, where it may carry its own."""
    error = _error_in(body)
    message = one_line(_message(error), 400)
    status = status or _status_in(error)
    said = f"{error.get('code')} {error.get('type')} {message}"
    kind = _kind_of_limit(status, str(error), vendor) or _kind(status, said)
    if kind == "daily_limit" and retry_after is not None:  # the day is a rolling one
        kind = "rate_limit" if retry_after <= limits.RETRY_WAIT_SECONDS else kind
    if retry_after is None:
        retry_after = rate_limits.stated_wait(str(error))
    return ModelError(kind, f"{status}: {message}" if status else message, retry_after)


def _status_in(error: Json) -> int | None:
    for key in ("code", "status_code"):
        if re.fullmatch(r"[45]\d\d", str(error.get(key))):
            return int(error[key])
    return _STATUSES.get(str(error.get("type")))


def _error_in(body: object) -> Json:
    body = body[0] if isinstance(body, list) and body else body
    error = body.get("error") or body if isinstance(body, dict) else body
    return error if isinstance(error, dict) else {"message": error}


def _message(error: Json) -> str:
    metadata = error.get("metadata")
    if isinstance(metadata, dict) and (raw := metadata.get("raw")):  # OpenRouter passes on the provider's own
        with suppress(TypeError, ValueError):
            raw = json.loads(raw)
        return _message(_error_in(raw))
    message = str(error.get("message") or error.get("detail") or error)
    # llama.cpp puts a piece of the template's source before what the template said.
    return message[max(0, message.rfind("Jinja Exception:")) :]


def _kind_of_limit(status: int | None, said: str, vendor: str) -> ErrorKind | None:
    """Which of the account's limits on its rate the error is about, if any."""
    if status not in (None, 413, 429):
        return None
    if status == 429 and rate_limits.is_daily(said):
        return "daily_limit"
    if not rate_limits.is_by_the_minute(said, vendor):
        return None
    return "over_allowance" if rate_limits.never_fits(status, said) else "rate_limit"


def _kind(status: int | None, said: str) -> ErrorKind:
    if "tool_use_failed" in said:
        return "bad_call"
    if status == 402 or re.search(_NO_QUOTA, said):
        return "quota"
    if status == 429:
        return "rate_limit"
    if status == 413 or _says_overflow(said):
        return "overflow"
    if _is_about_the_key(status, said):
        return "auth"
    if re.search(_STALE_THINKING, said):
        return "stale_thinking"
    if re.search(_REFUSED_BY_TEMPLATE, said):
        return "rejected"
    if status == 404 or re.search(_NO_SUCH_MODEL, said):
        return "not_found"
    return "transient" if status is None or status in (408, 409) or status >= 500 else "rejected"


def _says_overflow(said: str) -> bool:
    if re.search(f"(?i){_CONTEXT_NAMED}|{_INPUT_LIMIT_NAMED}", said):
        return True
    return re.search(f"(?i){_INPUT_TOO_LONG}", said) is not None and "image" not in said.lower()


def _is_about_the_key(status: int | None, said: str) -> bool:
    """xAI and Gemini refuse a key with a 400."""
    if status in (None, 400):
        return re.search(r"(?i)api.?key", said) is not None
    return status in (401, 403) or re.search(r"(?i)invalid.api.key", said) is not None


def explain(error: ModelError, model: Model) -> str:
    """The cause and the fix, on one line."""
    if error.kind in ("setup", "no_key"):
        return str(error)
    fixes = {
        "auth": _fix_for_key(model),
        "quota": f"The account has no quota left: add credit at {model.provider}, or choose another model.",
        "rate_limit": "That is a rate limit.",
        "daily_limit": "The account's limit for the day is used up: wait until it resets, or choose another model.",
        "over_allowance": (
            f"This request is larger than the tokens per minute that {model.provider} allows the account, so waiting "
            "will not help. Raise that limit, use /compact, or choose another model."
        ),
        "not_found": _fix_for_name(model),
        "unreachable": "Check that the server is running, and its address.",
        "overflow": "The context is full: shorten the message, or start again with /clear.",
        "rejected": _fix_for_refusal(str(error), model),
    }
    return f"{model.name}: {str(error).rstrip('.')}. {fixes.get(error.kind, '')}".rstrip()


def _fix_for_key(model: Model) -> str:
    if not model.key_variable:
        return "Name the key's variable in this model's envKey."
    if model.vendor == "dashscope":
        return f"Check {model.key_variable} and its region: a key works only in the region that issued it."
    return f"Check {model.key_variable}."


def _fix_for_name(model: Model) -> str:
    if date := model.fact("deprecation_date"):
        return f"Its retirement date is {date}: choose another model with /auth."
    return "Check the model's name, or choose another." if model.by_name else "Check the model's name and baseUrl."


def _fix_for_refusal(said: str, model: Model) -> str:
    if "/responses" in said and model.wire == "chat":
        way = f"name it openai/responses/{model.remote_name}" if model.by_name else 'set its wireApi to "responses"'
        return f"To use that API, {way}."
    if named := [key for key in model.extra_body or () if key in said]:
        return f"Change {named[0]} in its extra_body."
    if re.search(r"(?i)effort|thinking|reasoning", said):
        return "Choose another level with /effort or --effort."
    return "Check this model's settings, or choose another."


def retry_delay(error: ModelError, attempt: int, jitter: float) -> float | None:
    """Seconds to wait after failed attempt number `attempt`, or None to give up. `jitter` is from 0 to 1."""
    if error.kind not in ("transient", "rate_limit") or attempt >= limits.ATTEMPTS:
        return None
    if error.retry_after is not None:
        return max(0.0, error.retry_after) if error.retry_after <= limits.RETRY_WAIT_SECONDS else None
    if error.kind == "rate_limit":
        return rate_limits.wait_after(attempt) + jitter
    return 2.0 ** (attempt - 2) * (1 + jitter / 2)


def seconds_to_wait(retry_after: str | None, now: float) -> float | None:
    """A Retry-After header gives seconds or a date."""
    if not retry_after or re.fullmatch(r"\d+(\.\d+)?", retry_after):
        return float(retry_after) if retry_after else None
    from email.utils import mktime_tz, parsedate_tz

    date = parsedate_tz(retry_after)
    return mktime_tz(date) - now if date else None


def rejects_one_image(error: ModelError) -> bool:
    flaw = r"(?i)dimension|pixel|too (?:large|wide|tall|big|small)|exceed|width|height|aspect|format|media.type|decode"
    return rejects_images(error) and bool(re.search(flaw + "|could not process|corrupt|valid image", str(error)))


def rejects_images(error: ModelError) -> bool:
    return (
        error.kind in ("rejected", "not_found") and re.search(r"(?i)image|vision|multi.?modal", str(error)) is not None
    )
