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
# Git config sections that can name a program or include more config.
_MAY_RUN_A_PROGRAM = rb"(?i)\[\s*(?:filter|include)"
_HEAD_OF_A_REFTABLE = "ref: refs/heads/.invalid"  # the placeholder in HEAD when git stores refs in a reftable


class Project:
    """The instructions, custom commands and skills that apply in the folder `root`, read once at the start."""

    def __init__(self, root: str, user_folder: Path) -> None:
        self.warnings: list[str] = []
        folders = list(disk.up_to_repository(root))  # from the repository's top down to `root`
        self._top = folders[0]
        user_agents_folder = Path.home() / ".agents"
        self._user_folders = (user_folder, user_agents_folder)
        # A "home" is a folder that may hold skills/ or commands/. The `.agents` homes are shared with other agents.
        own_homes = [user_folder, *(folder / ".shortlog" for folder in folders)]
        shared_homes = [user_agents_folder, *(folder / ".agents" for folder in folders)]

        self._skills = self._documents(_skill_files([*shared_homes, *own_homes]))
        self.commands = self._documents(_command_files(own_homes))
        for name, skill in self._skills.items():
            if skill.user_only:  # only the user may invoke this skill, so it becomes a slash command
                self.commands.setdefault(name, skill._replace(body=f"{skill.body}\n\n(From {skill.path})"))

        system = os.uname()
        self.surroundings = Surroundings(
            folder=root,
            platform=f"{system.sysname} {system.machine}",
            date=time.strftime("%Y-%m-%d"),
            branch=current_branch(self._top),
            instructions=list(self._instructions([user_folder, *folders])),
            skills=[skill for skill in self._skills.values() if not skill.user_only],
        )

    def skill_folders(self) -> Iterator[str]:
        return (os.path.realpath(os.path.dirname(skill.path)) for skill in self._skills.values())

    def _read(self, path: Path) -> str:
        """The file's text, with newlines normalised to LF.

        Raises UserError if a project's file is a symlink to a file of secrets, or to a file outside the repository.
        The user's own files may link anywhere.
        """
        belongs_to_user = any(path.is_relative_to(folder) for folder in self._user_folders)
        if not belongs_to_user:
            check_link(str(path), os.path.realpath(path), os.path.realpath(path.parent), str(self._top))
        return re.sub(r"\r\n?", "\n", disk.read_text(path, limits.INSTRUCTIONS_BYTES))

    def _instructions(self, folders: Iterable[Path]) -> Iterator[tuple[str, str]]:
        """The path and the text of each folder's instruction file."""
        for path in _instruction_files(folders):
            try:
                yield str(path), self._read(path)
            except UserError as error:
                self.warnings.append(f"{error} It is left out.")

    def instructions_near(self, paths: Iterable[str], known: Container[str]) -> Iterator[Attachment]:
        """The instruction files in the subfolders that lead from the project's root down to each of `paths`.

        A file is skipped if its path, relative to the root, is in `known`.
        """
        root = self.surroundings.folder
        folders = [folder for path in paths for folder in subfolders(path, root)]
        for path in _instruction_files(dict.fromkeys(folders)):
            name = short_path(str(path), root)
            if name in known:
                continue
            try:
                yield Attachment(name, self._read(path).strip())
            except UserError as error:
                yield Attachment(name, f"[Left out: {error}]")

    def _documents(self, named: Iterable[tuple[str, Path]]) -> dict[str, Document]:
        """The parsed commands or skills by name. If two have the same name, the later one wins."""
        documents = {}
        for name, path in named:
            try:
                documents[name] = parse_document(name, self._read(path), str(path))
            except UserError as error:
                self.warnings.append(f"{error} It is left out.")
        return documents


def _skill_files(homes: Iterable[Path]) -> Iterator[tuple[str, Path]]:
    for home in homes:
        for path in sorted(home.glob("skills/*/SKILL.md")):
            yield path.parent.name, path


def _command_files(homes: Iterable[Path]) -> Iterator[tuple[str, Path]]:
    for home in homes:
        for path in sorted(home.glob("commands/*.md")):
            yield path.stem, path


def _instruction_files(folders: Iterable[str | Path]) -> Iterator[Path]:
    """The first instruction file of each folder that has one."""
    for folder in folders:
        for name in _INSTRUCTION_FILES:
            if os.access(f"{folder}/{name}", os.F_OK):
                yield Path(folder, name)
                break


def git_status(root: str) -> str:
    """The output of `git status --short`, or "" if there is no repository or its config could run a program."""
    # core.fsmonitor can name a program too, so it is switched off.
    options = ["-c", "core.fsmonitor=", "-c", "color.status=false", "--no-optional-locks"]
    try:
        git_folders = disk.git_folders(root)  # the git directory and, for a linked worktree, the common one
        if not git_folders or any(map(_may_run_a_program, git_folders)):
            return ""
        return _git(root, *options, "status", "--short", "--branch", "--ignore-submodules=all", ".")
    except (OSError, subprocess.TimeoutExpired):
        return ""


def _may_run_a_program(git_folder: Path) -> bool:
    configs = (git_folder / "config", git_folder / "config.worktree")
    return any(config.exists() and re.search(_MAY_RUN_A_PROGRAM, config.read_bytes()) for config in configs)


def current_branch(top: Path, *, may_start_git: bool = True) -> str:
    """The current branch, or "". It is read from the HEAD file where possible, which avoids starting git."""
    git_folders = disk.git_folders(str(top))
    if not git_folders:
        return ""
    try:
        head = disk.read_git_pointer(git_folders[0] / "HEAD")
    except UserError:
        return ""
    if head == _HEAD_OF_A_REFTABLE:
        head = _head_by_git(top) if may_start_git else ""
    if not head:
        return ""
    if head.startswith("ref: "):
        return head.removeprefix("ref: refs/heads/")
    return f"(detached at {head[:8]})"  # HEAD holds a commit's hash


def _head_by_git(top: Path) -> str:
    """HEAD as git reports it, in the format of a HEAD file: "ref: refs/heads/main", or a commit's hash.

    Neither git command runs a program from the repository's config.
    """
    try:
        branch = _git(top, "symbolic-ref", "--quiet", "HEAD").strip()
        if branch:
            return f"ref: {branch}"
        return _git(top, "rev-parse", "--verify", "--quiet", "HEAD").strip()
    except (OSError, subprocess.TimeoutExpired):
        return ""


def _git(folder: str | Path, *words: str) -> str:
    process = subprocess.run(
        ["git", *words], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=limits.GIT_STATUS_SECONDS
    )
    return process.stdout.decode(errors="replace")
