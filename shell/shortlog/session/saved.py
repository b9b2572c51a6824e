"""A saved session, ours or another agent's, as a stream of events. Reading takes no lock."""

import io
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from shortlog.session import annex, naming, peers
from shortlog_core import events as ev
from shortlog_core.errors import UserError
from shortlog_core.file_version import Version
from shortlog_core.session import reading, records

if TYPE_CHECKING:
    from shortlog.changes.versions import Versions
    from shortlog_core.bash.marks import Mark
    from shortlog_core.formats.peers.annexed import AnnexedUndos
    from shortlog_core.formats.peers.captures import Captures
    from shortlog_core.formats.peers.files import PeerFile
    from shortlog_core.formats.peers.related import NewLines

# Record types, as session files name them, that can be skipped without decoding.
_NEVER_NEEDED = ("text", "request", "briefed", "mode", "models", "notice")
_ONLY_FOR_CHANGES = ("watching", "writing", "changed")
_BOM = b"\xef\xbb\xbf"


class Needs(NamedTuple):
    """Which optional parts of a session the caller needs. In shortlog's own files, unneeded parts are not decoded."""

    outputs: bool = False  # the calls' output
    changes: bool = False  # the records of file changes


class SavedSession:
    def __init__(self, path: Path, root: str, data: Path, needs: Needs, unwritten: bytes = b"") -> None:
        """If the session is still open, `unwritten` has the bytes that it has buffered and not yet written."""
        self.path = path
        self._root = root
        self._data = data
        self._needs = needs
        self._unwritten = unwritten
        self._position = 0  # how many bytes have been read, after decompression
        self._related_paths: set[Path] = set()
        with self._open() as file:
            start = file.readline(200)  # enough of the first line to recognise the format
        self.ours = reading.is_ours(start)  # written by shortlog, and not by another agent
        # Receipts were added after format 1.
        self.has_receipts = self.ours and not start.startswith(b'{"type":"session","format":1,')
        # A first line of only "{" means a pretty-printed JSON document, as opposed to JSON Lines.
        self._is_one_document = start.removeprefix(_BOM).strip() == b"{"

    def _open(self) -> BinaryIO:
        if not self._unwritten:
            return peers.opened(self.path)
        written = self.path.read_bytes() if self.path.exists() else b""
        return io.BytesIO(written + self._unwritten)

    @cached_property
    def _decoder(self) -> "reading.OwnFile | PeerFile":
        if not self.ours:
            from shortlog_core.formats.peers.files import PeerFile

            return PeerFile(str(self.path), self._root, self._related_lines)
        skipped = _NEVER_NEEDED if self._needs.changes else _NEVER_NEEDED + _ONLY_FOR_CHANGES
        return reading.OwnFile(str(self.path), records.line_starts(*skipped), outputs=self._needs.outputs)

    def _related_lines(self, file_id: str) -> "NewLines | None":
        """Reads another file of a peer's session, such as a subagent's. None if it is missing or already open."""
        path = peers.related_file(self.path, file_id)
        if path is None or path in self._related_paths:  # one file may be found by a call's id and by an agent's
            return None
        self._related_paths.add(path)
        try:
            related = SavedSession(path, self._root, self._data, self._needs)
        except OSError as error:
            raise UserError(f"{path} cannot be read: {error}") from error
        return related._new_lines

    @property
    def id(self) -> str:
        """The file's stem. For another agent's file, only the UUID at the end of the stem, if there is one."""
        peer_id = None if self.ours else naming.PEER_ID.search(self.path.name)
        return peer_id[0] if peer_id else self.path.stem

    @property
    def damage(self) -> str:
        """A warning about the lines so far that could not be decoded or found, or ""."""
        warnings = [reading.damage(str(self.path), self._decoder.damaged)]
        if not isinstance(self._decoder, reading.OwnFile):
            warnings += self._decoder.warnings
        return " ".join(filter(None, warnings))

    def events(self, *, ended: bool = True) -> Iterator[ev.Stored]:
        """The events that this method has not yielded yet.

        Pass `ended=False` if the file is still being written. An incomplete last line is then left for the next call.
        """
        return self._with_annex(self._decoder.take(self._new_lines(ended=ended), ended=ended), ended=ended)

    def _with_annex(self, events: Iterator[ev.Stored], *, ended: bool) -> Iterator[ev.Stored]:
        if any(isinstance(event, ev.Undone) for event in self._annexed):
            events = self._annexed_undos.among(events, ended=ended)
        if self._captures:
            events = self._captures.among(events, ended=ended)
        yield from events
        yield from (event for event in self._annexed if isinstance(event, ev.Committed))
        yield from annex.unfinished_undo(self._annexed)

    @cached_property
    def _annexed(self) -> list[ev.Stored]:
        return annex.read_events(self.annex)

    @cached_property
    def _captures(self) -> "Captures | None":
        captures = annex.captures_in(self._annexed)
        if not captures:
            return None
        from shortlog_core.formats.peers.captures import Captures

        return Captures(captures)

    @cached_property
    def _annexed_undos(self) -> "AnnexedUndos":
        from shortlog_core.formats.peers.annexed import AnnexedUndos

        return AnnexedUndos(event for event in self._annexed if isinstance(event, ev.Undone))

    @property
    def annex(self) -> Path:
        """The file for what cannot go in the session's own."""
        return self._data / "annex" / self.path.name if self.ours else naming.annex_of(self.path, self._data)

    @property
    def agent(self) -> str:
        return "shortlog" if isinstance(self._decoder, reading.OwnFile) else self._decoder.agent

    @property
    def model(self) -> str:
        """The model of another agent's session, as far as it has been read. Ours name one in each reply."""
        return "" if isinstance(self._decoder, reading.OwnFile) else self._decoder.model

    @property
    def marks(self) -> "dict[str, Mark]":
        """See `PeerFile.marks`. Our own files record how each command went."""
        return {} if isinstance(self._decoder, reading.OwnFile) else self._decoder.marks

    def folder(self) -> str:
        """The folder that the session began in. This uses up the first event."""
        first = next(self.events(), None)
        return first.cwd if isinstance(first, ev.SessionStarted) else self._root

    def events_to_resume(self) -> Iterator[ev.Stored]:
        """The events of another agent's session, without those that it would no longer send to its model."""
        from shortlog_core.formats.peers.pi_branch import lines_to_resume

        return self._with_annex(self.events_of(lines_to_resume(self._new_lines(ended=True))), ended=True)

    def events_of(self, lines: Iterable[bytes]) -> Iterator[ev.Stored]:
        """Decodes only these lines of the file, such as the lines around a search's matches."""
        return self._decoder.take(lines, ended=True)

    def _new_lines(self, *, ended: bool) -> Iterator[bytes]:
        try:
            with self._open() as file:
                # A single JSON document is rewritten, not appended to. So it is read whole each time, and the decoder
                # skips the events that it has already yielded.
                if self._is_one_document:
                    yield file.read()
                    return
                if file.seekable():
                    file.seek(self._position)
                else:
                    file.read(self._position)  # a zstd stream cannot seek, so read and discard
                for line in file:
                    if line.endswith(b"\n") or ended:
                        self._position += len(line)
                        yield line
        except Exception as error:  # not only OSError: zstandard raises its own type
            raise UserError(f"{self.path} cannot be read: {error}") from error

    def load(self, version: Version) -> bytes:
        """A file's contents at that version. Raises OSError if they are not available."""
        if not isinstance(self._decoder, reading.OwnFile):
            with suppress(FileNotFoundError):  # the versions in its annex are in our store
                return self._decoder.load(version)
        return self._store.load(version)

    @cached_property
    def _store(self) -> "Versions":
        from shortlog.changes.versions import Versions, store_folder

        return Versions(store_folder(self._data))

    @property
    def _labels_file(self) -> Path:
        """The file for the labels that --label makes."""
        return self._data / "labels" / naming.name_by_path(self.path)

    def kept_labels(self) -> list[ev.Label]:
        """The labels that --label has made for this session."""
        return [event for event in annex.read_events(self._labels_file) if isinstance(event, ev.Label)]

    def keep(self, label: ev.Label) -> None:
        """Saves a label that --label has made. It goes in a separate file, so the session's file stays untouched."""
        annex.append_events(self._labels_file, [label])
