"""The cache's file: named parts of bytes for each session. No method fails, whatever has happened to the file."""

import os
import sqlite3
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import zstandard

from shortlog import disk

_FILE_NAME = "sessions-1.sqlite"  # the number is that of the table's layout
_BUSY_SECONDS = 2.0
_OWNER_ONLY = 0o600
_CHECKSUM_BYTES = 4
_PRIMARY_CODE = 0xFF  # the mask for SQLite's error code without its extension
_SIGNS_OF_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT)
# Nothing is synced, since a part that a crash has torn fails its checksum. What is deleted must not stay readable.
_SETUP = """
    PRAGMA auto_vacuum = FULL;
    PRAGMA page_size = 16384;
    PRAGMA synchronous = OFF;
    PRAGMA secure_delete = ON;
    CREATE TABLE IF NOT EXISTS parts (session BLOB, kind TEXT, name BLOB, data BLOB, UNIQUE (session, kind, name));
"""


class CacheDatabase:
    """A part is written with a `seal`, and can be read only with the same one.

    So a reader never mixes the parts that two processes have derived from a session at different sizes.
    """

    def __init__(self, folder: Path) -> None:
        self._path = folder / _FILE_NAME
        self._connection: sqlite3.Connection | None = None
        self._may_write = True
        self._was_replaced = False
        self._decompressor = zstandard.ZstdDecompressor()
        self._connect()

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def read(self, session: str, kind: str, name: str, seal: bytes) -> bytes | None:
        """None if the part is missing or damaged."""
        key = (os.fsencode(session), kind, _encoded(name))
        row = None
        with self._surviving():
            if self._connection:
                query = "SELECT data FROM parts WHERE session = ? AND kind = ? AND name = ?"
                row = self._connection.execute(query, key).fetchone()
        if row is None or not isinstance(row[0], bytes):
            return None
        packed = memoryview(row[0])[_CHECKSUM_BYTES:]
        if row[0][:_CHECKSUM_BYTES] != _checksum(key, seal, packed):
            return None
        return self._decompressor.decompress(packed)

    def replace(self, session: str, kind: str, parts: Mapping[str, tuple[bytes, bytes]]) -> None:
        """Replaces all of the session's parts of that kind. `parts` has the seal and the bytes for each name."""
        if self._connection is None or not self._may_write:
            return
        compressor = zstandard.ZstdCompressor(level=1)
        rows = []
        for name, (seal, data) in parts.items():
            key = (os.fsencode(session), kind, _encoded(name))
            packed = compressor.compress(data)
            rows.append((*key, _checksum(key, seal, packed) + packed))
        with self._surviving(), self._connection as transaction:
            transaction.execute("DELETE FROM parts WHERE session = ? AND kind = ?", (os.fsencode(session), kind))
            transaction.executemany("INSERT INTO parts VALUES (?, ?, ?, ?)", rows)

    def drop_sessions_that_are_gone(self) -> None:
        if self._connection is None or not self._may_write:
            return
        with self._surviving(), self._connection as transaction:
            sessions = transaction.execute("SELECT DISTINCT session FROM parts").fetchall()
            gone = [(path,) for (path,) in sessions if not isinstance(path, bytes) or not os.path.exists(path)]
            if gone:
                transaction.executemany("DELETE FROM parts WHERE session = ?", gone)

    def _connect(self) -> None:
        with self._surviving():
            self._create_privately()
            self._connection = sqlite3.connect(self._path, timeout=_BUSY_SECONDS)
            self._connection.executescript(_SETUP)

    def _create_privately(self) -> None:
        """SQLite would create a file that anyone may read. Its journal takes the mode of this one."""
        disk.private_folder(self._path.parent)
        with suppress(FileExistsError):
            os.close(os.open(self._path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, _OWNER_ONLY))
        if self._path.stat().st_mode & 0o077:
            self._path.chmod(_OWNER_ONLY)

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT)
            has_damaged_header = code == sqlite3.SQLITE_READONLY and os.access(self._path, os.W_OK)
            if code & _PRIMARY_CODE in _SIGNS_OF_DAMAGE or has_damaged_header:
                self._start_afresh()
            elif code == sqlite3.SQLITE_BUSY:  # a process that holds its lock for this long would delay every read
                self.close()
            else:  # the disk is full or read-only, or the file was deleted
                self._may_write = False
        except (UnicodeDecodeError, MemoryError):  # from damaged text or sizes, which SQLite passes on
            self._start_afresh()
        except OSError:
            self.close()

    def _start_afresh(self) -> None:
        self.close()
        if self._was_replaced:
            return
        self._was_replaced = True
        with suppress(OSError):
            self._path.unlink(missing_ok=True)
            self._connect()


def _encoded(name: str) -> bytes:
    return name.encode(errors="surrogatepass")


def _checksum(key: tuple[bytes, str, bytes], seal: bytes, packed: bytes | memoryview) -> bytes:
    """SQLite notices damage only to its own structures, and none to the bytes in them."""
    session, kind, name = key
    start = zlib.crc32(b"\0".join((session, kind.encode(), name, seal)))
    return zlib.crc32(packed, start).to_bytes(_CHECKSUM_BYTES)
