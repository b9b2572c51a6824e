"""Reporting unexpected errors: as one sentence for the user and, with `--debug`, as a traceback in a file.

The state here is global, since an error can come from anywhere in the process.
"""

import os
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol
from weakref import WeakSet

from shortlog_core.text import printable

if TYPE_CHECKING:
    from shortlog_core.events import Level
    from shortlog_core.models.model import Model
    from shortlog_core.models.request import Request

_ShowRemark = Callable[[str, "Level"], None]


def is_set_in_environment() -> bool:
    return os.environ.get("SHORTLOG_DEBUG", "").strip().lower() in ("1", "true")


# The log


class DebugLog:
    """The default log, which records nothing. With `--debug`, the subclass `debug_file.DebugFile` replaces it."""

    @property
    def whereabouts(self) -> str:
        """Where the user finds a traceback, as the end of a sentence."""
        return "--debug writes the traceback to a file"

    def secrets(self) -> set[str]:
        """The strings to mask in error texts: the values of secret environment variables, and the API keys in use."""
        from shortlog_core.secrets import is_secret_name

        secrets = {value.strip() for name, value in os.environ.items() if is_secret_name(name)}
        for holder in _key_holders:
            secrets.update(holder.secrets())
        return secrets

    def note(self, text: str) -> None:
        pass

    def traceback(self, error: BaseException, source: str) -> None:
        """Keeps an error's traceback. `source` names what failed, such as "a turn"."""

    def outline(self, purpose: str, model: "Model", request: "Request | None") -> AbstractContextManager[None]:
        """A context manager to wrap a model request in. On exit, it records a short description of the request."""
        return nullcontext()


log = DebugLog()


def use(new_log: DebugLog) -> None:
    """Replaces the global log, and lets remarks that were already shown be shown again."""
    global log
    log = new_log
    _already_shown.clear()


class KeyHolder(Protocol):
    def secrets(self) -> list[str]: ...


_key_holders: WeakSet[KeyHolder] = WeakSet()


def mask_keys_of(holder: KeyHolder) -> None:
    """Registers an object whose API keys must be masked. It is asked for them each time, since /auth can add a key."""
    _key_holders.add(holder)


# Unexpected errors


class Unexpected(NamedTuple):
    what: str  # the error alone, to send to a model
    sentence: str  # the error and where to find its traceback, to show to the user


def unexpected(error: BaseException, source: str) -> Unexpected:
    """Logs an error's traceback, and returns its description for the caller to show."""
    from shortlog_core.formats.debug import failure

    log.traceback(error, source)
    what = failure(error, log.secrets())
    return Unexpected(what, f"{what}; {log.whereabouts}")


def report(error: BaseException, source: str) -> None:
    """Logs an error that has no caller to handle it, as from a background task, and tells the user."""
    tell(unexpected(error, source).sentence, "error")


def handle_loop_error(event_loop: object, context: dict[str, Any]) -> None:
    """Serves as an event loop's exception handler, for callbacks and for tasks that nobody awaits."""
    error = context.get("exception")
    if error is None:
        log.note(f"The event loop says: {context['message']}")
    else:
        report(error, "a background task")


# Remarks: one-line messages to the user, on stderr or on the REPL's screen


def on_stderr(text: str, level: "Level") -> None:
    print(f"shortlog: {printable(text)}", file=sys.stderr, flush=True)


_show_remark: _ShowRemark = on_stderr
_held: list[tuple[str, "Level"]] = []
_already_shown: set[str] = set()


def hold_remarks() -> None:
    """Queues remarks instead of showing them, until `tell_through` is called once the screen is open."""
    tell_through(_hold)


def _hold(text: str, level: "Level") -> None:
    _held.append((text, level))


def tell_through(show: _ShowRemark) -> None:
    """Sends all later remarks to `show`, starting with any queued ones."""
    global _show_remark
    _show_remark = show
    held = list(_held)
    _held.clear()
    for text, level in held:
        _send(text, level)


def tell(text: str, level: "Level") -> None:
    """Shows a remark, but each text only once.

    Otherwise one bug could flood the screen: it may recur for every label, or be triggered by showing the remark.
    """
    if text not in _already_shown:
        _already_shown.add(text)
        _send(text, level)


def _send(text: str, level: "Level") -> None:
    with suppress(OSError):  # the terminal or pipe is closed, so there is nowhere to report this
        _show_remark(text, level)
