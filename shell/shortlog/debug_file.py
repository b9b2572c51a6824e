"""The file of `--debug`. This module is imported only when it is asked for."""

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
from shortlog.settings.known_secrets import known_secrets
from shortlog_core.formats.debug import masked, outline, shortened
from shortlog_core.models.errors import ModelError
from shortlog_core.models.model import Model
from shortlog_core.models.request import Request

FILE_BYTES = 2 * 2**20
FILES_KEPT = 10
_ENTRY_CHARS = 50_000
_ERRORS_REMEMBERED = 16  # so that one which passes several handlers is written once
_DROPPED = b"[Earlier entries were dropped, to keep this file small.]\n"


class DebugFile(debug.DebugLog):
    def __init__(self, folder: Path) -> None:
        self.path = folder / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}.log"
        self._heading = f"shortlog {version('shortlog')}, Python {platform.python_version()}, {platform.platform()}\n"
        self._secrets: set[str] = set()
        self._recent_errors: deque[BaseException] = deque(maxlen=_ERRORS_REMEMBERED)
        self._broken = False

    def begin(self, root: str, options: Options) -> None:
        """Makes the file, names it to the user, and learns the secrets to keep out of it."""
        self._write(b"")
        if not self._broken:
            debug.tell(f"Debugging to {self.path}", "info")
            _prune(self.path.parent)
        try:
            self._secrets.update(known_secrets(root, options))
        except Exception as error:  # it may be the very fault that the user is after
            self.traceback(error, "reading the settings")

    @property
    def whereabouts(self) -> str:
        if self._broken:
            return "--debug could not write the traceback"
        return f"the traceback is in {self.path}"

    def secrets(self) -> set[str]:
        self._secrets |= super().secrets()  # a key that has been replaced is still a secret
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
        began = time.monotonic()
        failure = None
        try:
            yield
        except BaseException as error:
            failure = error
            raise
        finally:
            self.note(f"Request: {outline(purpose, model, request, failure, time.monotonic() - began)}")
            if isinstance(failure, ModelError):  # a retry may mend it, and then no handler sees it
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
        """Opens the file anew each time, since another run may have pruned it."""
        disk.private_folder(self.path.parent)
        with open(self.path, "a+b", opener=_open_privately) as file:
            size = file.tell()
            if size == 0:
                file.write(self._heading.encode())
            elif size + len(entry) > FILE_BYTES:
                file.seek(max(size - FILE_BYTES // 2, 0))
                file.readline()  # what is left of a line
                newer_half = file.read()
                file.truncate(0)
                file.write(self._heading.encode() + _DROPPED + newer_half)
            file.write(entry)


def _open_privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _prune(folder: Path) -> None:
    with suppress(OSError):  # another run is pruning too
        newest_first = sorted(folder.glob("*.log"), key=os.path.getmtime, reverse=True)
        for path in newest_first[FILES_KEPT:]:
            path.unlink()


def start(root: str, options: Options) -> None:
    """Turns debugging on, with a new file."""
    file = DebugFile(disk.data_folder() / "debug")
    debug.use(file)
    file.begin(root, options)


_queries: set[object] = set()  # one token for each that runs; they share a file


@contextmanager
def during_query(root: str, options: Options) -> Iterator[None]:
    """Debugging inside another program, which is left as it was found."""
    if not _queries:
        start(root, options)
    token = object()
    _queries.add(token)
    try:
        with _overhearing(asyncio.get_running_loop()):
            yield
    finally:
        _queries.remove(token)
        if not _queries:
            debug.use(debug.DebugLog())


@contextmanager
def _overhearing(event_loop: asyncio.AbstractEventLoop) -> Iterator[None]:
    """Records the errors of another program's event loop, and still lets that program handle them."""
    theirs = event_loop.get_exception_handler()

    def ours(_: object, context: dict[str, Any]) -> None:
        if context.get("exception"):
            debug.log.traceback(context["exception"], "a background task")
        if theirs:
            theirs(event_loop, context)
        else:
            event_loop.default_exception_handler(context)

    event_loop.set_exception_handler(ours)
    try:
        yield
    finally:
        if event_loop.get_exception_handler() is ours:
            event_loop.set_exception_handler(theirs)
