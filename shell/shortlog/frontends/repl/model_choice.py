"""`/model`, and the first run's question."""

from __future__ import annotations

import os
import time
from typing import TYPE_CHECKING

from shortlog_core.errors import ModelError, UserError
from shortlog_core.labels.health import Health
from shortlog_core.models.providers import privacy_notice, suggested_models
from shortlog_core.text import one_line

if TYPE_CHECKING:
    from shortlog.frontends.repl.app import Repl

_FORMS = "provider/model, like anthropic/claude-sonnet-5-5, or a name and a URL, like qwen3 http://127.0.0.1:8080/v1"


def _describe_models(repl: Repl) -> None:
    models, labeller = repl.agent.models, repl.agent.labeller
    fast = models.fast_name or "none, so there are no labels; /model --fast NAME sets one"
    fast += " (labels are turned off)" * bool(models.fast_name and not labeller.enabled)
    failure = [f"Last failure: {labeller.health.reason}"] * bool(labeller.health.reason)
    lines = [f"Model: {models.main_name or 'none'}", f"Fast model: {fast}", *labeller.health.describe(time.monotonic())]
    repl.note("\n".join([*lines, *failure]))


def model(repl: Repl, argument: str) -> None:
    if argument.split() in ([], ["--fast"]):
        _describe_models(repl)
    else:
        repl.alongside(_set_model(repl, argument))


async def _set_model(repl: Repl, argument: str) -> None:
    fast = "--fast" in argument.split()
    name, *url = [word for word in argument.split() if word != "--fast"]
    if url[1:] or name.startswith("-") or "://" in name:
        raise UserError(f'"{one_line(argument, 40)}" is no model. Give {_FORMS}')
    agent, config, models = repl.agent, repl.config, repl.agent.models
    if url:
        config.add_endpoint(name, url[0])
        models.endpoints = config.settings.endpoints
    chosen = None if fast and name == "off" else await models.resolve(name, agent.session.emit)
    if chosen and not fast and chosen.base_url and chosen not in models.endpoints:  # found beside the old main model
        config.add_endpoint(name, chosen.base_url, chosen.env_key)
        models.endpoints = config.settings.endpoints
    name = chosen.name if chosen else ""
    config.save(("fastModel",) if fast else ("model", "name"), name)
    if fast:
        models.fast_name, agent.labeller.health = name, Health()
    else:
        models.main_name = name
    repl.note(f"{'Fast model' if fast else 'Model'}: {name or 'off'}. Saved in {config.user_file}.")
    if config.trusted and ("fastModel" if fast else "model") in config.guarded:
        repl.note("This project's .shortlog/settings.json sets another, which wins at the next start.", "warning")
    if (labelling := models.known(models.fast_name)) and (
        notice := privacy_notice(models.known(models.main_name), labelling)
    ):
        repl.note(notice, "warning")
    if not fast and not models.fast_name:
        repl.note("For labelled batches, also set a small, quick model: /model --fast NAME")


async def choose_model(repl: Repl) -> bool:
    """The first run. It reads the environment and probes no address."""
    options = [*(endpoint.name for endpoint in repl.agent.models.endpoints), *suggested_models(os.environ)]
    title = f"Which model? Type {_FORMS}" + " · or choose one:" * bool(options)
    while not repl.agent.models.main_name:
        if (answer := await repl.choose(title, options)) is None:
            return False
        try:
            await _set_model(repl, options[answer] if isinstance(answer, int) else answer)
        except (UserError, ModelError) as error:
            repl.note(str(error), "error")
    return True
