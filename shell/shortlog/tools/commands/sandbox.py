"""`--sandbox`: commands run under bubblewrap, and never without it."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from shortlog import disk
from shortlog.settings.config import Config
from shortlog.tools.commands.scratch import Scratch
from shortlog_core.errors import UserError

_CACHES = ("XDG_CACHE_HOME", "UV_CACHE_DIR", "PIP_CACHE_DIR", "npm_config_cache", "GOCACHE")


class Sandbox:
    def __init__(self, config: Config, scratch: Scratch) -> None:
        program = shutil.which("bwrap")
        if not program:
            raise UserError("--sandbox needs Linux and bubblewrap, and bwrap is not on PATH. Install bubblewrap.")
        self._program = program
        self._root = Path(config.root)
        self._scratch = scratch
        self._own = [
            path for path in (config.folder.resolve(), config.data.resolve()) if path.is_relative_to(self._root)
        ]
        self._gits = [git for git in disk.git_folders(config.root) if git != self._root / ".git"]
        self._made: set[Path] = set()
        self._added = config.added_folders
        self._holder: subprocess.Popen[bytes] | None = None
        self._enter = self._shared_network()
        try:
            trial = subprocess.run([*self.prefix(), "true"], stdin=subprocess.DEVNULL, capture_output=True, text=True)
            problem = trial.stderr.strip() or f"bwrap exited with {trial.returncode}" if trial.returncode else ""
        except OSError as error:
            problem = str(error)
        if problem:
            self.close()
            raise UserError(f"The sandbox cannot be set up: {problem}")

    def _shared_network(self) -> list[str]:
        """The words that put a command on a loopback shared with the others; none where that cannot be had."""
        if not (nsenter := shutil.which("nsenter")):
            return []
        holding = ["--unshare-user", "--unshare-net", "--die-with-parent", "--dev-bind", "/", "/"]
        pipe = subprocess.PIPE
        with suppress(OSError, ValueError):
            holder = [self._program, *holding, "sh", "-c", "echo $$; read _"]
            self._holder = subprocess.Popen(
                holder, stdin=pipe, stdout=pipe, stderr=pipe, cwd="/", start_new_session=True
            )
            assert self._holder.stdout
            enter = [
                nsenter,
                f"--target={int(self._holder.stdout.readline())}",
                "--user",
                "--net",
                "--preserve-credentials",
            ]
            trial = [*enter, self._program, "--unshare-all", "--share-net", "--ro-bind", "/", "/", "true"]
            if subprocess.run(trial, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0:
                return enter
        return []

    def prefix(self) -> list[str]:
        """Made for each command, since the last one may have run `git init`."""
        temporary = os.path.join(self._scratch.folder(), "tmp")
        os.makedirs(temporary, exist_ok=True)
        root, own = str(self._root), self._root / ".git"
        # Those outside are as they were at the start, or a command could point .git at any folder and then write there.
        gits = [*self._gits, *filter(Path.is_dir, (own, *(Path(folder, ".git") for folder in self._added)))]
        words = [*self._enter, self._program, "--unshare-all", *(["--share-net"] if self._enter else [])]
        words += ["--die-with-parent", "--cap-drop", "ALL", "--ro-bind", "/", "/"]
        words += ["--dev", "/dev", "--proc", "/proc", "--setenv", "TMPDIR", temporary]
        for variable in _CACHES:
            words += ["--setenv", variable, os.path.join(temporary, variable.lower())]
        for writable in (temporary, *self._added, root, *map(str, gits[::-1])):  # a mount cannot be renamed
            words += ["--bind", writable, writable]
        for folder in (self._root / ".shortlog", *self._own, *(git / "hooks" for git in gits)):
            if not folder.exists():  # only what exists can be made read-only
                folder.mkdir(parents=True)
                self._made.add(folder)
            words += ["--ro-bind", str(folder.resolve()), str(folder.resolve())]
        pointers = (git / name for git in gits for name in ("config", "config.worktree", "commondir"))
        for file in map(str, (*pointers, *([own] if own.is_file() else []))):
            words += ["--ro-bind-try", file, file]
        for socket in self._sockets():
            words += ["--ro-bind", "/dev/null", socket]
        return [*words, "--"]

    def _sockets(self) -> Iterator[str]:
        """A read-only mount does not stop a connection to a socket file, such as Docker's."""
        rows = (row.split(None, 7) for row in os.fsdecode(Path("/proc/net/unix").read_bytes()).splitlines())
        for path in {os.path.realpath(row[7]) for row in rows if row[7:] and row[7].startswith("/")}:
            with suppress(OSError):
                if not path.startswith("/dev/") and Path(path).is_socket():
                    yield path

    def close(self) -> None:
        if self._holder:
            self._holder.communicate()
        for folder in self._made:
            with suppress(OSError):
                folder.rmdir()
