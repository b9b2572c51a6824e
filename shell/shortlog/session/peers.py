"""Where other agents keep a folder's sessions. Their files are only ever read."""

import hashlib
import io
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from shortlog_core.errors import UserError
from shortlog_core.session.records import MALFORMED

_LONGEST_CLAUDE_SLUG = 200  # Claude Code cuts a longer folder name to this length, and appends a hash


def opened(path: Path) -> BinaryIO:
    """A session file to read, decompressed if need be."""
    if path.suffix != ".zst":
        return path.open("rb")
    import zstandard

    file = io.BufferedReader(zstandard.open(path, "rb"))
    try:
        file.peek(1)  # so that invalid data raises here
    except zstandard.ZstdError as error:
        file.close()
        raise UserError(f"{path} cannot be read: {error}") from error
    return file


def sessions(agent: str, root: str) -> Iterator[Path]:
    """The files of that agent's sessions in this project, newest first."""
    paths = sorted(_FINDERS[agent](root), key=os.path.getmtime, reverse=True)
    # Codex does not group its files by project, so each must be opened. The filter is lazy, to open as few as possible.
    if agent == "codex":
        return (path for path in paths if _codex_project(path) == root)
    return iter(paths)


def find(agent: str, root: str, prefix: str) -> Path:
    """The newest session whose id starts with `prefix`."""
    id_in_name = re.compile(rf"(?:^|[-_]){re.escape(prefix)}")  # a word or a timestamp may precede the id
    for path in sessions(agent, root):
        if id_in_name.search(path.name):
            return path
    wanted = f"session with the id {prefix}" if prefix else "session"
    raise UserError(f"{agent} has no {wanted} for this folder, {root}.")


def _home(variable: str, default: str) -> Path:
    """The folder that an environment variable names, or else `default` in the user's home."""
    return Path(os.environ.get(variable) or Path.home() / default)


def _slug(root: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "-", root)


def _claude(root: str) -> Iterator[Path]:
    folder = _slug(root)
    if len(folder) > _LONGEST_CLAUDE_SLUG:
        folder = folder[:_LONGEST_CLAUDE_SLUG] + "*"
    for path in _home("CLAUDE_CONFIG_DIR", default=".claude").glob(f"projects/{folder}/*.jsonl"):
        is_of_subagent = path.name.startswith("agent-")
        if not is_of_subagent and _has_a_message(path):
            yield path


def _has_a_message(path: Path) -> bool:
    with path.open("rb") as lines:
        return any(b'"message"' in line for line in lines)


def _codex(_root: str) -> Iterator[Path]:
    """The sessions of every project, since Codex files them by date. `_root` is only for the shared signature."""
    return _home("CODEX_HOME", default=".codex").glob("sessions/**/rollout-*.jsonl*")


def _codex_project(path: Path) -> str | None:
    """The folder that a Codex session ran in. None if the session is a subagent's, or its file cannot be read."""
    with suppress(*MALFORMED, OSError, UserError), opened(path) as file:
        header = json.loads(file.readline())["payload"]
        if "subagent" not in str(header.get("source")):
            return str(os.path.realpath(header["cwd"]))
    return None


def _qwen(root: str) -> Iterator[Path]:
    return _home("QWEN_HOME", default=".qwen").glob(f"projects/{_slug(root)}/chats/*.jsonl")


def _gemini(root: str) -> Iterator[Path]:
    home = _home("GEMINI_CLI_HOME", default=".") / ".gemini"  # this variable replaces ~, not ~/.gemini
    # Older Gemini releases name a project's folder by a hash of its path. Newer ones list the names in projects.json.
    folders = [hashlib.sha256(os.fsencode(root)).hexdigest()]
    with suppress(*MALFORMED, OSError):
        listing = json.loads((home / "projects.json").read_bytes())
        projects = listing.get("projects", listing)  # the mapping may be under "projects" or at the top level
        folders.append(projects[root])
    for folder in folders:
        yield from (home / "tmp" / folder).glob("chats/session-*.json*")


def _pi(root: str) -> Iterator[Path]:
    home = _home("PI_CODING_AGENT_DIR", default=".pi/agent")
    slug = re.sub(r"[/:]", "-", root.removeprefix("/"))
    return (home / "sessions" / f"--{slug}--").glob("*.jsonl")


# For each agent, the function that lists its session files, given the project's folder.
_FINDERS = {"claude": _claude, "codex": _codex, "qwen": _qwen, "gemini": _gemini, "pi": _pi}
