"""Where shortlog keeps things, and how it reads and writes a file."""

import os
import re
import stat
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from unicodedata import normalize

import platformdirs

from shortlog_core import limits
from shortlog_core.errors import UserError

_PLAIN_QUOTES = str.maketrans("\u2018\u2019\u02bc\u201c\u201d", "'''\"\"")


def config_folder() -> Path:
    return platformdirs.user_config_path("shortlog")


def data_folder() -> Path:
    return platformdirs.user_data_path("shortlog")


def project_key(root: str) -> str:
    """A folder name that stands for the project."""
    return f"{re.sub(r'[^A-Za-z0-9_]+', '-', os.path.basename(root))[:40]}-{zlib.crc32(os.fsencode(root)):08x}"


def private_folder(path: Path) -> Path:
    if not path.is_dir():
        private_folder(path.parent)
        path.mkdir(0o700, exist_ok=True)
    return path


def as_stored(path: str) -> str:
    """The one file that `path` can mean, where a name on disk only looks like it.

    An accent can be one character or two, and people's names for files have curly quotes and narrow spaces.
    """
    if (path.isascii() and not re.search("""['" ]""", path)) or os.path.lexists(path):
        return path
    folder, name = os.path.split(path.rstrip("/"))
    folder = as_stored(folder)
    alike = []
    with suppress(OSError):
        alike = [each for each in os.listdir(folder) if _looks(each) == _looks(name)]
    return os.path.join(folder, alike[0] if len(alike) == 1 else name)


def _looks(name: str) -> str:
    return normalize("NFKC", name).translate(_PLAIN_QUOTES)


def ignores_case(folder: str) -> bool:
    """Whether the folder's disk takes a name in another case for the same file."""
    names = [folder]
    with suppress(OSError), os.scandir(folder) as entries:
        names[:0] = (entry.path for entry in islice(entries, 20))  # the folder may be where that disk begins
    for path in names:
        parent, name = os.path.split(path)
        if name.isascii() and name != name.swapcase():
            other = os.path.join(parent, name.swapcase())
            return os.path.lexists(other) and name.swapcase() not in os.listdir(parent)
    return False


def real_path(path: str) -> str:
    return os.path.realpath(as_stored(path))


def missing_folders(path: str) -> int:
    """How many folders writing this file would make."""
    return sum(not os.path.isdir(folder) for folder in Path(path).parents)


def up_to_repository(root: str) -> Iterator[Path]:
    """The folders from the repository's top down to `root`; only `root` if there is no repository."""
    folders = [Path(root), *Path(root).parents]
    top = next((at for at, folder in enumerate(folders) if _is_repository(folder)), 0)
    return reversed(folders[: top + 1])


def git_folders(root: str) -> list[Path]:
    """The repository's own folder and, for a linked worktree, the one that it shares with the others."""
    git = next(up_to_repository(root)) / ".git"
    with suppress(UserError):
        if git.is_file():
            git = (git.parent / read_text(git, 4096).removeprefix("gitdir:").strip()).resolve()
        if (git / "commondir").is_file():
            return [git, (git / read_text(git / "commondir", 4096).strip()).resolve()]
    return [git] if (git / "HEAD").is_file() else []


def _is_repository(folder: Path) -> bool:
    """An empty `.git`, which some sandboxes leave behind, makes none. A worktree's is a file."""
    return os.path.exists(folder / ".git/HEAD") or os.path.isfile(folder / ".git")


def read_text(path: Path, limit: int) -> str:
    """A file that a person wrote, with its line endings as they are. Raises UserError, naming the cause."""
    try:
        if not path.is_file():
            raise UserError(f"{path} is not a regular file.")
        if path.stat().st_size > limit:
            raise UserError(f"{path} is larger than the limit of {limits.size(limit)}.")
        text = path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from error
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from error
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise UserError(f"{path}, line {line}: this is not UTF-8 text. Save the file as UTF-8.")
    return text


def write_whole(path: str | Path, data: bytes, mode: int | None = None) -> None:
    """Leaves the old file or the new one, never a part. Links, the mode and the owner stay as they were."""
    target = os.path.realpath(path)
    old = os.stat(target) if os.path.exists(target) else None
    os.makedirs(os.path.dirname(target), exist_ok=True)
    draft = os.path.join(os.path.dirname(target), f".shortlog-{os.urandom(6).hex()}")
    mode = stat.S_IMODE(old.st_mode) if mode is None and old else mode
    try:
        with open(
            draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o666 if mode is None else 0o600)
        ) as file:
            file.write(data)
        if old and old.st_nlink > 1:  # a rename would part it from its hard links; the draft proved there is room
            os.unlink(draft)
            Path(target).write_bytes(data)
        else:
            if old:
                with suppress(PermissionError):
                    os.chown(draft, old.st_uid, old.st_gid)
            if mode is not None:
                os.chmod(draft, mode)
            os.replace(draft, target)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)
