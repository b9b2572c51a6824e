"""Parsing what an MCP server sends, and what its `headersHelper` (a command that prints HTTP headers) prints."""

import json
import re
from typing import NamedTuple

from shortlog_core import limits

_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_HEADER_VALUE = re.compile(r"[ -~\t]*")  # printable ASCII and tabs
_UNKNOWN_SESSION = re.compile(rb"(?i)\bsession|not initiali[sz]ed")
# JSON-RPC error codes.
_INVALID_PARAMS = b"-32602"  # as bytes, since it is searched for in an unparsed body
_INTERNAL_ERROR = -32603


class ServerFault(Exception):
    """Why a connection cannot start or continue. The message is shown after the server's name: "it sent …"."""


def too_long() -> ServerFault:
    return ServerFault(f"it sent a message longer than the limit of {limits.size(limits.MCP_MESSAGE_BYTES)}")


class Messages:
    """Splits a server's stdout into JSON-RPC messages, one per line. Only the unfinished last line is buffered."""

    def __init__(self) -> None:
        self._unfinished = bytearray()

    def feed(self, data: bytes) -> list[str]:
        """The lines that `data` completes, skipping any that do not start like a JSON object.

        Raises ServerFault if a line exceeds the size limit.
        """
        first, *others = data.split(b"\n")  # `first` continues the buffered line
        self._unfinished += first
        if len(self._unfinished) > limits.MCP_MESSAGE_BYTES:
            raise too_long()
        if not others:
            return []
        *whole_lines, last = others
        lines = [bytes(self._unfinished), *whole_lines]
        self._unfinished = bytearray(last)
        return [line.decode(errors="replace") for line in lines if line.lstrip().startswith(b"{")]


def answered_id(line: str) -> int | str | None:
    """The JSON-RPC id of a malformed response, or None if the line is not a response or has no readable id."""
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        return None
    is_answer = "result" in message or "error" in message
    request_id: int | str | None = message.get("id")
    if is_answer and type(request_id) in (int, str):  # not isinstance, which would accept a bool
        return request_id
    return None


def last_line(stderr: bytes) -> str:
    """The last line that a server printed, which often says why it stopped."""
    return stderr.decode(errors="replace").strip().rpartition("\n")[2]


class HttpRefusal(NamedTuple):
    status: int
    body: bytes


def refusal(status: int, body: bytes, in_session: bool) -> HttpRefusal:
    """An HTTP error, normalised to the MCP specification: 404 for an unknown session, and a JSON-RPC body.

    `in_session` is whether the request carried a session id.
    """
    # An "invalid params" error may mention a tool argument called "session", which is not the MCP session.
    about_session = _UNKNOWN_SESSION.search(body) and _INVALID_PARAMS not in body
    if in_session and status == 400 and about_session:  # many servers answer 400 where the specification says 404
        status = 404
    is_json_rpc = b'"jsonrpc"' in body
    if is_json_rpc:
        return HttpRefusal(status, body)
    error = {"code": _INTERNAL_ERROR, "message": f"it answered with HTTP status {status}"}
    message = {"jsonrpc": "2.0", "id": None, "error": error}
    return HttpRefusal(status, json.dumps(message).encode())


def helper_headers(status: int, output: bytes) -> dict[str, str]:
    """The headers that a headersHelper printed, given its exit status and stdout.

    Raises ServerFault if they are unusable. The message never quotes the output, which holds secrets.
    """
    if len(output) > limits.MCP_HELPER_BYTES:
        raise ServerFault(f"its headersHelper printed more than {limits.size(limits.MCP_HELPER_BYTES)}")
    if status != 0:
        raise ServerFault(f"its headersHelper exited with status {status}")
    try:
        headers = json.loads(output)
    except (ValueError, RecursionError):
        headers = None
    if not isinstance(headers, dict) or not all(isinstance(value, str) for value in headers.values()):
        raise ServerFault("its headersHelper must print a JSON object of strings")
    for name, value in headers.items():
        if not _HEADER_NAME.fullmatch(name) or not _HEADER_VALUE.fullmatch(value.strip()):
            raise ServerFault("its headersHelper printed a header that HTTP does not allow")
    return {name: value.strip() for name, value in headers.items()}
