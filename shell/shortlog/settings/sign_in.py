"""Reading what /auth has set up."""

from shortlog.settings.config import Config
from shortlog.settings.keys import Keys
from shortlog_core.models.sign_in import SignIn


def read_sign_in(config: Config) -> SignIn:
    settings = config.settings
    exported = {name: value for name, value in config.environment.items() if value}
    return SignIn(settings.model, settings.endpoints, Keys(config.data).load() | exported)
