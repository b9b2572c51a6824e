"""A private temporary folder. A cleaner of /tmp may delete it at any time, so each use recreates it if necessary."""

import os
import shutil
import stat
import tempfile

from shortlog.disk import write_whole
from shortlog_core.session.seen import version_of


class Scratch:
    def __init__(self) -> None:
        self._path = ""

    def folder(self) -> str:
        """Creates the folder if necessary, and returns its path. Raises OSError."""
        if not self._path:
            temporary = os.path.realpath(tempfile.gettempdir())
            self._path = os.path.join(temporary, f"shortlog-{os.urandom(8).hex()}")
        os.makedirs(self._path, mode=0o700, exist_ok=True)
        status = os.lstat(self._path)
        # If the folder was deleted, another user could have put a folder or symlink of their own under its name.
        if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.geteuid():
            raise PermissionError(f"{self._path} is no longer this user's folder")
        return self._path

    def file(self, text: str) -> str:
        """Writes `text` to a file in the folder, and returns the file's path. Raises OSError.

        The file is named by a hash of the text, so the same text is written only once.
        """
        data = os.fsencode(text)
        path = os.path.join(self.folder(), f"setup-{version_of(data)}")
        if not os.path.isfile(path) or os.path.getsize(path) != len(data):  # missing or truncated
            write_whole(path, data)
        return path

    def remove(self) -> None:
        if self._path:
            shutil.rmtree(self._path, ignore_errors=True)
