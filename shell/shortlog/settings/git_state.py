"""A project's branch and uncommitted changes, found without running any program that its git config names."""

import re
import subprocess
from pathlib import Path

from shortlog import disk
from shortlog_core import limits
from shortlog_core.errors import UserError

# Git config sections that can name a program or include more config.
_MAY_RUN_A_PROGRAM = rb"(?i)\[\s*(?:filter|include)"
_HEAD_OF_A_REFTABLE = "ref: refs/heads/.invalid"  # the placeholder in HEAD when git stores refs in a reftable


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
