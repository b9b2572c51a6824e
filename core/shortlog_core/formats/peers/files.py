"""Detecting which agent wrote a session file, from its content, and reading the file a line at a time."""

from collections import deque
from collections.abc import Iterable, Iterator

from shortlog_core import events as ev
from shortlog_core.bash.marks import Mark
from shortlog_core.errors import UserError
from shortlog_core.file_version import Version
from shortlog_core.formats.peers.claude import Claude
from shortlog_core.formats.peers.codex import Codex
from shortlog_core.formats.peers.gemini import Gemini
from shortlog_core.formats.peers.pi import Pi
from shortlog_core.formats.peers.qwen import Qwen
from shortlog_core.formats.peers.reader import Reader, SharedParts
from shortlog_core.formats.peers.related import FindFile, parse_record
from shortlog_core.session.records import MALFORMED

_READERS = (Pi, Gemini, Codex, Qwen, Claude)
# A file may begin with records that do not identify its agent.
_MOST_LINES_SEARCHED = 2_000  # give up if the agent is still unknown after this many lines
_MOST_RECORDS_KEPT = 21  # once the agent is known, its reader is also fed up to this many preceding records


class PeerFile:
    """Decodes one session file. `name` is for error messages, and `folder` is the default for the project's folder.

    `find_file` gives the files of the session's subagents, and of the session that it was forked from.
    """

    def __init__(self, name: str, folder: str, find_file: FindFile | None = None) -> None:
        self.damaged: list[int] = []  # the numbers of the lines that could not be read
        self._name = name
        self._folder = folder
        self._shared = SharedParts(find_file)
        self._reader: Reader | None = None
        self._line_number = 0
        self._unidentified: deque[ev.Json] = deque(maxlen=_MOST_RECORDS_KEPT)

    @property
    def marks(self) -> dict[str, Mark]:
        """How the commands read so far went. Filling it from an earlier reading of the file spares that work."""
        return self._shared.marks

    @property
    def warnings(self) -> list[str]:
        """What was missing or damaged in the session's other files."""
        return self._shared.files.warnings

    @property
    def agent(self) -> str:
        """The agent's name, as `--from` takes it. Like `model`, it is known once some lines have been read."""
        return type(self._reader).__name__.lower()

    @property
    def model(self) -> str:
        return self._reader.model if self._reader else ""

    def take(self, lines: Iterable[bytes], ended: bool) -> Iterator[ev.Stored]:
        """Reads more lines, and yields the events that are now complete. `ended` means that no more lines will come."""
        self._shared.files.may_grow = not ended
        for line in lines:
            self._line_number += 1
            yield from self._take_line(line)
            if self._reader is None and self._line_number > _MOST_LINES_SEARCHED:
                break
        if self._reader is None:
            raise self._not_a_session_error()
        if ended:
            self._reader.finish()
        yield from self._reader.timeline.events(idle=True, ended=ended)  # `idle`: no more lines for now

    def load(self, version: Version) -> bytes:
        return self._shared.changes.load(version)

    def _take_line(self, line: bytes) -> Iterator[ev.Stored]:
        if not line.strip():
            return
        try:
            record = parse_record(line)
            if self._reader:
                yield from self._feed(self._reader, [record])
            else:
                yield from self._find_reader(record)
        except MALFORMED:  # the exceptions that invalid JSON or a record of the wrong shape can raise
            self.damaged.append(self._line_number)

    def _feed(self, reader: Reader, records: Iterable[ev.Json]) -> Iterator[ev.Stored]:
        for record in records:
            try:
                reader.feed(record)
            except MALFORMED:
                self.damaged.append(self._line_number)
            yield from reader.timeline.events()

    def _find_reader(self, record: ev.Json) -> Iterator[ev.Stored]:
        reader_type = next((reader for reader in _READERS if reader.knows(record)), None)
        if reader_type is None:
            self._unidentified.append(record)
            return
        self._reader = reader_type(self._folder, self._shared)
        yield from self._feed(self._reader, [*self._unidentified, record])
        yield from self._feed(self._reader, self._reader.earlier_records())

    def _not_a_session_error(self) -> UserError:
        message = f"{self._name} is no session of shortlog, Claude Code, Codex, Qwen Code, Gemini CLI or pi."
        if self.damaged:
            message += f" Line {self.damaged[0]} starts no whole JSON record; it may be cut or damaged."
        return UserError(message)
