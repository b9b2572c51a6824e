"""The keys that /auth has stored, by the name of the variable that each stands in for."""

import json
from pathlib import Path

from shortlog import disk
from shortlog_core import limits
from shortlog_core.errors import UserError


class Keys:
    def __init__(self, data: Path) -> None:
        # Not beside the settings, which people keep in repositories. Its name makes it a file of secrets.
        self.path = data / "credentials.json"

    def load(self) -> dict[str, str]:
        if not self.path.exists():
            return {}
        try:
            return {
                name: key.strip() for name, key in json.loads(disk.read_text(self.path, limits.SETTINGS_BYTES)).items()
            }
        except (AttributeError, ValueError) as error:
            raise UserError(f"{self.path} is damaged. Delete it, and give your keys again with /auth.") from error

    def store(self, variable: str, key: str) -> None:
        disk.private_folder(self.path.parent)
        disk.write_whole(self.path, json.dumps(self.load() | {variable: key}, indent=2).encode() + b"\n", 0o600)
