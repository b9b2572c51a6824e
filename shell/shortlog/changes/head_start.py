"""Beginning a scan on another core, while this process is still importing. Only for a process with one thread."""

import json
import os
import time
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from shortlog.changes import snapshot
from shortlog.changes.snapshot import Folder
from shortlog.changes.versions import Versions, store_folder


class HeadStart:
    """A child process finds the folders whose files are as the latest snapshot has them. If it fails, it finds none."""

    def __init__(self, root: str, data: Path) -> None:
        self.began = time.time()
        self._from_child, to_parent = os.pipe()
        if os.fork() == 0:
            try:
                os.closerange(0, to_parent)  # nobody must have to wait for its copy of our output or of a lock
                latest = snapshot.load(snapshot.latest_file(data, root).read_text(), Versions(store_folder(data)))
                with open(to_parent, "w") as pipe:
                    pipe.write(json.dumps(dict(_unchanged_folders(root, latest))))
            finally:
                os._exit(0)
        os.close(to_parent)

    def found_unchanged(self, path: str, folder: Folder) -> bool:
        return self._fingerprints.get(path) == folder.fingerprint

    @cached_property
    def _fingerprints(self) -> dict[str, int]:
        with open(self._from_child) as pipe:
            try:
                return dict(json.load(pipe))
            except ValueError:
                return {}


def _unchanged_folders(root: str, folder: Folder, path: str = "") -> Iterator[tuple[str, int]]:
    """Bulky folders are left to the scan, which has a limit for them."""
    if folder.bulky or not os.access(f"{root}/{path}", os.R_OK | os.X_OK):
        return
    if snapshot.stamps_unchanged(f"{root}/{path}", folder):
        yield path, folder.fingerprint
    for name, subfolder in folder.folders.items():
        yield from _unchanged_folders(root, subfolder, f"{path}{name}/")
