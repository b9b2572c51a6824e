"""A saved session, ours or another agent's, as a stream of events. Reading takes no lock."""

import os
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from shortlog import disk
from shortlog.session import peers
from shortlog.session.store import Store
from shortlog_core import events as ev
from shortlog_core.errors import UserError
from shortlog_core.session import reading, records

if TYPE_CHECKING:
    from shortlog_core.formats.peers.files import PeerFile

_UNLISTED = reading.starts("text", "request", "watching", "briefed", "mode", "models", "notice")


class SavedSession:
    def __init__(self, path: Path, root: str, data: Path, outputs: bool = True) -> None:
        self.path = path
        self._root, self._data, self._outputs = root, data, outputs
        self._position = 0
        with peers.opened(path) as file:
            first = file.readline(200)
        self.ours = reading.is_ours(first)
        self.has_receipts = self.ours and not first.startswith(b'{"type":"session","format":1,')
        self._one_document = first.removeprefix(b"\xef\xbb\xbf").strip() == b"{"

    @cached_property
    def _file(self) -> "reading.OwnFile | PeerFile":
        if self.ours:
            return reading.OwnFile(str(self.path), _UNLISTED, self._outputs)
        from shortlog_core.formats.peers.files import PeerFile

        return PeerFile(str(self.path), self._root)

    @property
    def id(self) -> str:
        found = re.search(r"[0-9a-f]{8}(?:-[0-9a-f-]{27})?(?=\.|$)", self.path.name)
        return found[0] if found and not self.ours else self.path.stem

    @property
    def damage(self) -> str:
        return reading.damage(str(self.path), self._file.damaged)

    def events(self, ended: bool = True) -> Iterator[ev.Stored]:
        """Those that have not been given yet. Not `ended`: the file may go on."""
        return self._file.take(self._lines(ended), ended)

    def of_lines(self, lines: Iterable[bytes]) -> Iterator[ev.Stored]:
        return self._file.take(lines, True)

    def _lines(self, ended: bool) -> Iterator[bytes]:
        try:
            with peers.opened(self.path) as file:
                if self._one_document:  # it is written anew at each change, and its reader passes over repeats
                    yield file.read()
                    return
                if self._position:
                    file.seek(self._position) if file.seekable() else file.read(self._position)
                for line in file:
                    if line.endswith(b"\n") or ended:
                        self._position += len(line)
                        yield line
        except Exception as error:
            raise UserError(f"{self.path} cannot be read: {error}") from error

    @cached_property
    def load(self) -> Callable[[str], bytes]:
        if not isinstance(self._file, reading.OwnFile):
            return self._file.load
        from shortlog.changes.versions import Versions

        return Versions(self._data / "checkpoints/versions").load

    @property
    def _labels_file(self) -> Path:
        return (
            self._data / "labels" / f"{self.path.stem[-80:]}-{zlib.crc32(os.fsencode(self.path.resolve())):08x}.jsonl"
        )

    def kept_labels(self) -> list[ev.Label]:
        """Those from --label."""
        lines = self._labels_file.read_bytes().splitlines(keepends=True) if self._labels_file.exists() else []
        head = records.encode(ev.SessionStarted(format=records.FORMAT, id="", cwd=""))
        return [each for each in reading.OwnFile("").take(chain([head], lines)) if isinstance(each, ev.Label)]

    def keep(self, label: ev.Label) -> None:
        with open(disk.private_folder(self._labels_file.parent) / self._labels_file.name, "ab") as file:
            file.write(records.encode(label))


def find(name: str, agent: str | None, root: str, data: Path) -> Path:
    """`name` is a file, an id or its start, or "" for this folder's latest session."""
    if os.path.isfile(path := os.path.join(root, os.path.expanduser(name))):
        return Path(path)
    if re.search(r"[/.]", name):
        raise UserError(f"{name} is {'not a file' if os.path.exists(path) else 'no file'}, and no session's id.")
    return peers.find(agent, root, name) if agent else Store(data, root).find(name)


def of_folder(agent: str | None, root: str, data: Path) -> list[Path]:
    """The newest first."""
    if agent:
        return list(peers.sessions(agent, root)) or [peers.find(agent, root, "")]
    return Store(data, root).newest_first()
