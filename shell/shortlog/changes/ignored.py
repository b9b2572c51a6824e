"""Which of a project's paths git ignores: those that an ignore rule matches and that git does not track."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import pairwise

from shortlog import disk
from shortlog.changes.gitignore import GITIGNORE, IgnoreFile, ignore_files, is_ignored, parsed
from shortlog_core import limits
from shortlog_core.changes.paths import parents

_ALWAYS_IGNORED = (".git", "__pycache__", "node_modules")
_MOST_SHORTCUTS = 20
_INDEXES_WITH_WHOLE_PATHS = (b"DIRC\0\0\0\2", b"DIRC\0\0\0\3")
_PROJECT = ""  # the path of the project's own folder


class Ignored:
    """A callable that says whether a path is ignored. Paths are relative to the project; a folder's ends in a slash.

    Rules and answers are cached, so make a new instance whenever the ignore files may have changed.
    """

    def __init__(self, root: str, read_gitignore: Callable[[str], bytes] | None = None) -> None:
        """If `read_gitignore` is given, `read_gitignore(folder)` replaces reading that project folder's .gitignore."""
        self._root = root
        self._read_gitignore = read_gitignore
        self._rules_by_folder: dict[str, list[IgnoreFile]] = {}
        self._matches: dict[str, bool] = {_PROJECT: False}
        self._shortcuts_left = _MOST_SHORTCUTS

    def __call__(self, path: str) -> bool:
        if self.is_surely_tracked(path):
            return False
        return self.matches_rule(path) and path.rstrip("/") not in self._tracked

    def is_surely_tracked(self, path: str) -> bool:
        """A shortcut for the first few paths, which spares loading the rules if only tracked files have changed.

        In git's usual index formats, each path stands between its length, in two bytes, and a NUL.
        """
        if self._shortcuts_left == 0 or self._rules_by_folder:
            return False
        self._shortcuts_left -= 1
        prefix, index = self._index
        name = os.fsencode(prefix + path)
        return len(name).to_bytes(2) + name + b"\0" in index

    @cached_property
    def _index(self) -> tuple[str, bytes]:
        """The project's path in its repository, and the bytes of git's index."""
        top = str(next(disk.up_to_repository(self._root)))
        with suppress(OSError, IndexError):
            index = (disk.git_folders(self._root)[0] / "index").read_bytes()
            if index.startswith(_INDEXES_WITH_WHOLE_PATHS):
                return _with_slash(self._root).removeprefix(_with_slash(top)), index
        return "", b""

    def matches_rule(self, path: str) -> bool:
        """Whether a rule matches the path or a parent folder, even if git tracks the path."""
        if path not in self._matches:
            folder, name = _folder_and_name(path)
            if name in _ALWAYS_IGNORED or self.matches_rule(folder):
                self._matches[path] = True
            else:
                self._matches[path] = is_ignored(f"{self._root}/{path}", self._rules_in(folder))
        return self._matches[path]

    def _rules_in(self, folder: str) -> list[IgnoreFile]:
        """The ignore files that apply in a folder, the outermost first."""
        if folder not in self._rules_by_folder:
            if folder == _PROJECT:
                inherited = self._rules_above_the_project()
            else:
                parent, _ = _folder_and_name(folder)
                inherited = self._rules_in(parent)
            self._rules_by_folder[folder] = inherited + self._own_rules(folder)
        return self._rules_by_folder[folder]

    def _own_rules(self, folder: str) -> list[IgnoreFile]:
        if self._read_gitignore:
            return [parsed(f"{self._root}/{folder}", self._read_gitignore(folder))]
        return ignore_files(f"{self._root}/{folder}", GITIGNORE)

    def _rules_above_the_project(self) -> list[IgnoreFile]:
        """The ignore files that the project inherits: git's exclude files, and each `.gitignore` in a folder above it.

        Returns [] if these ignore the project's own folder, since every file in the project would then be ignored.
        """
        # The folders from the repository's top down to the project.
        folders = [_with_slash(str(folder)) for folder in disk.up_to_repository(self._root)]
        rules = ignore_files(folders[0], *_exclude_files(folders[0]))
        for folder, next_folder in pairwise(folders):
            rules += ignore_files(folder, GITIGNORE)
            if is_ignored(next_folder, rules):
                return []
        return rules

    @cached_property
    def _tracked(self) -> frozenset[str]:
        import subprocess

        git = next(disk.up_to_repository(self._root)) / ".git"
        try:
            if git.is_file():  # a linked worktree or a submodule, whose git folder is elsewhere
                git = git.parent / os.fsdecode(git.read_bytes()).removeprefix("gitdir:").strip()
            return _in_index(self._root, _index_changed_at=(git / "index").stat().st_ctime_ns)
        except (OSError, subprocess.TimeoutExpired):
            return frozenset()


def _exclude_files(top: str) -> tuple[str, ...]:
    """Git's global ignore file and `info/exclude`, for the repository at `top`, which ends in a slash."""
    if not os.path.exists(f"{top}.git"):
        return ()
    config_home = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return _look_up_exclude_files(top, config_home)


@lru_cache(maxsize=1)
def _look_up_exclude_files(top: str, config_home: str) -> tuple[str, ...]:
    import subprocess

    git_folders = disk.git_folders(top)
    if not git_folders:
        return ()
    common_git_folder = git_folders[-1]  # the one that all worktrees share
    configured = ""
    with suppress(OSError, subprocess.TimeoutExpired):
        result = subprocess.run(
            ["git", "config", "--path", "core.excludesFile"],
            cwd=top,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=limits.GIT_STATUS_SECONDS,
        )
        configured = os.fsdecode(result.stdout).removesuffix("\n")
    global_ignore_file = configured or f"{config_home}/git/ignore"
    return global_ignore_file, f"{common_git_folder}/info/exclude"


def _folder_and_name(path: str) -> tuple[str, str]:
    """Splits "a/b" or "a/b/" into "a/" and "b", and "b" into "" and "b"."""
    above, slash, name = path.rstrip("/").rpartition("/")
    return above + slash, name


def _with_slash(folder: str) -> str:
    return folder.removesuffix("/") + "/"


@lru_cache(maxsize=1)
def _in_index(root: str, _index_changed_at: int) -> frozenset[str]:
    """The files that git tracks, and their parent folders. `_index_changed_at` serves only as part of the cache key."""
    import subprocess

    # A repository's config could make git run any program as `core.fsmonitor`, so that is turned off.
    listed = subprocess.run(
        ["git", "-c", "core.fsmonitor=", "ls-files", "-z"],
        cwd=root,
        env={"PATH": os.environ.get("PATH", os.defpath), "GIT_CONFIG_NOSYSTEM": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=limits.CHECKPOINT_SECONDS,
    )
    tracked = set()
    for path in os.fsdecode(listed.stdout).split("\0"):
        tracked.add(path)
        tracked.update(parents(path))
    return frozenset(tracked)
