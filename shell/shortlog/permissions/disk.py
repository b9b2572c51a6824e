"""The file system, as the policy asks about it."""

import glob
import os
import shutil
import subprocess
from collections.abc import Iterator

from shortlog.disk import real_path
from shortlog_core.permissions.places import Disk


def _under(folder: str, visible_only: bool) -> Iterator[str]:
    if visible_only and os.path.isdir(folder) and (ripgrep := shutil.which("rg")):
        listed = subprocess.run([ripgrep, "--files", "--null", folder], stdin=subprocess.DEVNULL, capture_output=True)
        yield from filter(None, os.fsdecode(listed.stdout).split("\0"))
    else:
        yield from (os.path.join(at, name) for at, _, names in os.walk(folder) for name in names)


DISK = Disk(real_path, glob.iglob, _under)
