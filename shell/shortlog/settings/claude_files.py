"""Reading the settings files that a project keeps for Claude Code. They are never written."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from shortlog import disk
from shortlog_core import limits
from shortlog_core.errors import UserError
from shortlog_core.settings import jsonc
from shortlog_core.settings.claude_layers import ClaudeLayers, layers_in, seems_to_restrict, without_disabled_hooks
from shortlog_core.values import Json


def load(paths: Iterable[Path], root: str, own: Json) -> dict[str, ClaudeLayers]:
    """The layers of each file, by its path from `root`. `own` holds the guarded settings from .shortlog.

    Raises UserError for a broken file that has deny or ask rules.
    """
    files = {}
    for path in paths:
        name = os.path.relpath(path, root)
        try:
            document = jsonc.loads(disk.read_text(path, limits.SETTINGS_BYTES), source=name)
            files[name] = layers_in(document, name, own)
        except UserError as error:
            if seems_to_restrict(_start_of(path)):
                raise UserError(f"{error} Mend the file first, or its deny and ask rules would not hold.") from error
            warning = f"{error} Nothing in that file applies."  # no more than that, since the file is another agent's
            files[name] = ClaudeLayers(free={}, guarded={}, disables_hooks=None, warnings=[warning])
    return without_disabled_hooks(files)


def _start_of(path: Path) -> bytes:
    with suppress(OSError):
        if path.is_file():  # opening a pipe would wait for ever
            with path.open("rb") as file:
                return file.read(limits.SETTINGS_BYTES)
    return b""
