"""Whether the user has chosen a model and given its key, as far as that is known without a request."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from shortlog_core.models.model import Model
from shortlog_core.models.providers import find_model

NO_MODEL = "No model is set."


class SignIn(NamedTuple):
    """The settings that /auth produces: a model's name, the configured endpoints, and the keys."""

    model: str
    endpoints: Sequence[Model]
    variables: Mapping[str, str]  # the environment, with the stored keys

    def lack(self) -> str:
        """A sentence that says what is missing, or "" if nothing is known to be.

        Keys for litellm's providers are not checked: they have many ways to sign in, so only a request can tell.
        """
        if not self.model:
            return NO_MODEL
        model = find_model(self.model, self.endpoints, self.variables)
        if model and model.env_key and not self.variables.get(model.env_key):
            return f"{model.env_key}, the key of {model.name}, is not set."
        return ""
