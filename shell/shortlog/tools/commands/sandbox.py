"""`--sandbox`: commands run under bubblewrap. If that cannot be set up, it is an error, with no fallback."""

import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from shortlog import disk
from shortlog.settings.config import Config
from shortlog.tools.commands.scratch import Scratch
from shortlog_core.errors import UserError

# These cache variables are set to paths in the temporary folder, since the home folder is read-only in the sandbox.
_CACHES = ("XDG_CACHE_HOME", "UV_CACHE_DIR", "PIP_CACHE_DIR", "npm_config_cache", "GOCACHE")
# By writing these files in .git, a command could make git run a program later, outside the sandbox.
_GIT_SETTINGS = ("config", "config.worktree", "commondir")
_NAME_COLUMN = 7  # the column of /proc/net/unix that holds a socket's path; unnamed sockets lack it


class Sandbox:
    """Confines commands: they have no network, and can write only the project and a temporary folder."""

    def __init__(self, config: Config, scratch: Scratch) -> None:
        """Raises UserError if commands cannot be confined on this machine."""
        bwrap = shutil.which("bwrap")
        if not bwrap:
            raise UserError("--sandbox needs Linux and bubblewrap, and bwrap is not on PATH. Install bubblewrap.")
        self._bwrap = bwrap
        self._root = Path(config.root)
        self._scratch = scratch
        self._added_folders = [Path(folder) for folder in config.added_folders]
        settings_and_data = (config.folder.resolve(), config.data.resolve())
        self._claude_files = [Path(os.path.realpath(file)) for file in config.claude_files]  # they may be links
        self._shortlog_folders = [folder for folder in settings_and_data if folder.is_relative_to(self._root)]
        # The git folders other than ROOT/.git, such as those of a linked worktree. They are looked up only once:
        # otherwise a command could point the .git file at any folder, and the next command could write that folder.
        self._outer_git_folders = [git for git in disk.git_folders(config.root) if git != self._root / ".git"]
        self._made_folders: set[Path] = set()  # created only to be mounted read-only, and removed by `close`
        self._loopback = _SharedLoopback(bwrap)
        problem = self._trial_problem()
        if problem:
            self.close()
            raise UserError(f"The sandbox cannot be set up: {problem}")

    def _trial_problem(self) -> str:
        """Runs `true` in the sandbox. Returns why that failed, or "" if it worked."""
        try:
            trial = subprocess.run([*self.prefix(), "true"], stdin=subprocess.DEVNULL, capture_output=True, text=True)
        except OSError as error:
            return str(error)
        if trial.returncode == 0:
            return ""
        return trial.stderr.strip() or f"bwrap exited with {trial.returncode}"

    def prefix(self) -> list[str]:
        """The bwrap command line to put before a command. It is rebuilt each time, as `git init` may have been run."""
        temporary = os.path.join(self._scratch.folder(), "tmp")
        os.makedirs(temporary, exist_ok=True)
        git_folders = self._git_folders()

        words = [*self._loopback.join_command, self._bwrap, "--unshare-all"]
        if self._loopback.join_command:
            # Keep the network namespace that `join_command` has entered. It has only loopback, not the host's network.
            words.append("--share-net")
        words += ["--die-with-parent", "--cap-drop", "ALL"]
        words += ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
        words += ["--setenv", "TMPDIR", temporary]
        for variable in _CACHES:
            words += ["--setenv", variable, os.path.join(temporary, variable.lower())]
        # Each git folder gets its own mount, so that a command cannot rename it and replace it.
        # The order is reversed so that a main repository's .git is mounted before .git/worktrees/NAME inside it.
        writable = [Path(temporary), *self._added_folders, self._root, *reversed(git_folders)]
        for folder in writable:
            words += ["--bind", str(folder), str(folder)]
        for path in self._read_only_paths(git_folders):
            # The rest is read-only already. And a project's link must not mount the host's /proc or /dev over ours.
            if any(path.is_relative_to(os.path.realpath(folder)) for folder in writable):
                words += ["--ro-bind-try", str(path), str(path)]
        # A read-only mount does not stop connections to a socket file, such as Docker's, so cover each with /dev/null.
        for socket in _socket_files():
            words += ["--ro-bind", "/dev/null", socket]
        return [*words, "--"]

    def _git_folders(self) -> list[Path]:
        inner = [folder / ".git" for folder in (self._root, *self._added_folders)]
        return self._outer_git_folders + [git for git in inner if git.is_dir()]

    def _read_only_paths(self, git_folders: list[Path]) -> list[Path]:
        """The real paths of settings and hooks, since changes to them would act outside the sandbox."""
        folders = [self._root / ".shortlog", *self._shortlog_folders]
        claude = self._root / ".claude"
        if claude.exists() or not claude.is_symlink():  # a link to nowhere can be neither made nor mounted
            folders.append(claude)
        files = list(self._claude_files)
        for git in git_folders:
            folders.append(git / "hooks")
            files += [git / name for name in _GIT_SETTINGS]
        if (self._root / ".git").is_file():  # in a linked worktree, .git is a file that names the git folder
            files.append(self._root / ".git")

        for folder in folders:
            if not folder.exists():  # only what exists can be made read-only
                folder.mkdir(parents=True)
                self._made_folders.add(folder)
        return [Path(os.path.realpath(path)) for path in (*folders, *files)]

    def close(self) -> None:
        self._loopback.close()
        for folder in self._made_folders:
            with suppress(OSError):
                folder.rmdir()


class _SharedLoopback:
    """A loopback-only network namespace shared by all commands, so a command can reach a server started by another."""

    def __init__(self, bwrap: str) -> None:
        self.join_command: list[str] = []  # the nsenter prefix that joins the namespace; empty if that is unavailable
        self._holder: subprocess.Popen[bytes] | None = None
        nsenter = shutil.which("nsenter")
        if not nsenter:
            return
        with suppress(OSError, ValueError):
            holder_pid = self._start_holder(bwrap)
            join_command = [nsenter, f"--target={holder_pid}", "--user", "--net", "--preserve-credentials"]
            trial = [*join_command, bwrap, "--unshare-all", "--share-net", "--ro-bind", "/", "/", "true"]
            if subprocess.run(trial, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0:
                self.join_command = join_command

    def _start_holder(self, bwrap: str) -> int:
        """Starts a process that keeps the namespace alive until its stdin is closed, and returns its PID."""
        options = ["--unshare-user", "--unshare-net", "--die-with-parent", "--dev-bind", "/", "/"]
        # The shell prints its PID, and then blocks in `read`.
        self._holder = subprocess.Popen(
            [bwrap, *options, "sh", "-c", "echo $$; read _"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd="/",
            start_new_session=True,
        )
        assert self._holder.stdout
        return int(self._holder.stdout.readline())

    def close(self) -> None:
        if self._holder:
            self._holder.communicate()  # closes its stdin, and waits for it to exit


def _socket_files() -> list[str]:
    """The Unix socket files in use on this machine, except those in /dev, which the sandbox replaces."""
    paths = set()
    for row in os.fsdecode(Path("/proc/net/unix").read_bytes()).splitlines():
        columns = row.split(maxsplit=_NAME_COLUMN)
        if len(columns) > _NAME_COLUMN and columns[_NAME_COLUMN].startswith("/"):
            paths.add(os.path.realpath(columns[_NAME_COLUMN]))
    sockets = []
    for path in paths:
        with suppress(OSError):
            if not path.startswith("/dev/") and Path(path).is_socket():
                sockets.append(path)
    return sockets
