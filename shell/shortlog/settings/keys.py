"""The API keys that /auth has stored, each under the name of its environment variable, such as OPENAI_API_KEY."""

import json
from pathlib import Path

from shortlog import disk
from shortlog.settings.config import Config
from shortlog_core import limits
from shortlog_core.errors import UserError
from shortlog_core.models.providers import with_fallbacks
from shortlog_core.permissions.listing import USER
from shortlog_core.settings.layers import given_variables
from shortlog_core.settings.variables import expanded


class Keys:
    def __init__(self, data: Path) -> None:
        # The file is in the data folder, not the config folder, which people commit to repositories. The permission
        # rules treat any file named credentials.json as secret, so the model cannot read it without asking.
        self.path = data / "credentials.json"

    def load(self) -> dict[str, str]:
        if not self.path.exists():
            return {}
        try:
            stored = json.loads(disk.read_text(self.path, limits.SETTINGS_BYTES))
            return {variable: key.strip() for variable, key in stored.items()}
        except (AttributeError, ValueError) as error:  # AttributeError: the JSON is not an object of strings
            raise UserError(f"{self.path} is damaged. Delete it, and give your keys again with /auth.") from error

    def store(self, variable: str, key: str) -> None:
        keys = self.load() | {variable: key}
        disk.write_private(self.path, json.dumps(keys, indent=2).encode() + b"\n")


def provider_variables(config: Config) -> dict[str, str]:
    """The variables from which models take their API keys and URLs.

    The environment wins over the user's `env` setting, which wins over the stored keys.
    """
    (user_settings,) = config.layers[USER]
    from_settings = given_variables(expanded(user_settings, config.environment))
    return with_fallbacks(config.environment, from_settings, Keys(config.data).load())
