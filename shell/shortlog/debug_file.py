"""The log file that `--debug` writes. This module is imported only when debugging is on."""

import asyncio
import os
import platform
import time
import traceback
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from shortlog import debug, disk
from shortlog.settings.config import Options
from shortlog.settings.known_secrets import config_if_valid, known_secrets
from shortlog_core.formats.debug import masked, outline, shortened
from shortlog_core.models.errors import ModelError
from shortlog_core.models.model import Model
from shortlog_core.models.request import Request

FILE_BYTES = 2 * 2**20
FILES_KEPT = 10
_ENTRY_CHARS = 50_000
# How many of the latest errors are remembered, so that one that passes through several handlers is logged only once.
_ERRORS_REMEMBERED = 16
_DROPPED = b"[Earlier entries were dropped, to keep this file small.]\n"


class DebugFile(debug.DebugLog):
    def __init__(self, folder: Path) -> None:
        self.path = folder / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}.log"
        self._heading = f"shortlog {version('shortlog')}, Python {platform.python_version()}, {platform.platform()}\n"
        self._secrets: set[str] = set()
        self._recent_errors: deque[BaseException] = deque(maxlen=_ERRORS_REMEMBERED)
        self._broken = False  # a write has failed, so no more are tried

    def begin(self, root: str, options: Options) -> None:
        """Creates the file, tells the user its path, and loads the secrets to mask in it."""
        self._write(b"")  # creates the file with its heading, or sets `_broken`
        if not self._broken:
            debug.tell(f"Debugging to {self.path}", "info")
            _prune(self.path.parent)
        try:
            self._secrets.update(known_secrets(config_if_valid(root, options), disk.data_folder()))
        except Exception as error:  # broken settings may be the very fault that the user is debugging
            self.traceback(error, "reading the settings")

    @property
    def whereabouts(self) -> str:
        """Where the user finds a traceback, as the end of a sentence."""
        if self._broken:
            return "--debug could not write the traceback"
        return f"the traceback is in {self.path}"

    def secrets(self) -> set[str]:
        self._secrets |= super().secrets()  # the set only grows, since an API key that was replaced is still a secret
        return self._secrets

    def note(self, text: str) -> None:
        text = shortened(masked(text, self.secrets()), _ENTRY_CHARS)
        now = datetime.now().astimezone().isoformat(timespec="milliseconds")
        self._write(f"{now} {text}\n".encode(errors="backslashreplace"))

    def traceback(self, error: BaseException, source: str) -> None:
        if any(error is written for written in self._recent_errors):
            return
        self._recent_errors.append(error)
        lines = traceback.format_exception(error)
        self.note(f"Error in {source}:\n{''.join(lines)}")

    @contextmanager
    def outline(self, purpose: str, model: Model, request: Request | None) -> Iterator[None]:
        """Wraps a model request, and logs one line about it: its size, status and duration, but no message text."""
        began = time.monotonic()
        failure = None
        try:
            yield
        except BaseException as error:
            failure = error
            raise
        finally:
            self.note(f"Request: {outline(purpose, model, request, failure, time.monotonic() - began)}")
            if isinstance(failure, ModelError):  # log it here: if a retry succeeds, no error handler ever sees it
                self.traceback(failure, "a request")

    def _write(self, entry: bytes) -> None:
        if self._broken:
            return
        try:
            self._append(entry)
        except OSError as error:
            self._broken = True
            debug.tell(f"--debug cannot write {self.path}: {error.strerror}. The run goes on without it.", "warning")

    def _append(self, entry: bytes) -> None:
        """Appends an entry, first dropping the older half of a full file.

        The file is reopened each time, since another run may have deleted it in `_prune`.
        """
        disk.private_folder(self.path.parent)
        with open(self.path, "a+b", opener=_open_privately) as file:
            size = file.tell()
            if size == 0:
                file.write(self._heading.encode())
            elif size + len(entry) > FILE_BYTES:
                file.seek(max(size - FILE_BYTES // 2, 0))
                file.readline()  # skip the partial line
                newer_half = file.read()
                file.truncate(0)
                file.write(self._heading.encode() + _DROPPED + newer_half)
            file.write(entry)


def _open_privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _prune(folder: Path) -> None:
    with suppress(OSError):  # another run may be deleting the same files
        newest_first = sorted(folder.glob("*.log"), key=os.path.getmtime, reverse=True)
        for path in newest_first[FILES_KEPT:]:
            path.unlink()


def start(root: str, options: Options) -> None:
    """Turns debugging on, with a new file."""
    file = DebugFile(disk.data_folder() / "debug")
    debug.use(file)
    file.begin(root, options)


_running_queries: set[object] = set()  # a token for each running `shortlog.query()`; they all share one file


@contextmanager
def during_query(root: str, options: Options) -> Iterator[None]:
    """Turns debugging on for a `shortlog.query()` call, and restores the host program's state afterwards."""
    if not _running_queries:
        start(root, options)
    token = object()
    _running_queries.add(token)
    try:
        with _logging_loop_errors(asyncio.get_running_loop()):
            yield
    finally:
        _running_queries.remove(token)
        if not _running_queries:
            debug.use(debug.DebugLog())


@contextmanager
def _logging_loop_errors(event_loop: asyncio.AbstractEventLoop) -> Iterator[None]:
    """Logs the errors of the host program's event loop, and passes them on to that program's own handler."""
    host_handler = event_loop.get_exception_handler()

    def logging_handler(_: object, context: dict[str, Any]) -> None:
        if context.get("exception"):
            debug.log.traceback(context["exception"], "a background task")
        if host_handler:
            host_handler(event_loop, context)
        else:
            event_loop.default_exception_handler(context)

    event_loop.set_exception_handler(logging_handler)
    try:
        yield
    finally:
        if event_loop.get_exception_handler() is logging_handler:  # unless someone has replaced it since
            event_loop.set_exception_handler(host_handler)
