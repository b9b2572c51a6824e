"""What the user and the project have written for the agent: instructions, custom commands and skills."""

import os
import re
import subprocess
import time
from collections.abc import Container, Iterable, Iterator
from pathlib import Path

from shortlog import disk
from shortlog_core import limits
from shortlog_core.context.prompts import Document, Surroundings, check_link, parse_document, subfolders
from shortlog_core.errors import UserError
from shortlog_core.events import Attachment
from shortlog_core.text import short_path

_INSTRUCTION_FILES = ("AGENTS.md", "QWEN.md", "CLAUDE.md")


class Project:
    def __init__(self, root: str, user_folder: Path) -> None:
        self.warnings: list[str] = []
        self._user_folder = user_folder
        folders = list(disk.up_to_repository(root))
        self._top = folders[0]
        self._own = [user_folder, *(folder / ".shortlog" for folder in folders)]
        homes = [Path.home() / ".agents", *(folder / ".agents" for folder in folders), *self._own]
        self._skills = self._documents(
            (p.parent.name, p) for home in homes for p in sorted(home.glob("skills/*/SKILL.md"))
        )
        self.commands = self._documents((p.stem, p) for home in self._own for p in sorted(home.glob("commands/*.md")))
        for name, skill in self._skills.items():
            if skill.user_only:
                self.commands.setdefault(name, skill._replace(body=f"{skill.body}\n\n(From {skill.path})"))
        system = os.uname()
        self.surroundings = Surroundings(
            root,
            f"{system.sysname} {system.machine}",
            time.strftime("%Y-%m-%d"),
            _branch(self._top),
            list(self._instructions([user_folder, *folders])),
            [skill for skill in self._skills.values() if not skill.user_only],
        )

    def skill_folders(self) -> Iterator[str]:
        return (os.path.realpath(os.path.dirname(skill.path)) for skill in self._skills.values())

    def _read(self, path: Path) -> str:
        if not (path.is_relative_to(self._user_folder) or path.is_relative_to(Path.home() / ".agents")):
            check_link(str(path), os.path.realpath(path), os.path.realpath(path.parent), str(self._top))
        return re.sub(r"\r\n?", "\n", disk.read_text(path, limits.INSTRUCTIONS_BYTES))

    def _instructions(self, folders: Iterable[Path]) -> Iterator[tuple[str, str]]:
        for folder in folders:
            if path := _instruction_file(folder):
                try:
                    yield str(path), self._read(path)
                except UserError as error:
                    self.warnings.append(f"{error} It is left out.")

    def instructions_near(self, paths: Iterable[str], known: Container[str]) -> Iterator[Attachment]:
        """Those of the subfolders on the way to these paths, but for the `known` files."""
        root = self.surroundings.folder
        for folder in dict.fromkeys(folder for path in paths for folder in subfolders(path, root)):
            if (path := _instruction_file(Path(folder))) and (name := short_path(str(path), root)) not in known:
                try:
                    yield Attachment(name, self._read(path).strip())
                except UserError as error:
                    yield Attachment(name, f"[Left out: {error}]")

    def _documents(self, named: Iterable[tuple[str, Path]]) -> dict[str, Document]:
        documents = {}
        for name, path in named:
            try:
                documents[name] = parse_document(name, self._read(path), str(path))
            except UserError as error:
                self.warnings.append(f"{error} It is left out.")
        return documents


def _instruction_file(folder: Path) -> Path | None:
    return next((folder / name for name in _INSTRUCTION_FILES if os.path.exists(folder / name)), None)


def git_status(root: str) -> str:
    """ "" where there is no repository, or where its own config could make git run a program."""
    try:
        gits = disk.git_folders(root)
        configs = (path for git in gits for path in (git / "config", git / "config.worktree") if path.exists())
        if not gits or any(re.search(rb"(?i)\[\s*(?:filter|include)", path.read_bytes()) for path in configs):
            return ""
        status = ["status", "--short", "--branch", "--ignore-submodules=all", "."]
        return subprocess.run(
            ["git", "-c", "core.fsmonitor=", "-c", "color.status=false", "--no-optional-locks", *status],
            cwd=root,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=limits.GIT_STATUS_SECONDS,
        ).stdout.decode(errors="replace")
    except (OSError, subprocess.TimeoutExpired):
        return ""


def _branch(top: Path) -> str:
    """Read from the files where it is in them, which spares a process."""
    try:
        head = disk.read_text(disk.git_folders(str(top))[0] / "HEAD", 4096).strip()
    except (IndexError, UserError):
        return ""
    if head == "ref: refs/heads/.invalid":  # the refs are in a reftable
        head = _head_by_git(top)
    if not head:
        return ""
    return head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else f"(detached at {head[:8]})"


def _head_by_git(top: Path) -> str:
    """What the HEAD file would say. Neither command runs a program from the repository's config."""

    def git(*words: str) -> str:
        done = subprocess.run(
            ["git", *words], cwd=top, stdin=subprocess.DEVNULL, capture_output=True, timeout=limits.GIT_STATUS_SECONDS
        )
        return done.stdout.decode(errors="replace").strip()

    try:
        branch = git("symbolic-ref", "--quiet", "HEAD")
        return f"ref: {branch}" if branch else git("rev-parse", "--verify", "--quiet", "HEAD")
    except (OSError, subprocess.TimeoutExpired):
        return ""
