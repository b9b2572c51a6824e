"""Reading the files that instructions import with `@path`."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from shortlog_core import limits
from shortlog_core.context.imports import imported_names, objection_to
from shortlog_core.errors import UserError


class Importer:
    def __init__(
        self,
        top: str,
        read: Callable[[Path], str],
        is_restricted: Callable[[str], bool],
        on_error: Callable[[Path, UserError], None],
    ) -> None:
        """Nothing outside the folder `top` is read."""
        self._top = top
        self._read = read
        self._is_restricted = is_restricted
        self._on_error = on_error
        self._room = limits.IMPORTED_CHARS

    def imported_by(self, files: Iterable[tuple[str, str]], taken: set[str]) -> Iterator[tuple[str, str]]:
        """The real path and the text of each file that these import, the nearest first.

        A file whose real path is in `taken` is skipped, and the others are added to it. That also ends a cycle.
        """
        waiting = deque((path, text, 1) for path, text in files)
        while waiting:
            importer, importers_text, depth = waiting.popleft()
            for path in _files_named(importers_text, folder=os.path.dirname(importer)):
                if self._room < 0:
                    return
                real = os.path.realpath(path)
                if real in taken:
                    continue
                taken.add(real)
                try:
                    text = self._checked_text(path, real, depth)
                except UserError as error:
                    self._on_error(Path(path), error)
                    continue
                yield real, text
                waiting.append((real, text, depth + 1))

    def _checked_text(self, path: str, real: str, depth: int) -> str:
        is_restricted = self._is_restricted(path) or self._is_restricted(real)
        objection = objection_to(path, real, self._top, depth, is_restricted=is_restricted)
        if objection:
            raise UserError(f"The import of {path} {objection}.")
        text = self._read(Path(real))
        self._room -= len(text)
        if self._room < 0:
            limit = f"{limits.IMPORTED_CHARS:,} characters"
            raise UserError(f"Imports stop at {limit} in all, which {path} would pass.")
        return text


def _files_named(text: str, folder: str) -> Iterator[str]:
    """The files that the text imports. An `@word` that names no file, such as `@media`, is ordinary text."""
    for spellings in imported_names(text):
        paths = (os.path.normpath(os.path.join(folder, os.path.expanduser(name))) for name in spellings)
        path = next(filter(os.path.isfile, paths), None)
        if path:
            yield path
