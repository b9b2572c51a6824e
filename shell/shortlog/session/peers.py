"""Where other agents keep a folder's sessions. Their files are only ever read."""

import hashlib
import io
import json
import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from shortlog_core.errors import UserError
from shortlog_core.session.records import MALFORMED

# A session's file that has one of these may have subagents, whose work a search of that file alone would miss.
SIGNS_OF_SUBAGENTS = {b'"agentId"', b'"subagent_type"', b'"spawn_agent"'}
_LONGEST_CLAUDE_SLUG = 200  # Claude Code cuts a longer folder name to this length, and appends a hash
_FILE_ID = re.compile(r"[\w-]+")  # an id comes from a session's file, and must not be a path or a pattern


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


def related_file(session: Path, file_id: str) -> Path | None:
    """The file of one of the session's subagents, or of the session that it was forked from."""
    if not _FILE_ID.fullmatch(file_id):
        return None
    find_all = _codex_related if session.name.startswith("rollout-") else _claude_related
    return next((path for path in find_all(session, file_id) if path.is_file()), None)


def _home(variable: str, default: str) -> Path:
    """The folder that an environment variable names, or else `default` in the user's home."""
    return Path(os.environ.get(variable) or Path.home() / default)


def _folder_in(variable: str, root: str) -> Path | None:
    """The folder that an environment variable names, which may start with ~ or be relative to the project."""
    value = os.environ.get(variable)
    return Path(root, os.path.expanduser(value)) if value else None


def _slug(root: str) -> str:
    """The path with a dash for all but ASCII letters and digits. As in JavaScript, an emoji is two characters."""
    return re.sub(r"[^A-Za-z0-9]", lambda other: "--" if ord(other[0]) > 0xFFFF else "-", root)


def _claude(root: str) -> Iterator[Path]:
    home = _home("CLAUDE_CONFIG_DIR", default=".claude")
    for folder in _claude_folders(root):
        for path in home.glob(f"projects/{folder}/*.jsonl"):
            is_of_subagent = path.name.startswith("agent-")
            if not is_of_subagent and _has_a_message(path):
                yield path


def _claude_folders(root: str) -> set[str]:
    """Glob patterns for the names that the project's folder of sessions may have."""
    folders = set()
    for spelling in (root, unicodedata.normalize("NFC", root)):  # on macOS, Claude Code composes accents
        slug = _slug(spelling)
        if len(slug) > _LONGEST_CLAUDE_SLUG:
            slug = slug[:_LONGEST_CLAUDE_SLUG] + "*"
        folders.add(slug)
    chosen_name = os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME", "")
    if _FILE_ID.fullmatch(chosen_name):
        folders.add(chosen_name)
    return folders


def _claude_related(session: Path, file_id: str) -> Iterator[Path]:
    """Where a subagent's file may be. `file_id` is the id of the subagent, or of the call that started it."""
    subagents = session.with_suffix("") / "subagents"
    yield subagents / f"agent-{file_id}.jsonl"
    yield session.parent / f"agent-{file_id}.jsonl"  # older releases
    for description in subagents.glob("agent-*.meta.json"):
        with suppress(*MALFORMED, OSError):
            if json.loads(description.read_bytes()).get("toolUseId") == file_id:
                yield description.with_name(description.name.replace(".meta.json", ".jsonl"))


def _has_a_message(path: Path) -> bool:
    with path.open("rb") as lines:
        return any(b'"message"' in line for line in lines)


def _codex(_root: str) -> Iterator[Path]:
    """The sessions of every project, since Codex files them by date. `_root` is only for the shared signature."""
    return _codex_files(name="rollout-*.jsonl*")


def _codex_files(name: str) -> Iterator[Path]:
    home = _home("CODEX_HOME", default=".codex")
    for folder in ("sessions", "archived_sessions"):
        yield from (home / folder).rglob(name)


def _codex_related(session: Path, file_id: str) -> Iterator[Path]:
    name = f"rollout-*{file_id}.jsonl*"
    yield from session.parent.glob(name)  # the likeliest place, and the only one for files that were copied elsewhere
    yield from _codex_files(name)


def _codex_project(path: Path) -> str | None:
    """The folder that a Codex session ran in. None if the session is a subagent's, or its file cannot be read."""
    with suppress(*MALFORMED, OSError, UserError), opened(path) as file:
        header = json.loads(file.readline())["payload"]
        if "subagent" not in str(header.get("source")):
            return str(os.path.realpath(header["cwd"]))
    return None


def _qwen(root: str) -> Iterator[Path]:
    home = _folder_in("QWEN_RUNTIME_DIR", root) or _home("QWEN_HOME", default=".qwen")
    return home.glob(f"projects/{_slug(root)}/chats/*.jsonl")


def _gemini(root: str) -> Iterator[Path]:
    home = _home("GEMINI_CLI_HOME", default=".")  # this variable replaces ~, not ~/.gemini
    yield from _gemini_in(home / ".gemini", root)
    yield from _gemini_in(home / ".cache" / ".gemini", root)  # the sessions that ran in its sandbox


def _gemini_in(home: Path, root: str) -> Iterator[Path]:
    # Older Gemini releases name a project's folder by a hash of its path. Newer ones list the names in projects.json.
    folders = [hashlib.sha256(os.fsencode(root)).hexdigest()]
    with suppress(*MALFORMED, OSError):
        listing = json.loads((home / "projects.json").read_bytes())
        projects = listing.get("projects", listing)  # the mapping may be under "projects" or at the top level
        folders.append(projects[root])
    for folder in folders:
        yield from (home / "tmp" / folder).glob("chats/session-*.json*")


def _pi(root: str) -> Iterator[Path]:
    shared_folder = _folder_in("PI_CODING_AGENT_SESSION_DIR", root)  # it holds the sessions of every project
    if shared_folder:
        return (path for path in shared_folder.glob("*.jsonl") if _pi_project(path) == root)
    home = _home("PI_CODING_AGENT_DIR", default=".pi/agent")
    slug = re.sub(r"[/:]", "-", root.removeprefix("/"))
    return (home / "sessions" / f"--{slug}--").glob("*.jsonl")


def _pi_project(path: Path) -> str | None:
    with suppress(*MALFORMED, OSError), path.open("rb") as file:
        return str(os.path.realpath(json.loads(file.readline())["cwd"]))
    return None


# For each agent, the function that lists its session files, given the project's folder.
_FINDERS = {"claude": _claude, "codex": _codex, "qwen": _qwen, "gemini": _gemini, "pi": _pi}
