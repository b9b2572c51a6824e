"""Finding out what a command changed, with a git directory of shortlog's own.

Its index mirrors the project. It is only a cache, and it never touches the user's repository or reads its config.
"""

import fcntl
import json
import os
import shutil
import stat
import subprocess
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from shortlog import disk
from shortlog.session.versions import expired
from shortlog_core import limits

_CONFIG = (
    "core.autocrlf=false",
    "core.fileMode=true",
    "core.symlinks=true",
    "core.looseCompression=1",
    "core.fsync=none",
)


class Unavailable(Exception):
    """Commands' changes cannot be tracked here. The message says why."""


class Old(NamedTuple):
    mode: str  # as in a version
    data: bytes


class Tree:
    def __init__(self, root: str, folder: Path, data: Path) -> None:
        if not shutil.which("git"):
            raise Unavailable("git is not installed")
        self._root = root
        top = next(disk.up_to_repository(root))
        self._lock, self._git_dir = _claim(disk.private_folder(folder), disk.project_key(root))
        self._environment = {
            name: os.environ[name] for name in ("PATH", "HOME", "XDG_CONFIG_HOME") if name in os.environ
        }
        self._environment |= {"GIT_DIR": str(self._git_dir), "GIT_WORK_TREE": str(top), "LC_ALL": "C"}
        self._environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        self._too_large: set[str] = set()
        (self._git_dir / "index.lock").unlink(missing_ok=True)  # a crash left it: the directory is ours alone
        self._git("init", "--quiet", "--template=")
        self._git("prune")
        (self._git_dir / "info").mkdir(exist_ok=True)
        (self._git_dir / "info/attributes").write_text("* -text -filter -ident -working-tree-encoding\n")
        own = f"/{data.resolve().relative_to(top)}/\n" if data.resolve().is_relative_to(top) else ""
        theirs = top / ".git/info/exclude"
        excluded = os.fsencode(f"__pycache__/\nnode_modules/\n{own}") + (
            theirs.read_bytes() if theirs.is_file() else b""
        )
        (self._git_dir / "info/exclude").write_bytes(excluded)
        self._modes_file = self._git_dir / "modes.json"  # git keeps only the run bit
        self._modes: dict[str, str] = json.loads(self._modes_file.read_bytes()) if self._modes_file.exists() else {}

    def _git(self, *words: str, feed: bytes = b"") -> bytes:
        command = ["git", *(word for setting in _CONFIG for word in ("-c", setting)), *words]
        try:
            done = subprocess.run(
                command,
                cwd=self._root,
                env=self._environment,
                input=feed,
                capture_output=True,
                timeout=limits.CHECKPOINT_SECONDS,
                start_new_session=True,
            )
        except subprocess.TimeoutExpired as error:
            raise Unavailable(f"git took over {limits.CHECKPOINT_SECONDS} s to look through the folder") from error
        if done.returncode:
            raise Unavailable(f"git failed ({done.stderr.decode(errors='replace').strip()})")
        return done.stdout

    def differences(self) -> dict[str, tuple[str, str] | None]:
        """The paths that may differ from the index, each with its old mode and object; None for a new one."""
        with ThreadPoolExecutor(1) as pool:
            others = pool.submit(self._git, "ls-files", "-z", "--others", "--exclude-standard")
            fields = os.fsdecode(self._git("diff-files", "-z", "--raw", "--relative")).split("\0")
        # A name that ends in a slash is a repository inside this one.
        new = [path for path in os.fsdecode(others.result()).split("\0") if path and not path.endswith("/")]
        found: dict[str, tuple[str, str] | None] = dict.fromkeys(new)
        for line, path in zip(fields[::2], fields[1::2], strict=False):
            mode, _, blob = line[1:].split()[:3]
            found[path] = ("link" if mode == "120000" else self._modes.get(path, mode[3:]), blob)
        return found

    def untracked_folders(self) -> tuple[str, ...]:
        """The topmost folders with no file in the index, each ending in a slash."""
        listed = os.fsdecode(self._git("ls-files", "-z", "--others", "--exclude-standard", "--directory"))
        return tuple(path for path in listed.split("\0") if path.endswith("/"))

    def trackable(self, paths: Iterable[str]) -> dict[str, os.stat_result | None]:
        """The paths' present state, None for one that is gone; without those too large now or a moment ago."""
        states = {path: _state(os.path.join(self._root, path)) for path in paths}
        large = {path for path, state in states.items() if state and state.st_size > limits.EDIT_BYTES}
        total = sum(state.st_size for path, state in states.items() if state and path not in large)
        if len(states) > limits.CHECKPOINT_FILES or total > limits.CHECKPOINT_BYTES:
            most = f"{limits.CHECKPOINT_FILES:,} files or {limits.size(limits.CHECKPOINT_BYTES)}"
            raise Unavailable(f"the folder holds over {most} that .gitignore does not name")
        left_out, self._too_large = large | self._too_large, large
        return {path: state for path, state in states.items() if path not in left_out}

    def old_contents(self, entries: list[tuple[str, str]]) -> Iterator[Old]:
        output = (
            self._git("cat-file", "--batch", feed="".join(f"{blob}\n" for _, blob in entries).encode())
            if entries
            else b""
        )
        at = 0
        for mode, _ in entries:
            start = output.index(b"\n", at) + 1
            at = start + int(output[at:start].split()[2]) + 1
            yield Old(mode, output[start : at - 1])

    def record(self, states: dict[str, os.stat_result | None]) -> None:
        modes = {path: mode for path, mode in self._modes.items() if path not in states}
        present = {path: state for path, state in states.items() if state}
        modes |= {
            path: f"{m:o}"
            for path, state in present.items()
            if (m := stat.S_IMODE(state.st_mode)) not in (0o644, 0o755)
        }
        gone = [path for path in states if path not in present]
        for paths, how in ((gone, ["--force-remove"]), (list(present), ["--add", "--remove", "--replace"])):
            if paths:
                self._git("update-index", *how, "-z", "--stdin", feed=os.fsencode("\0".join(paths) + "\0"))
        if modes != self._modes:
            self._modes = modes
            disk.write_whole(self._modes_file, json.dumps(modes).encode())

    def close(self) -> None:
        os.close(self._lock)


def _state(path: str) -> os.stat_result | None:
    try:
        state = os.lstat(path)
    except OSError:
        return None
    direct = os.path.realpath(os.path.dirname(path)) == os.path.dirname(path)
    readable = stat.S_ISLNK(state.st_mode) or (stat.S_ISREG(state.st_mode) and os.access(path, os.R_OK))
    return state if direct and readable else None


def _try_lock(folder: Path) -> int | None:
    lock = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(lock)
        return None
    return lock


def _claim(folder: Path, project: str) -> tuple[int, Path]:
    """Two shortlogs in one project each get a directory. Those that nobody has used for long are removed."""
    for other in folder.iterdir():
        with suppress(OSError):
            if expired(other) and (lock := _try_lock(other)) is not None:
                shutil.rmtree(other, ignore_errors=True)
                os.close(lock)
    candidates = (disk.private_folder(folder / f"{project}-{number}") for number in count())
    return next((lock, path) for path in candidates if (lock := _try_lock(path)) is not None)
