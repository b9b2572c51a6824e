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

from shortlog_core import limits
from shortlog_core.errors import UserError
from shortlog_core.text import short_path

_PLAIN_QUOTES = str.maketrans("\u2018\u2019\u02bc\u201c\u201d", "'''\"\"")
# A regex for the ASCII characters that get typed in place of curly quotes and special spaces: ', " and the space.
_MAY_BE_A_LOOKALIKE = """['" ]"""
_LONGEST_KEY_NAME = 40
_NAMES_TRIED_FOR_CASE = 20
_GIT_POINTER_BYTES = 4096
_OWNER_ONLY = 0o600
_ALL_THAT_THE_UMASK_ALLOWS = 0o666


def config_folder() -> Path:
    import platformdirs  # not at the top, since a hook is told its folder and must start quickly

    return platformdirs.user_config_path("shortlog")


def data_folder() -> Path:
    import platformdirs

    return platformdirs.user_data_path("shortlog")


def project_key(root: str) -> str:
    """A folder name unique to the project: its base name and a checksum of its path, like "app-6d82f756"."""
    name = re.sub(r"[^A-Za-z0-9_]+", "-", os.path.basename(root))
    checksum = zlib.crc32(os.fsencode(root))
    return f"{name[:_LONGEST_KEY_NAME]}-{checksum:08x}"


def sessions_folder(data: Path, root: str) -> Path:
    return data / "sessions" / project_key(root)


def attached_folder(data: Path, root: str) -> Path:
    """It has a link to the annex of each session of the project that another agent runs with our hooks."""
    return data / "attached" / project_key(root)


def private_folder(path: Path) -> Path:
    """Creates the folder and any missing parents with mode 0700, and returns it."""
    if not path.is_dir():
        private_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
    return path


def as_stored(path: str) -> str:
    """`path` with each name spelled as it is on disk, where the two differ only in look-alike Unicode characters.

    An accented letter can be composed (NFC) or decomposed (NFD), and file names may have curly quotes or narrow spaces.
    A name is replaced only if exactly one entry of its folder matches.
    """
    is_unambiguous = path.isascii() and not re.search(_MAY_BE_A_LOOKALIKE, path)
    if is_unambiguous or os.path.lexists(path):
        return path
    folder, name = os.path.split(path.rstrip("/"))
    folder = as_stored(folder)
    alike = []
    with suppress(OSError):
        alike = [stored for stored in os.listdir(folder) if _normalised(stored) == _normalised(name)]
    if len(alike) == 1:
        name = alike[0]
    return os.path.join(folder, name)


def _normalised(name: str) -> str:
    return normalize("NFKC", name).translate(_PLAIN_QUOTES)


def ignores_case(folder: str) -> bool:
    """Whether the folder is on a case-insensitive file system. It tests an existing name with its case swapped."""
    inner = []
    with suppress(OSError), os.scandir(folder) as entries:
        inner = [entry.path for entry in islice(entries, _NAMES_TRIED_FOR_CASE)]
    # Try the folder's own name last: if the folder is a mount point, that name is on another file system.
    for path in (*inner, folder):
        parent, name = os.path.split(path)
        swapped = name.swapcase()
        if name.isascii() and swapped != name:
            # Case is ignored if the swapped name can be found although the folder has no entry with that spelling.
            return os.path.lexists(os.path.join(parent, swapped)) and swapped not in os.listdir(parent)
    return False


def real_path(path: str) -> str:
    return os.path.realpath(as_stored(path))


def project_path(typed: str, root: str) -> str:
    """A path that the user typed, as the log has it: relative to the project, or absolute if it is outside."""
    return short_path(as_stored(os.path.normpath(os.path.join(root, os.path.expanduser(typed)))), root)


def missing_folders(path: str) -> int:
    """How many of the path's parent folders do not exist yet."""
    missing = 0
    folder = os.path.dirname(path)
    while folder and not os.path.isdir(folder):
        missing += 1
        folder = os.path.dirname(folder)
    return missing


def up_to_repository(root: str) -> Iterator[Path]:
    """The folders from the repository's top down to `root`; only `root` if there is no repository."""
    folders = [root]
    while not _is_repository(folders[-1]):
        above = os.path.dirname(folders[-1])
        if above == folders[-1]:  # "/" has been reached
            return iter([Path(root)])
        folders.append(above)
    return map(Path, reversed(folders))


def git_folders(root: str) -> list[Path]:
    """The git directory and, for a linked worktree, also the common git directory. It is [] outside a repository."""
    top = next(up_to_repository(root))
    own = top / ".git"
    with suppress(UserError):
        if own.is_file():  # in a worktree or a submodule, .git is a file that holds "gitdir: PATH"
            own = (top / read_git_pointer(own).removeprefix("gitdir:").strip()).resolve()
        if (own / "commondir").is_file():
            shared = (own / read_git_pointer(own / "commondir")).resolve()
            return [own, shared]
    if (own / "HEAD").is_file():
        return [own]
    return []


def read_git_pointer(path: Path) -> str:
    """The line in one of git's small pointer files, like HEAD or commondir. Raises UserError if it cannot be read."""
    return read_text(path, _GIT_POINTER_BYTES).strip()


def _is_repository(folder: str) -> bool:
    """Whether the folder is the top of a repository or a worktree.

    An empty `.git` folder does not count, since some sandboxes leave one behind.
    """
    return os.path.exists(f"{folder}/.git/HEAD") or os.path.isfile(f"{folder}/.git")


def read_text(path: Path, limit: int) -> str:
    """The text of a UTF-8 file of at most `limit` bytes, without any BOM and with its line endings unchanged.

    Raises UserError, naming the cause, if the file cannot be read as such.
    """
    try:
        if not path.is_file():
            raise UserError(f"{path} is not a regular file.")
        if path.stat().st_size > limit:
            raise UserError(f"{path} is larger than the limit of {limits.size(limit)}.")
        text = path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise _not_utf8(path, lines_before=error.object[: error.start].count(b"\n")) from error
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from error
    if "\0" in text:  # as in UTF-16 without a byte-order mark
        raise _not_utf8(path, lines_before=text[: text.index("\0")].count("\n"))
    return text


def _not_utf8(path: Path, lines_before: int) -> UserError:
    return UserError(f"{path}, line {lines_before + 1}: this is not UTF-8 text. Save the file as UTF-8.")


def write_private(path: Path, data: bytes) -> None:
    """Writes a whole file that only the user may read."""
    private_folder(path.parent)
    write_whole(path, data, mode=_OWNER_ONLY)


def write_whole(path: str | Path, data: bytes, mode: int | None = None) -> None:
    """Writes a file atomically, by renaming a temporary file (the "draft") over it.

    A symlink is followed. An existing file keeps its owner and, unless `mode` is given, its permissions. A file with
    several hard links is the exception: it is written in place, and `mode` is not applied.
    """
    target = os.path.realpath(path)
    folder = os.path.dirname(target)
    old = None
    if os.path.exists(target):
        old = os.stat(target)
        if mode is None:
            mode = stat.S_IMODE(old.st_mode)
    else:
        os.makedirs(folder, exist_ok=True)
    draft = os.path.join(folder, f".shortlog-{os.urandom(6).hex()}")
    try:
        # If a mode is to be set below, the draft is private until then.
        _create(draft, data, mode=_ALL_THAT_THE_UMASK_ALLOWS if mode is None else _OWNER_ONLY)
        if old and old.st_nlink > 1:
            # A rename would break the hard links. The draft has served only to prove that the disk has room.
            os.unlink(draft)
            Path(target).write_bytes(data)
            return
        if old:
            with suppress(PermissionError):
                os.chown(draft, old.st_uid, old.st_gid)
        if mode is not None:
            os.chmod(draft, mode)
        os.replace(draft, target)
    except BaseException:
        with suppress(FileNotFoundError):
            os.unlink(draft)
        raise


def _create(path: str, data: bytes, mode: int) -> None:
    def opener(name: str, flags: int) -> int:
        return os.open(name, flags, mode)

    with open(path, "xb", opener=opener) as file:
        file.write(data)


def drafts_in(folder: str) -> list[Path]:
    """The temporary files that `write_whole` left in a folder, if the process was killed during a write."""
    return list(Path(folder).glob(".shortlog-" + "[0-9a-f]" * 12))


def lines_from_the_end(path: str | Path) -> Iterator[bytes]:
    """The file's whole lines, the last first. Raises ValueError for an empty file."""
    import mmap

    with open(path, "rb") as file, mmap.mmap(file.fileno(), length=0, access=mmap.ACCESS_READ) as data:
        end = data.rfind(b"\n")  # a last line without a newline is still being written
        while end > 0:
            start = data.rfind(b"\n", 0, end) + 1
            yield data[start:end]
            end = start - 1
