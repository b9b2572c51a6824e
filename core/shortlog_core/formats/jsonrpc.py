"""JSON-RPC errors, and functions that read a request's parameters and raise an error that names any invalid one."""

import json
from typing import Any, TypeVar

from shortlog_core.errors import UserError
from shortlog_core.values import Json

T = TypeVar("T")

# The error codes of the JSON-RPC 2.0 specification.
NOT_JSON = -32700
BAD_REQUEST = -32600
NO_METHOD = -32601
BAD_PARAMETERS = -32602
FAILED = -32603
_TYPE_NAMES: dict[type, str] = {str: "a string", list: "a list", dict: "an object"}


class RpcError(Exception):
    """An error with a JSON-RPC error code."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


def message_in(line: bytes) -> Json:
    try:
        message = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise RpcError(NOT_JSON, "That line is not JSON.") from error
    if not isinstance(message, dict):
        raise RpcError(BAD_REQUEST, "A message must be a JSON object.")
    return message


def error_object(error: RpcError | UserError | OSError) -> Json:
    """The `error` member of the JSON-RPC response for an expected error."""
    if isinstance(error, RpcError):
        return {"code": error.code, "message": str(error)}
    return {"code": FAILED, "message": str(error)}


def required(params: Json, name: str, kind: type[T]) -> T:
    value = params.get(name)
    if value is None:
        raise RpcError(BAD_PARAMETERS, f"{name} is missing.")
    if not isinstance(value, kind):
        raise RpcError(BAD_PARAMETERS, f"{name} must be {_TYPE_NAMES[kind]}.")
    return value


def optional(params: Json, name: str, kind: type[T]) -> T:
    """The parameter, or an empty value of its type if it is absent or null."""
    if params.get(name) is None:
        return kind()
    return required(params, name, kind)


def list_of(params: Json, name: str, kind: type) -> list[Any]:
    """A list whose items are all of one type; empty if it is absent."""
    items = optional(params, name, list)
    if not all(isinstance(item, kind) for item in items):
        raise RpcError(BAD_PARAMETERS, f"Each item of {name} must be {_TYPE_NAMES[kind]}.")
    return items
