"""The other files that belong to a session: those of its subagents, and the one that it was forked from."""

import json
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Protocol

from shortlog_core import events as ev
from shortlog_core.session.records import MALFORMED

_LATEST_TIME = datetime(3000, 1, 1, tzinfo=UTC).timestamp()


class NewLines(Protocol):
    def __call__(self, *, ended: bool) -> Iterator[bytes]:
        """The lines of a file that no earlier call gave. Unless it has `ended`, a line needs its newline."""


FindFile = Callable[[str], NewLines | None]  # looks for a file by the other agent's id for it


def parse_record(line: bytes) -> ev.Json:
    """Raises one of the MALFORMED exceptions if the line is not a JSON object."""
    record = json.loads(line.decode("utf-8-sig", errors="replace"))  # "-sig" drops a BOM
    if not isinstance(record, dict):
        raise TypeError("not a JSON object")
    return record


def time_of(record: ev.Json) -> float:
    """The record's Unix time, or 0 if it has no timestamp that can be true."""
    try:
        time = datetime.fromisoformat(str(record.get("timestamp"))).timestamp()
    except (ValueError, OverflowError):
        return 0.0
    return time if 0 < time < _LATEST_TIME else 0.0


class RelatedFiles:
    def __init__(self, find: FindFile | None) -> None:
        self.warnings: list[str] = []
        self.may_grow = False  # the session is still being written
        self._find = find
        self._opened: set[str] = set()

    def open(self, file_id: str) -> "RelatedFile | None":
        """None if there is no such file. Each opens only once, so that files cannot include each other in a circle."""
        if self._find is None or file_id in self._opened:
            return None
        new_lines = self._find(file_id)
        if new_lines is None:
            return None
        self._opened.add(file_id)
        return RelatedFile(file_id, new_lines, self)

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)


class RelatedFile:
    """A file's records, read no further than they are asked for."""

    def __init__(self, file_id: str, new_lines: NewLines, files: RelatedFiles) -> None:
        self._id = file_id
        self._new_lines = new_lines
        self._files = files
        self._lines = new_lines(ended=not files.may_grow)
        self._next: ev.Json | None = None  # a record that has been read, but not yet given to the caller
        self._has_records = False
        self._is_damaged = False

    @property
    def is_intact(self) -> bool:
        """Whether the file has any record, and no line so far is damaged."""
        if not self._has_records:
            self._next = self._read_record()
        return self._has_records and not self._is_damaged

    def records(self, until: float = float("inf")) -> Iterator[ev.Json]:
        """The next records that were written up to the time `until`."""
        while True:
            record = self._next or self._read_record()
            if record is None:
                return
            if time_of(record) > until:
                self._next = record
                return
            self._next = None
            yield record

    def note_damage(self) -> None:
        self._is_damaged = True
        self._files.warn(f"The file of {self._id}, which is part of this session, has damaged lines.")

    def _read_record(self) -> ev.Json | None:
        for line in filter(bytes.strip, self._lines):
            try:
                record = parse_record(line)
            except MALFORMED:
                self.note_damage()
            else:
                self._has_records = True
                return record
        if self._files.may_grow:
            self._lines = self._new_lines(ended=False)
        return None
