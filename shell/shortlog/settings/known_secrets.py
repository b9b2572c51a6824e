"""The secret values known on this machine, so that they can be masked even if they do not look like secrets."""

import os
from pathlib import Path

from shortlog.screen.printing import warn
from shortlog.settings.config import Config, Options
from shortlog.settings.keys import Keys
from shortlog_core.errors import UserError
from shortlog_core.models.providers import key_variables
from shortlog_core.secrets import is_secret_name


def config_if_valid(root: str, options: Options) -> Config | None:
    """Broken settings cause only a warning, since commands such as `--log` must work without valid settings."""
    try:
        return Config(root, options)
    except (UserError, OSError) as error:
        warn(f"{error} Keys that only the settings know are masked by their shape alone.")
        return None


def known_secrets(config: Config | None, data: Path) -> list[str]:
    """The models' API keys, and the values of environment variables whose names suggest a secret."""
    variables = config.environment if config else os.environ
    key_names = key_variables(config.settings.endpoints if config else ())  # such as OPENAI_API_KEY
    stored: dict[str, str] = {}
    try:
        stored = Keys(data).load()
    except (UserError, OSError) as error:
        warn(f"{error} Stored keys are masked by their shape alone.")
    from_variables = [value.strip() for name, value in variables.items() if name in key_names or is_secret_name(name)]
    return [*from_variables, *stored.values()]
