"""All that a derived result depends on, and whether any of it has changed since."""

import os
import zlib
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import shortlog_core
from shortlog.session import peers
from shortlog_core.session.choosing import FoundSession

if TYPE_CHECKING:
    from shortlog_core.checks.log import OwnChecks

FileStamp = list[int]  # a list, as JSON gives it back. It is empty for a file that does not exist


def file_stamp(path: str | Path) -> FileStamp:
    try:
        status = os.stat(path)
    except OSError:
        return []
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]


class Dependencies(NamedTuple):
    """What was looked at to derive something from a session. Each was noted before it was read."""

    setting: list[object]  # see `SharedFacts.setting_of`
    files: dict[str, FileStamp]  # the session's own, its annex, and those of its subagents
    missing: list[str]  # the ids of subagents and forks' bases whose files were not found
    ignored: dict[str, bool]  # for each path that was asked about, whether git ignores it
    own_checks: list["OwnChecks"]  # the setting `receipt.checks`, or nothing if it was not needed


class SharedFacts:
    """The present state of what sessions have in common. Each fact is looked up once."""

    def __init__(self, data: Path, read_own_checks: Callable[[str], "OwnChecks"]) -> None:
        self.data = data
        self._read_own_checks = read_own_checks
        self._ignored: dict[str, Callable[[str], bool]] = {}
        self._own_checks: dict[str, OwnChecks] = {}

    def still_hold(self, noted: Dependencies, session: FoundSession) -> bool:
        return (
            noted.setting == self.setting_of(session)
            and all(file_stamp(path) == stamp for path, stamp in noted.files.items())
            and not any(peers.related_file(Path(session.path), file_id) for file_id in noted.missing)
            and all(self.is_ignored(session.folder, path) == answer for path, answer in noted.ignored.items())
            and all(self.own_checks(session.folder) == checks for checks in noted.own_checks)
        )

    def setting_of(self, session: FoundSession) -> list[object]:
        """The folders that the session is read with, and the files of its labels."""
        stem = os.path.splitext(os.path.basename(session.path))[0]
        labels = [stamp for start, stamp in self._labels if stem.endswith(start)]
        return [str(self.data), session.folder, labels]

    def is_ignored(self, folder: str, path: str) -> bool:
        if folder not in self._ignored:
            from shortlog.changes.ignored import Ignored

            self._ignored[folder] = Ignored(folder) if os.path.isdir(folder) else lambda _: False
        return self._ignored[folder](path)

    def own_checks(self, folder: str) -> "OwnChecks":
        if folder not in self._own_checks:
            self._own_checks[folder] = dict(self._read_own_checks(folder))
        return self._own_checks[folder]

    @cached_property
    def _labels(self) -> list[tuple[str, FileStamp]]:
        """A file of labels is named by the end of its session's stem, a dash and a checksum."""
        return [(path.stem.rpartition("-")[0], file_stamp(path)) for path in sorted(self.data.glob("labels/*"))]

    @cached_property
    def code(self) -> bytes:
        """A fingerprint of shortlog's source. It changes with any upgrade, even within one version."""
        packages = (os.path.dirname(shortlog_core.__file__), os.path.dirname(os.path.dirname(__file__)))
        stamps = sorted(stamp for package in packages for stamp in _source_stamps(package))
        return b"%d" % zlib.crc32(repr(stamps).encode())


def _source_stamps(folder: str) -> Iterator[tuple[str, int, int]]:
    for entry in os.scandir(folder):
        if entry.name.endswith(".py"):
            status = entry.stat()
            yield entry.path, status.st_size, status.st_mtime_ns
        elif entry.is_dir() and entry.name != "__pycache__":
            yield from _source_stamps(entry.path)
