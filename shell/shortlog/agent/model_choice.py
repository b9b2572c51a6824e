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
from shortlog_core.models.catalogue import is_retired
from shortlog_core.models.model import Model
from shortlog_core.models.providers import privacy_notice
from shortlog_core.text import one_line

_FORMS = "provider/model, like anthropic/claude-sonnet-5-5, or a name and a URL, like qwen3 http://127.0.0.1:8080/v1"


@dataclass
class ModelChoice:
    """What /model and /effort do."""

    config: Config
    models: Models
    labeller: Labeller
    user: User
    emit: Emit
    effort: Effort | None

    def __post_init__(self) -> None:
        self._unsaved_endpoints: list[Model] = []

    def describe(self) -> str:
        fast = self.models.fast_name
        if not fast:
            fast = "none, so there are no labels; /model --fast NAME sets one"
        elif not self.labeller.enabled:
            fast += " (labels are turned off)"
        health = self.labeller.health
        lines = [f"Model: {self.models.main_name or 'none'}", f"Fast model: {fast}"]
        lines += health.describe(time.monotonic())
        if health.reason:
            lines.append(f"Last failure: {health.reason}")
        return "\n".join(lines)

    async def set(self, typed: str, fast: bool, hint: bool = True) -> None:
        """Sets and saves the main or the fast model. `typed` is "NAME" or "NAME URL".

        With `hint`, a user who has no fast model is told how to set one.
        """
        name, url = _name_and_url(typed)
        if url:
            self.add_endpoint(name, url)
        if fast:
            await self._set_fast(name)
            return
        await self._set_main(name)
        if hint and not self.models.fast_name:
            self.user.tell("For labelled batches, also set a small, quick model: /model --fast NAME")

    async def set_unsaved(self, typed: str, fast: bool) -> None:
        """Like `set`, but the settings stay as they are."""
        name, url = _name_and_url(typed)
        if url:
            raise UserError("A URL is always saved. To use one for a single run, start with -m NAME --base-url URL.")
        if fast and name == "off":
            self._use_fast("")
        else:
            model = await self.models.resolve(name, self.emit)
            if self._has_unsaved_url(model):
                self._unsaved_endpoints.append(model)
                self._update_endpoints()
            if fast:
                self._use_fast(model.name)
            else:
                self.models.main_name = model.name
            name = model.name
            self._warn_if_retired(model)
        self.user.tell(f"{'Fast model' if fast else 'Model'}: {name}, for this session only.")
        self._warn_of_second_provider()

    def _has_unsaved_url(self, model: Model) -> bool:
        """Whether the URL came from --base-url or from the main model's server, so that the name alone may not do."""
        options = self.config.options
        if options.base_url and options.model == model.name:
            return True
        is_in_settings = any(endpoint.name == model.name for endpoint in self.config.settings.endpoints)
        return not model.by_name and not is_in_settings

    async def _set_main(self, name: str) -> None:
        model = await self.models.resolve(name, self.emit)
        if self._has_unsaved_url(model):
            self.add_endpoint(name, model.base_url, model.env_key)
        self.config.save(("model", "name"), model.name)
        self.models.main_name = model.name
        self.user.tell(f"Model: {model.name}. Saved in {self.config.user_file}.")
        self._warn_if_retired(model)
        self._warn_if_overridden("model")
        self._warn_of_second_provider()

    async def _set_fast(self, name: str) -> None:
        model = None
        if name != "off":
            model = await self.models.resolve(name, self.emit)
        full_name = model.name if model else ""
        self.config.save(("fastModel",), full_name)
        self._use_fast(full_name)
        self.user.tell(f"Fast model: {full_name or 'off'}. Saved in {self.config.user_file}.")
        if model:
            self._warn_if_retired(model)
        self._warn_if_overridden("fastModel")
        self._warn_of_second_provider()

    def _use_fast(self, name: str) -> None:
        self.models.fast_name = name
        self.labeller.reset_health()

    def add_endpoint(self, name: str, url: str, env_key: str = "") -> None:
        self.config.add_endpoint(name, url, env_key)
        self._update_endpoints()

    def _update_endpoints(self) -> None:
        self.models.endpoints = [*self._unsaved_endpoints, *self.config.settings.endpoints]

    def _warn_if_retired(self, model: Model) -> None:
        catalogue_entry = model.entry or {}
        if is_retired(catalogue_entry, today=time.strftime("%Y-%m-%d")):
            date = model.fact("deprecation_date")
            self.user.tell(f"{model.name} was due to be retired on {date}. /auth offers those that remain.", "warning")

    def _warn_if_overridden(self, setting: str) -> None:
        """Warns if the project's settings file overrides `setting`, which was just saved in the user's file."""
        # `guarded` holds the project's settings that apply only if the project is trusted.
        if self.config.trusted and setting in self.config.guarded:
            warning = "This project's .shortlog/settings.json sets another, which wins at the next start."
            self.user.tell(warning, "warning")

    def _warn_of_second_provider(self) -> None:
        """Warns if labels would send the user's data to a provider other than the main model's."""
        main = self.models.known(self.models.main_name)
        fast = self.models.known(self.models.fast_name)
        if fast is None:
            return
        if notice := privacy_notice(main, fast):
            self.user.tell(notice, "warning")

    def set_effort(self, level: str) -> None:
        levels = get_args(Effort)
        if level not in levels:
            raise UserError(f'"{one_line(level, 20)}" is no level of effort. Give one of {", ".join(levels)}.')
        self.config.save(("model", "reasoningEffort"), level)
        self.effort = cast(Effort, level)
        self.user.tell(f"Effort: {level}, or the nearest that the model has. Saved in {self.config.user_file}.")


def _name_and_url(typed: str) -> tuple[str, str]:
    """The URL is "" if none was typed."""
    name, *urls = typed.split()
    if len(urls) > 1 or name.startswith("-") or "://" in name:
        raise UserError(f'"{one_line(typed, 40)}" is no model. Give {_FORMS}')
    return name, "".join(urls)
