"""Setting and saving the models and the effort."""

import time
from dataclasses import dataclass
from typing import cast, get_args

from shortlog.agent.labeller import Labeller
from shortlog.models.client import Models
from shortlog.session.log import Emit
from shortlog.settings.config import Config
from shortlog.user import User
from shortlog_core.errors import UserError
from shortlog_core.events import Effort
from shortlog_core.labels.health import Health
from shortlog_core.models.catalogue import is_retired
from shortlog_core.models.providers import privacy_notice
from shortlog_core.text import one_line

_FORMS = "provider/model, like anthropic/claude-sonnet-5-5, or a name and a URL, like qwen3 http://127.0.0.1:8080/v1"


@dataclass
class ModelChoice:
    config: Config
    models: Models
    labeller: Labeller
    user: User
    emit: Emit
    effort: Effort | None

    def describe(self) -> str:
        models, health = self.models, self.labeller.health
        fast = models.fast_name or "none, so there are no labels; /model --fast NAME sets one"
        if models.fast_name and not self.labeller.enabled:
            fast += " (labels are turned off)"
        lines = [f"Model: {models.main_name or 'none'}", f"Fast model: {fast}", *health.describe(time.monotonic())]
        return "\n".join([*lines, f"Last failure: {health.reason}"] if health.reason else lines)

    async def set(self, given: str, fast: bool, hint: bool = True) -> None:
        """`given` is a name, or a name and a URL."""
        name, *url = given.split()
        if url[1:] or name.startswith("-") or "://" in name:
            raise UserError(f'"{one_line(given, 40)}" is no model. Give {_FORMS}')
        config, models = self.config, self.models
        if url:
            self.add_endpoint(name, url[0])
        chosen = None if fast and name == "off" else await models.resolve(name, self.emit)
        if chosen and not (fast or chosen.by_name or any(each.name == name for each in models.endpoints)):
            # It was found beside the old main model.
            self.add_endpoint(name, chosen.base_url, chosen.env_key)
        name = chosen.name if chosen else ""
        config.save(("fastModel",) if fast else ("model", "name"), name)
        if fast:
            models.fast_name, self.labeller.health = name, Health()
        else:
            models.main_name = name
        self.user.tell(f"{'Fast model' if fast else 'Model'}: {name or 'off'}. Saved in {config.user_file}.")
        if chosen and is_retired(chosen.entry or {}, time.strftime("%Y-%m-%d")):
            date = chosen.fact("deprecation_date")
            self.user.tell(f"{name} was due to be retired on {date}. /auth offers those that remain.", "warning")
        self._advise(fast)
        if hint and not fast and not models.fast_name:
            self.user.tell("For labelled batches, also set a small, quick model: /model --fast NAME")

    def add_endpoint(self, name: str, url: str, env_key: str = "") -> None:
        self.config.add_endpoint(name, url, env_key)
        self.models.endpoints = self.config.settings.endpoints

    def _advise(self, fast: bool) -> None:
        models, tell = self.models, self.user.tell
        if self.config.trusted and ("fastModel" if fast else "model") in self.config.guarded:
            tell("This project's .shortlog/settings.json sets another, which wins at the next start.", "warning")
        labelling = models.known(models.fast_name)
        if labelling and (notice := privacy_notice(models.known(models.main_name), labelling)):
            tell(notice, "warning")

    def set_effort(self, level: str) -> None:
        if level not in (levels := get_args(Effort)):
            raise UserError(f'"{one_line(level, 20)}" is no level of effort. Give one of {", ".join(levels)}.')
        self.config.save(("model", "reasoningEffort"), level)
        self.effort = cast(Effort, level)
        self.user.tell(f"Effort: {level}, or the nearest that the model has. Saved in {self.config.user_file}.")
