"""Whether the user has chosen a model and given its key, as far as that is known without a request."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from shortlog_core.models import choices
from shortlog_core.models.model import Model
from shortlog_core.models.providers import find_model

NO_MODEL = "No model is set."


class SignIn(NamedTuple):
    """What /auth sets up."""

    model: str
    endpoints: Sequence[Model]
    variables: Mapping[str, str]  # the environment, with the stored keys

    def lack(self) -> str:
        """What is missing, or "". A provider behind litellm has many ways to sign in, so only a request can tell."""
        if not self.model:
            return NO_MODEL
        model = find_model(self.model, self.endpoints, self.variables)
        if model and model.env_key and not self.variables.get(model.env_key):
            return f"{model.env_key}, the key of {model.name}, is not set."
        return ""

    def models(self) -> list[str]:
        """The names to pick from: the one that is set, the endpoints, and those of each provider that has a key."""
        names = [self.model, *(endpoint.name for endpoint in self.endpoints)]
        for offer in choices.OFFERS:
            if self.variables.get(offer.key_variable):
                names += (f"{offer.prefix}/{name}" for name in offer.main)
        return [name for name in dict.fromkeys(names) if name]
