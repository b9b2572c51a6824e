"""Finding saved sessions, ours and other agents'."""

import os
import shutil
from collections.abc import Collection, Sequence
from pathlib import Path

from shortlog.session import given_names, peers
from shortlog.session.store import Store
from shortlog_core.errors import UserError


def labelled_later(data: Path) -> set[str]:
    """The stems of the session files that --label has kept labels for."""
    return {path.stem.rpartition("-")[0] for path in data.glob("labels/*")}


def find(name: str, agent: str | None, root: str, data: Path) -> Path:
    """The file of a session. `name` is its name, path, id or id prefix, or "" for this folder's latest session."""
    if agent:
        return file_named(name, root) or peers.find(agent, root, name)
    store = Store(data, root)
    if not name:
        return store.newest_first()[0]
    path = given_names.find(name, root, data) or file_named(name, root) or store.with_id(name)
    if path is None:
        raise given_names.not_found(name, data)
    return path


def file_named(name: str, root: str) -> Path | None:
    """The file at that path, or None if the name may be an id. Raises UserError if it is neither."""
    path = os.path.join(root, os.path.expanduser(name))
    if os.path.isfile(path):
        return Path(path)
    looks_like_a_path = "/" in name or "." in name
    if looks_like_a_path:
        what = "not a file" if os.path.exists(path) else "no file"
        raise UserError(f"{name} is {what}, and no session's id or name here.")
    return None


def of_folder(agent: str | None, root: str, data: Path) -> list[Path]:
    """The files of this folder's sessions, the newest first. Raises UserError if there is none."""
    if agent is None:
        return Store(data, root).newest_first()
    paths = list(peers.sessions(agent, root))
    if not paths:
        return [peers.find(agent, root, prefix="")]  # this raises the UserError that says there is no session
    return paths


def containing_any(paths: Sequence[Path], needles: Collection[bytes]) -> list[Path]:
    """The files that may contain one of the byte strings, ignoring case. Compressed files are always included."""
    ripgrep = shutil.which("rg")
    found = _search_with_ripgrep(ripgrep, {path.parent for path in paths}, needles) if ripgrep and paths else None
    if found is not None:
        return [path for path in paths if str(path) in found or path.suffix == ".zst"]
    return [path for path in paths if path.suffix == ".zst" or _contains_any(path, needles)]


def _search_with_ripgrep(ripgrep: str, folders: Collection[Path], needles: Collection[bytes]) -> set[str] | None:
    """The folders' files that contain one of the needles, or None if ripgrep failed."""
    import subprocess

    flags = ["--no-config", "--text", "--ignore-case", "--files-with-matches", "--fixed-strings", "-uu", "--null"]
    patterns = [b"--regexp=" + needle for needle in needles]
    listed = subprocess.run([ripgrep, *flags, "--max-depth=1", *patterns, "--", *folders], capture_output=True)
    if listed.returncode not in (0, 1):  # 1 means no match
        return None
    return set(os.fsdecode(listed.stdout).split("\0"))


def _contains_any(path: Path, needles: Collection[bytes]) -> bool:
    with path.open("rb") as lines:
        return any(needle.lower() in line for line in map(bytes.lower, lines) for needle in needles)
