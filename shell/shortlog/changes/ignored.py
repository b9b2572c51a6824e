"""Which of a project's paths are not its source: what `.gitignore` names and git does not track."""

import codecs
import os
import re
import subprocess
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

from pathspec import GitIgnoreSpec

from shortlog import disk
from shortlog_core import limits
from shortlog_core.changes.undo import parents

_ALWAYS = (".git", "__pycache__", "node_modules")


class Ignored:
    """Each rule is read once, so an instance serves one look at the project."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._rules: dict[str, list[tuple[str, GitIgnoreSpec]]] = {}
        self._known: dict[str, bool] = {"": False}

    def __call__(self, path: str) -> bool:
        """A folder's path ends in a slash."""
        return self._named(path) and path.rstrip("/") not in self._tracked

    def _named(self, path: str) -> bool:
        if path not in self._known:
            above, slash, name = path.rstrip("/").rpartition("/")
            folder = above + slash
            self._known[path] = (
                name in _ALWAYS or self._named(folder) or _matches(self._rules_in(folder), f"{self._root}/{path}")
            )
        return self._known[path]

    def _rules_in(self, folder: str) -> list[tuple[str, GitIgnoreSpec]]:
        if folder not in self._rules:
            above = self._rules_in("".join(folder[:-1].rpartition("/")[:2])) if folder else self._from_above()
            self._rules[folder] = above + _read(f"{self._root}/{folder}", ".gitignore")
        return self._rules[folder]

    def _from_above(self) -> list[tuple[str, GitIgnoreSpec]]:
        """A repository that ignores the whole project has no say in it."""
        folders = [os.path.join(folder, "") for folder in disk.up_to_repository(self._root)]
        rules = _read(folders[0], ".git/info/exclude")
        for folder, below in zip(folders, folders[1:], strict=False):  # noqa: RUF007
            rules += _read(folder, ".gitignore")
            if _matches(rules, below):
                return []
        return rules

    @cached_property
    def _tracked(self) -> frozenset[str]:
        marker = next(disk.up_to_repository(self._root)) / ".git"
        try:
            if marker.is_file():
                marker = marker.parent / os.fsdecode(marker.read_bytes()).removeprefix("gitdir:").strip()
            return _in_index(self._root, (marker / "index").stat().st_ctime_ns)
        except (OSError, subprocess.TimeoutExpired):
            return frozenset()


@lru_cache(1)
def _in_index(root: str, _stamp: int) -> frozenset[str]:
    """With the folders above them. A repository's config could name a program as its monitor."""
    listed = subprocess.run(
        ["git", "-c", "core.fsmonitor=", "ls-files", "-z"],
        cwd=root,
        env={"PATH": os.environ.get("PATH", os.defpath), "GIT_CONFIG_NOSYSTEM": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=limits.CHECKPOINT_SECONDS,
    )
    return frozenset(each for path in os.fsdecode(listed.stdout).split("\0") for each in (path, *parents(path)))


def _read(folder: str, name: str) -> list[tuple[str, GitIgnoreSpec]]:
    path = Path(folder, name)
    return [(folder, _parsed(path.read_bytes()))] if os.path.isfile(path) and os.access(path, os.R_OK) else []


@lru_cache(64)
def _parsed(data: bytes) -> GitIgnoreSpec:
    valid = []
    for line in os.fsdecode(data.removeprefix(codecs.BOM_UTF8)).splitlines():
        with suppress(ValueError, re.error):  # git passes over such a line too
            GitIgnoreSpec.from_lines([line])
            valid.append(line)
    return GitIgnoreSpec.from_lines(valid)


def _matches(rules: list[tuple[str, GitIgnoreSpec]], path: str) -> bool:
    verdicts = (spec.check_file(path.removeprefix(folder)).include for folder, spec in reversed(rules))
    return next((verdict for verdict in verdicts if verdict is not None), False)
