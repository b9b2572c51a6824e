"""Checking, without sending a request, that the user has chosen a model and given its API key."""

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
        """A sentence that says what is missing (the model or its key), or "" if nothing seems to be missing.

        A model that goes through litellm has no `env_key`, so its key is not checked. litellm has many ways to sign
        in, and only a request shows whether one works.
        """
        if not self.model:
            return NO_MODEL
        model = find_model(self.model, self.endpoints, self.variables)
        if model and model.env_key and not self.variables.get(model.env_key):
            return f"{model.env_key}, the key of {model.name}, is not set."
        return ""
