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


def opened(path: Path) -> BinaryIO:
    if path.suffix != ".zst":
        return path.open("rb")
    import zstandard

    file = io.BufferedReader(zstandard.open(path, "rb"))
    try:
        file.peek(1)
    except zstandard.ZstdError as error:
        file.close()
        raise UserError(f"{path} cannot be read: {error}") from error
    return file


def sessions(agent: str, root: str) -> Iterator[Path]:
    """The newest first."""
    paths = sorted(_FINDERS[agent](root), key=os.path.getmtime, reverse=True)
    return (path for path in paths if agent != "codex" or _codex_folder(path) == root)


def find(agent: str, root: str, prefix: str) -> Path:
    if found := next(
        (path for path in sessions(agent, root) if re.search(rf"(?:^|[-_]){re.escape(prefix)}", path.name)), None
    ):
        return found
    raise UserError(f"{agent} has no session {f'with the id {prefix} ' if prefix else ''}for this folder, {root}.")


def _home(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default)


def _slug(root: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "-", root)


def _claude(root: str) -> Iterator[Path]:
    folder = _slug(root) if len(root) <= 200 else f"{_slug(root)[:200]}*"
    found = _home("CLAUDE_CONFIG_DIR", ".claude").glob(f"projects/{folder}/*.jsonl")
    return (path for path in found if not path.name.startswith("agent-") and _has_a_message(path))


def _has_a_message(path: Path) -> bool:
    with path.open("rb") as lines:
        return any(b'"message"' in line for line in lines)


def _codex_folder(path: Path) -> str:
    with suppress(*MALFORMED, OSError, UserError), opened(path) as file:
        start = json.loads(file.readline())["payload"]
        return "" if "subagent" in str(start.get("source")) else os.path.realpath(start["cwd"])
    return ""


def _gemini(root: str) -> Iterator[Path]:
    home, names = _home("GEMINI_CLI_HOME", "") / ".gemini", [hashlib.sha256(os.fsencode(root)).hexdigest()]
    with suppress(*MALFORMED, OSError):
        known = json.loads((home / "projects.json").read_bytes())
        names.append(known.get("projects", known)[root])
    return (path for name in names for path in (home / "tmp" / name).glob("chats/session-*.json*"))


def _pi(root: str) -> Iterator[Path]:
    folder = f"--{re.sub(r'[/:]', '-', root[1:])}--"
    return (_home("PI_CODING_AGENT_DIR", ".pi/agent") / "sessions" / folder).glob("*.jsonl")


_FINDERS = {
    "claude": _claude,
    "codex": lambda root: _home("CODEX_HOME", ".codex").glob("sessions/**/rollout-*.jsonl*"),
    "qwen": lambda root: _home("QWEN_HOME", ".qwen").glob(f"projects/{_slug(root)}/chats/*.jsonl"),
    "gemini": _gemini,
    "pi": _pi,
}
