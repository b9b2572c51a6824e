"""The models of /model's list, with what the catalogue knows of them."""

import time
from collections.abc import Mapping

from shortlog.models import catalogue
from shortlog.models.client import Models
from shortlog_core.models.catalogue import described
from shortlog_core.models.model import Model
from shortlog_core.models.sign_in import SignIn
from shortlog_core.models.to_pick import CatalogueAccess, ModelsToPick, names_to_pick
from shortlog_core.settings.layers import Settings


def models_to_pick(models: Models, settings: Settings, variables: Mapping[str, str], *, fast: bool) -> ModelsToPick:
    """The model in use comes first, and then the one that the settings name."""
    in_use = models.fast_name if fast else models.main_name
    in_settings = settings.fast_model if fast else settings.model
    sign_in = SignIn(in_settings, models.endpoints, variables)
    access = CatalogueAccess(catalogue.entry, catalogue.everything)
    names = names_to_pick(sign_in, access, today=time.strftime("%Y-%m-%d"), fast=fast)
    known = [models.known(name) or Model(name) for name in dict.fromkeys([in_use, *names]) if name]
    return ModelsToPick([described(model, catalogue.entry, model.reported) for model in known], in_use)
