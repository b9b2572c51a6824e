"""Loading the trusted certificates during start-up, if the first request will need them."""

from shortlog.settings.config import Config
from shortlog.settings.keys import provider_variables
from shortlog_core.models.providers import find_model


def start_loading_for(config: Config) -> None:
    settings = config.settings
    model = find_model(settings.model, settings.endpoints, provider_variables(config))
    if model and model.is_over_tls:
        from shortlog.http import tls

        tls.start_loading()
