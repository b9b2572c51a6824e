"""Where other agents keep their sessions. Their files are only ever read."""

import hashlib
import io
import json
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from shortlog_core.errors import UserError
from shortlog_core.session.choosing import FoundSession
from shortlog_core.session.records import MALFORMED

_MOST_LINES_BEFORE_FOLDER = 200
_LONGEST_CLAUDE_SLUG = 200  # Claude Code cuts a longer folder name to this length, and appends a hash
_CLAUDE_WORKTREE = "--claude-worktrees-"  # a session that enters one is moved to that folder's sessions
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
    return (Path(session.path) for session in found(agent, root))


def found(agent: str, root: str | None, since: float = 0.0, in_name: str = "") -> Iterator[FoundSession]:
    """That agent's sessions in the project at `root`, or in every project, newest first.

    Only files count that were written to at or after `since`, and have `in_name` in their name. A file may have to be
    opened to tell whether it counts. That is done lazily, to open as few as possible.
    """
    dated = []
    for path in _FINDERS[agent](root):
        with suppress(OSError):  # the file may have just been deleted
            if in_name in path.name:
                dated.append((path.stat().st_mtime, str(path)))
    for modified, name in sorted(dated, reverse=True):
        if modified < since:
            return
        folder = _project_of(agent, Path(name), root)
        if folder is not None and root in (None, folder):
            yield FoundSession(name, agent, folder, modified)


def _project_of(agent: str, path: Path, listed_for: str | None) -> str | None:
    """The folder that a session ran in, or "" if that is unknown. None if the file is no session of its own."""
    if agent == "codex":  # it files its sessions by date
        return _codex_project(path)
    if agent == "claude" and not _has_a_message(path):
        return None
    if agent == "claude" and _CLAUDE_WORKTREE in path.parent.name:
        return _first_folder_in(path)
    if agent == "pi" and os.environ.get("PI_CODING_AGENT_SESSION_DIR"):  # which holds those of every project
        return _first_folder_in(path)
    if listed_for:
        return listed_for
    if agent == "gemini":
        return gemini_project(path)
    return _first_folder_in(path)


def _first_folder_in(path: Path) -> str:
    with suppress(OSError), path.open("rb") as lines:
        for line in islice(lines, _MOST_LINES_BEFORE_FOLDER):
            with suppress(*MALFORMED):
                if b'"cwd"' in line:
                    folder = json.loads(line)["cwd"]
                    return str(os.path.realpath(folder) if os.path.isabs(folder) else folder)
    return ""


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
    return Path(os.environ.get(variable) or Path.home() / default).absolute()


def claude_home() -> Path:
    return _home("CLAUDE_CONFIG_DIR", default=".claude")


def codex_home() -> Path:
    return _home("CODEX_HOME", default=".codex")


def _folder_in(variable: str, root: str | None) -> Path | None:
    """The folder that an environment variable names, which may start with ~ or be relative to the project."""
    value = os.environ.get(variable)
    return Path(root or os.curdir, os.path.expanduser(value)).absolute() if value else None


def _slug(root: str) -> str:
    """The path with a dash for all but ASCII letters and digits. As in JavaScript, an emoji is two characters."""
    return re.sub(r"[^A-Za-z0-9]", lambda other: "--" if ord(other[0]) > 0xFFFF else "-", root)


def _claude(root: str | None) -> Iterator[Path]:
    home = claude_home()
    for folder in _claude_folders(root) if root else {"*"}:
        for path in home.glob(f"projects/{folder}/*.jsonl"):
            is_of_subagent = path.name.startswith("agent-")
            if not is_of_subagent:
                yield path


def _claude_folders(root: str) -> set[str]:
    """Glob patterns for the names that the project's folder of sessions may have."""
    folders: set[str] = set()
    for spelling in (root, unicodedata.normalize("NFC", root)):  # on macOS, Claude Code composes accents
        slug = _slug(spelling)
        if len(slug) > _LONGEST_CLAUDE_SLUG:
            slug = slug[:_LONGEST_CLAUDE_SLUG] + "*"
        folders.update((slug, f"{slug.rstrip('*')}{_CLAUDE_WORKTREE}*"))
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
    with suppress(OSError), path.open("rb") as lines:
        return any(b'"message"' in line for line in lines)
    return False


def _codex(_root: str | None) -> Iterator[Path]:
    """The sessions of every project, since Codex files them by date. `_root` is only for the shared signature."""
    return _codex_files(name="rollout-*.jsonl*")


def _codex_files(name: str) -> Iterator[Path]:
    home = codex_home()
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


def _qwen(root: str | None) -> Iterator[Path]:
    home = _folder_in("QWEN_RUNTIME_DIR", root) or _home("QWEN_HOME", default=".qwen")
    return home.glob(f"projects/{_slug(root) if root else '*'}/chats/*.jsonl")


def _gemini(root: str | None) -> Iterator[Path]:
    home = _home("GEMINI_CLI_HOME", default=".")  # this variable replaces ~, not ~/.gemini
    yield from _gemini_in(home / ".gemini", root)
    yield from _gemini_in(home / ".cache" / ".gemini", root)  # the sessions that ran in its sandbox


def _gemini_in(home: Path, root: str | None) -> Iterator[Path]:
    if root is None:
        yield from home.glob("tmp/*/chats/session-*.json*")
        return
    for name in _gemini_names(root, _gemini_projects(home)):
        yield from (home / "tmp" / name).glob("chats/session-*.json*")


def _gemini_names(root: str, projects: dict[str, str]) -> list[str]:
    """Older releases name a project's folder by a hash of its path. Newer ones list the names in projects.json."""
    names = [hashlib.sha256(os.fsencode(root)).hexdigest()]
    if root in projects:
        names.append(projects[root])
    return names


def _gemini_projects(home: Path) -> dict[str, str]:
    with suppress(*MALFORMED, OSError):
        listing = json.loads((home / "projects.json").read_bytes())
        projects = listing.get("projects", listing)  # the mapping may be under "projects" or at the top level
        return {root: name for root, name in projects.items() if isinstance(name, str)}
    return {}


def gemini_project(path: Path, candidates: Iterable[str] = ()) -> str:
    """The folder of a session at `HOME/tmp/NAME/chats/FILE`, if Gemini lists it or it is a candidate; otherwise ""."""
    if path.parent.name != "chats":
        return ""
    named_folder = path.parent.parent
    projects = _gemini_projects(named_folder.parent.parent)
    return next((root for root in (*candidates, *projects) if named_folder.name in _gemini_names(root, projects)), "")


def _pi(root: str | None) -> Iterator[Path]:
    shared_folder = _folder_in("PI_CODING_AGENT_SESSION_DIR", root)
    if shared_folder:
        return shared_folder.glob("*.jsonl")
    home = _home("PI_CODING_AGENT_DIR", default=".pi/agent")
    if root is None:
        return home.glob("sessions/*/*.jsonl")
    slug = re.sub(r"[/:]", "-", root.removeprefix("/"))
    return (home / "sessions" / f"--{slug}--").glob("*.jsonl")


# For each agent, the function that lists the files which may be its sessions of a project, or with None of any.
_FINDERS = {"claude": _claude, "codex": _codex, "qwen": _qwen, "gemini": _gemini, "pi": _pi}
