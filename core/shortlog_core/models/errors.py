"""What went wrong with a model request, and whether to try again."""

import json
import re
from contextlib import suppress
from typing import Literal

from shortlog_core import limits
from shortlog_core.models.model import Model
from shortlog_core.text import one_line
from shortlog_core.values import Json

Kind = Literal[
    "transient",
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
_OVERFLOW = (
    r"(?i)context.?(?:length|window|size|limit)|prompt is too long|too many (?:input )?tokens|input (?:is )?too long"
    r"|input token count.*exceeds|range of input length|maximum prompt length|request.too.large|reduce the length"
    r"|prompt token count.*exceeds|max_prompt_tokens_exceeded|exceeded model token limit"
)
_NO_QUOTA = r"(?i)insufficient[_ ](?:quota|balance|credits)|credit balance is too low|exceeded_current_quota|billing_"
_STALE_THINKING = r"(?i)signature.{0,20}thinking|thinking.{0,40}cannot be modified|encrypted.content.{0,80}verif"
# Anthropic's and OpenAI's errors inside a stream have a type and no status.
_STATUSES = {"invalid_request_error": 400, "authentication_error": 401, "permission_error": 403, "not_found_error": 404}


class ModelError(Exception):
    def __init__(self, kind: Kind, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.kind = kind
        self.retry_after = retry_after


def error_from(status: int | None, body: object, retry_after: float | None = None) -> ModelError:
    """`status` is None for an error object inside a stream, which may carry its own."""
    error = _error_in(body)
    message = one_line(_message(error), 400)
    own = next(
        (str(error[key]) for key in ("code", "status_code") if re.fullmatch(r"[45]\d\d", str(error.get(key)))), ""
    )
    status = status or (int(own) if own else _STATUSES.get(str(error.get("type"))))
    if delay := re.search(r"retryDelay\W+([\d.]+)s", str(error)):  # Gemini's
        retry_after = float(delay[1])
    kind = _kind(status, f"{error.get('code')} {error.get('type')} {message}")
    return ModelError(kind, f"{status}: {message}" if status else message, retry_after)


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
    return str(error.get("message") or error.get("detail") or error)


def _kind(status: int | None, said: str) -> Kind:
    if "tool_use_failed" in said:
        return "bad_call"
    if status == 402 or re.search(_NO_QUOTA, said):
        return "quota"
    if status == 413 or (status != 429 and re.search(_OVERFLOW, said)):
        return "overflow"
    if status in (401, 403) or re.search(r"(?i)api key not valid|invalid.api.key", said):
        return "auth"
    if re.search(_STALE_THINKING, said):
        return "stale_thinking"
    if re.search(r"(?i)image input is not supported", said):  # llama.cpp says so with a 500
        return "rejected"
    if status == 404 or "model_not_found" in said:
        return "not_found"
    return "transient" if status is None or status in (408, 409, 429) or status >= 500 else "rejected"


def explain(error: ModelError, model: Model) -> str:
    """The cause and the fix, on one line."""
    if error.kind in ("setup", "no_key"):
        return str(error)
    key = f"Check {model.key_variable}." if model.key_variable else "Name the key's variable in this model's envKey."
    fixes = {
        "auth": key,
        "quota": f"The account has no quota left: add credit at {model.provider}, or choose another model.",
        "not_found": "Check the model's name" + (", or choose another." if model.by_name else " and baseUrl."),
        "unreachable": "Check that the server is running, and its address.",
        "overflow": "The context is full: shorten the message, or start again with /clear.",
        "rejected": _fix_for_refusal(str(error), model),
    }
    return f"{model.name}: {str(error).rstrip('.')}. {fixes.get(error.kind, '')}".rstrip()


def _fix_for_refusal(said: str, model: Model) -> str:
    if "/responses" in said and model.wire == "chat":
        way = f"name it openai/responses/{model.remote_name}" if model.by_name else 'set its wireApi to "responses"'
        return f"To use that API, {way}."
    if named := [key for key in model.extra_body or () if key in said]:
        return f"Change {named[0]} in its extra_body."
    if re.search(r"(?i)effort|thinking|reasoning", said):
        return "Choose another level with /effort or --effort."
    return "Check this model's settings, or choose another."


def without_refused(model: Model, error: ModelError) -> Model | None:
    """OpenAI gives summaries of reasoning only to verified accounts, and they are not worth a failed turn."""
    if error.kind == "rejected" and "reasoning summar" in str(error) and model.fact("supports_summary") is not False:
        return model._replace(entry={"supports_reasoning": True, **(model.entry or {}), "supports_summary": False})
    return None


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


def rejects_one_image(error: ModelError) -> bool:
    flaw = r"(?i)dimension|pixel|too (?:large|wide|tall|big|small)|exceed|width|height|aspect|format|media.type|decode"
    return rejects_images(error) and bool(re.search(flaw + "|could not process|corrupt|valid image", str(error)))


def rejects_images(error: ModelError) -> bool:
    return (
        error.kind in ("rejected", "not_found") and re.search(r"(?i)image|vision|multi.?modal", str(error)) is not None
    )
