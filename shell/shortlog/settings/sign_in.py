"""Reading the current sign-in: the main model, the configured endpoints and the API keys."""

from shortlog.settings.config import Config
from shortlog.settings.keys import provider_variables
from shortlog_core.models.sign_in import SignIn


def read_sign_in(config: Config) -> SignIn:
    settings = config.settings
    return SignIn(settings.model, settings.endpoints, provider_variables(config))
