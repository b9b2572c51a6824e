"""Reading files in the format of `.gitignore`, and matching paths against them."""

import codecs
import os
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

GITIGNORE = ".gitignore"
EXCLUDE = ".git/info/exclude"


class IgnoreFile(NamedTuple):
    folder: str  # the patterns are relative to this folder, which ends in a slash
    patterns: "GitIgnoreSpec"


def ignore_files(folder: str, *names: str) -> list[IgnoreFile]:
    """Parses the ignore files with these names in `folder`, skipping any that is missing or unreadable."""
    files = []
    for name in names:
        path = os.path.join(folder, name)
        if os.path.isfile(path) and os.access(path, os.R_OK):
            files.append(parsed(folder, Path(path).read_bytes()))
    return files


def parsed(folder: str, content: bytes) -> IgnoreFile:
    return IgnoreFile(folder, _patterns(content))


def is_ignored(path: str, files: Sequence[IgnoreFile]) -> bool:
    """Whether the files' patterns ignore `path`, which is absolute and, for a folder, ends in a slash.

    If several of the files have a matching pattern, the last file wins.
    """
    for file in reversed(files):
        # True if a pattern ignores the path, False if a `!` pattern exempts it, and None if no pattern matches.
        verdict = file.patterns.check_file(path.removeprefix(file.folder)).include
        if verdict is not None:
            return verdict
    return False


@lru_cache(maxsize=64)
def _patterns(content: bytes) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec  # it is slow to import, and a scan that finds no change needs no rules

    lines = os.fsdecode(content.removeprefix(codecs.BOM_UTF8)).splitlines()
    return GitIgnoreSpec.from_lines([line for line in lines if _is_valid(line)])


def _is_valid(line: str) -> bool:
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):  # git skips such a line too
        return False
    return True
