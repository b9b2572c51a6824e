"""Reading the settings files that a project keeps for Claude Code. They are never written."""

import os
from collections.abc import Iterable
from pathlib import Path

from shortlog import disk
from shortlog_core import limits
from shortlog_core.errors import UserError
from shortlog_core.settings import jsonc
from shortlog_core.settings.claude_layers import ClaudeLayers, layers_in, without_disabled_hooks
from shortlog_core.values import Json


def load(paths: Iterable[Path], root: str, own: Json) -> dict[str, ClaudeLayers]:
    """The layers of each file, by its path from `root`. `own` holds the guarded settings from .shortlog."""
    files = {}
    for path in paths:
        name = os.path.relpath(path, root)
        try:
            document = jsonc.loads(disk.read_text(path, limits.SETTINGS_BYTES), source=name)
            files[name] = layers_in(document, name, own)
        except UserError as error:  # only a warning, since the file is another agent's
            warning = f"{error} Nothing in that file applies, not even its deny rules."
            files[name] = ClaudeLayers(free={}, guarded={}, disables_hooks=None, warnings=[warning])
    return without_disabled_hooks(files)
