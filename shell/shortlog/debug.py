"""Where every unexpected error goes: into one sentence for the user and, with `--debug`, into a file.

The whole process shares this module's state, since an error can come from anywhere in it.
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

_Tell = Callable[[str, "Level"], None]


def is_set_in_environment() -> bool:
    return os.environ.get("SHORTLOG_DEBUG", "").strip().lower() in ("1", "true")


# The log


class DebugLog:
    """Keeps nothing. `debug_file.DebugFile` overrides it all, and is imported only with `--debug`."""

    @property
    def whereabouts(self) -> str:
        """Where the user finds a traceback, as the end of a sentence."""
        return "--debug writes the traceback to a file"

    def secrets(self) -> set[str]:
        """The values to mask, whatever their shape."""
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
        """Goes around a request, and keeps its outline when it ends."""
        return nullcontext()


log = DebugLog()


def use(new_log: DebugLog) -> None:
    global log
    log = new_log
    _told.clear()


class KeyHolder(Protocol):
    def secrets(self) -> list[str]: ...


_key_holders: WeakSet[KeyHolder] = WeakSet()


def mask_keys_of(holder: KeyHolder) -> None:
    """Masks the holder's keys from now on. They are read anew each time, since /auth can add one."""
    _key_holders.add(holder)


# Unexpected errors


class Unexpected(NamedTuple):
    what: str  # the error alone, for a model
    sentence: str  # with where its traceback is, for the user


def unexpected(error: BaseException, source: str) -> Unexpected:
    """Records an error, and returns the words for it. The caller shows them."""
    from shortlog_core.formats.debug import failure

    log.traceback(error, source)
    what = failure(error, log.secrets())
    return Unexpected(what, f"{what}; {log.whereabouts}")


def report(error: BaseException, source: str) -> None:
    """Records an error that nobody waits to hear of, and tells the user."""
    tell(unexpected(error, source).sentence, "error")


def handle_loop_error(event_loop: object, context: dict[str, Any]) -> None:
    """Serves as an event loop's exception handler, for callbacks and for tasks that nobody awaits."""
    error = context.get("exception")
    if error is None:
        log.note(f"The event loop says: {context['message']}")
    else:
        report(error, "a background task")


# Telling the user


def on_stderr(text: str, level: "Level") -> None:
    print(f"shortlog: {printable(text)}", file=sys.stderr, flush=True)


_teller: _Tell = on_stderr
_held: list[tuple[str, "Level"]] = []
_told: set[str] = set()


def hold_remarks() -> None:
    """Keeps remarks for a screen that is yet to open."""
    tell_through(_hold)


def _hold(text: str, level: "Level") -> None:
    _held.append((text, level))


def tell_through(teller: _Tell) -> None:
    """Sends remarks there from now on, beginning with any that were held."""
    global _teller
    _teller = teller
    held = list(_held)
    _held.clear()
    for text, level in held:
        _send(text, level)


def tell(text: str, level: "Level") -> None:
    """Makes a remark, but only once: an error may come back with every label, or from drawing this very remark."""
    if text not in _told:
        _told.add(text)
        _send(text, level)


def _send(text: str, level: "Level") -> None:
    with suppress(OSError):  # nobody is left to tell
        _teller(text, level)
