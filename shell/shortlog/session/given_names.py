"""The names that users give to sessions.

A name is kept in `ID.name`, beside the session's file. So it is found without reading any session, a copy does not
inherit it, and nothing in the cache depends on it.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from shortlog import disk
from shortlog_core.errors import UserError
from shortlog_core.session.names import checked_name, is_same_name

_SUFFIX = ".name"
_MOST_BYTES = 1024


def name_of(session: Path) -> str:
    """The session's name, or "" if it has none that can be used."""
    try:
        return checked_name(disk.read_text(session.with_suffix(_SUFFIX), _MOST_BYTES))
    except UserError:
        return ""


def free_name(typed: str, session: Path) -> str:
    """The name as it is stored. Raises UserError if it is no valid name, or another session of the folder has it."""
    name = checked_name(typed)
    others = [path for path in _named(name, [session.parent]) if path != session]
    if others:
        raise UserError(f'Session {others[0].stem} is already named "{name}". Resume that one, or choose another name.')
    return name


def keep(name: str, session: Path) -> None:
    try:
        disk.write_private(session.with_suffix(_SUFFIX), f"{name}\n".encode())
    except OSError as error:
        raise UserError(f"The name cannot be saved in {session.parent}: {error.strerror}.") from error


def move(session: Path, to: Path) -> None:
    """If this fails, the name stays where it was."""
    with suppress(OSError):
        session.with_suffix(_SUFFIX).replace(to.with_suffix(_SUFFIX))


def forget(session: Path) -> None:
    with suppress(OSError):
        session.with_suffix(_SUFFIX).unlink()


def sessions_named(name: str, root: str, data: Path) -> list[Path]:
    """The sessions of that name in `root` or, if it has none, in the nearest folder above it in its repository."""
    for folder in reversed(list(disk.up_to_repository(root))):
        found = _named(name, [disk.sessions_folder(data, str(folder))])
        if found:
            return found
    return []


def find(name: str, root: str, data: Path) -> Path | None:
    """The session of that name. Raises UserError if there are several, as when two were begun at once."""
    found = sessions_named(name, root, data)
    if len(found) > 1:
        ids = ", ".join(path.stem for path in found)
        raise UserError(f'Several sessions are named "{name}". Give one of their ids: {ids}')
    return found[0] if found else None


def not_found(wanted: str, data: Path) -> UserError:
    """The error for a word that is neither an id nor a name here."""
    elsewhere = _named(wanted, data.glob("sessions/*"))
    if elsewhere:
        ids = ", ".join(path.stem for path in elsewhere)
        return UserError(f'Only another folder has a session named "{wanted}". To use it here, give its id: {ids}')
    hint = "`shortlog --sessions` lists this folder's."
    return UserError(f"No session's id starts with {wanted}, and none has that name. {hint}")


def _named(name: str, folders: Iterable[Path]) -> list[Path]:
    """A name counts only while its session's file exists, so deleting a session frees its name."""
    sessions = (path.with_suffix(".jsonl") for folder in folders for path in folder.glob(f"*{_SUFFIX}"))
    return sorted(path for path in sessions if path.exists() and is_same_name(name_of(path), name))
