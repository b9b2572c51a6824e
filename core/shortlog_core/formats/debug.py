"""The text that reports an unexpected error, and the lines of the `--debug` log file."""

import re
from collections.abc import Iterable
from urllib.parse import urlsplit

from shortlog_core.models.errors import ModelError
from shortlog_core.models.model import Model
from shortlog_core.models.request import Answered, Request
from shortlog_core.models.wires.registry import wire_of
from shortlog_core.secrets import MASK, mask_secrets
from shortlog_core.text import one_line

_CAUSE_CHARS = 300
_URL_LOGIN = r"(?<=://)[^\s/]+(?=@)"  # the "user:password" in scheme://user:password@host
_URL_QUERY = r"""(://[^\s?'"]{1,2000}\?)[^\s'"]+"""  # group 1 is "://host/path?", and the query string follows
_HTTP_STATUS = r"\d{3}(?=:)"  # a provider's error message begins like "429: ..."


def masked(text: str, secrets: Iterable[str]) -> str:
    """The text with secrets masked, and also each URL's credentials and query string, which may hold a secret."""
    text = mask_secrets(text, secrets)
    text = re.sub(_URL_LOGIN, MASK, text)
    return re.sub(_URL_QUERY, rf"\1{MASK}", text)


def failure(error: BaseException, secrets: Iterable[str]) -> str:
    """One line about an unexpected error. For an ExceptionGroup, it describes the first exception inside."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return f"shortlog failed unexpectedly: {one_line(masked(repr(error), secrets), _CAUSE_CHARS)}"


def shortened(text: str, most: int) -> str:
    """The text with its middle cut out, if it exceeds `most` characters. A traceback's two ends matter most."""
    if len(text) <= most:
        return text
    half = most // 2
    return f"{text[:half]}\n[{len(text) - 2 * half:,} characters are left out]\n{text[-half:]}"


def outline(purpose: str, model: Model, request: Request | None, error: BaseException | None, seconds: float) -> str:
    """One log line about a request, without any message text. `request` is None when models were only listed."""
    fields = [f"purpose={purpose}", f"model={model.name}", f"endpoint={_endpoint(model)}"]
    if request:
        fields += [f"messages={_messages_in(request)}", f"tools={len(request.tools)}", f"bytes={_size(model, request)}"]
    fields += [f"status={_status(error)}", f"seconds={seconds:.2f}"]
    return " ".join(fields)


def _endpoint(model: Model) -> str:
    if not model.base_url:  # the litellm library chooses the URL
        return "litellm"
    url = urlsplit(model.base_url)
    return f"{url.scheme}://{model.host}{url.path}"


def _messages_in(request: Request) -> int:
    """How many messages follow the system prompt, counting each tool result as one."""
    results = sum(len(turn.results) for turn in request.turns if isinstance(turn, Answered))
    return len(request.turns) + results


def _size(model: Model, request: Request) -> int:
    """The size in bytes of the request's HTTP body."""
    http_request = wire_of(model).request(model, request)
    return sum(len(chunk) for chunk in http_request.body)


def _status(error: BaseException | None) -> str:
    """How a request ended. The error's text is left out, since a provider may quote the conversation in it."""
    if error is None:
        return "ok"
    if not isinstance(error, ModelError):
        return type(error).__name__
    http_status = re.match(_HTTP_STATUS, str(error))
    if http_status:
        return f"{http_status[0]} error={error.kind}"
    return f"failed error={error.kind}"
