"""A private temporary folder. Something else may clean it away at any time, so each use makes it again."""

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
        """The folder's path, once it is sure to exist. Raises OSError."""
        if not self._path:
            temporary = os.path.realpath(tempfile.gettempdir())
            self._path = os.path.join(temporary, f"shortlog-{os.urandom(8).hex()}")
        os.makedirs(self._path, mode=0o700, exist_ok=True)
        status = os.lstat(self._path)
        if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.geteuid():  # others have seen its name by now
            raise PermissionError(f"{self._path} is no longer this user's folder")
        return self._path

    def file(self, text: str) -> str:
        """The path of a file that holds all of `text`. Raises OSError."""
        data = os.fsencode(text)
        path = os.path.join(self.folder(), f"setup-{version_of(data)}")
        if not os.path.isfile(path) or os.path.getsize(path) != len(data):
            write_whole(path, data)
        return path

    def remove(self) -> None:
        if self._path:
            shutil.rmtree(self._path, ignore_errors=True)
