"""The secret values known on this machine, so that they can be masked even if they do not look like secrets."""

import os

from shortlog import disk
from shortlog.screen.printing import warn
from shortlog.settings.config import Config, Options
from shortlog.settings.keys import Keys
from shortlog_core.errors import UserError
from shortlog_core.models.providers import key_variables
from shortlog_core.secrets import is_secret_name


def known_secrets(root: str, options: Options) -> list[str]:
    """The models' API keys, and the values of environment variables whose names suggest a secret.

    Broken settings cause only a warning, since commands such as `--log` must work without valid settings.
    """
    # These three are the fallbacks, in case the settings or the stored keys cannot be loaded.
    variables = dict(os.environ)
    key_names = key_variables(models=())  # the variables of the built-in providers, such as OPENAI_API_KEY
    stored: dict[str, str] = {}
    try:
        config = Config(root, options)
        variables = config.environment
        key_names = key_variables(config.settings.endpoints)
    except (UserError, OSError) as error:
        warn(f"{error} Keys that only the settings know are masked by their shape alone.")
    try:
        stored = Keys(disk.data_folder()).load()
    except (UserError, OSError) as error:
        warn(f"{error} Stored keys are masked by their shape alone.")
    from_variables = [value.strip() for name, value in variables.items() if name in key_names or is_secret_name(name)]
    return [*from_variables, *stored.values()]
