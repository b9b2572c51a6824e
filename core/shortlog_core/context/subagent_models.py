"""Choosing a custom subagent's model. Its file may be a stranger's, so it cannot send code to a new address."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from shortlog_core.models.model import Model
from shortlog_core.models.providers import find_model

_FAMILIES = ("haiku", "sonnet", "opus", "fable")  # Claude Code's short names


class SubagentModel(NamedTuple):
    name: str = ""  # "" for the main model
    is_refused: bool = False  # the file names a model that may not be used


def chosen_model(
    wanted: str, main: str, fast: str, endpoints: Sequence[Model], environment: Mapping[str, str]
) -> SubagentModel:
    """The model for the field `model`: one that the user has set, or another at the main model's own address."""
    if wanted in ("", "inherit", main):
        return SubagentModel()
    set_by_user = [fast, *(endpoint.name for endpoint in endpoints)]
    if wanted in set_by_user:
        return SubagentModel(wanted)
    family = wanted.lower().removesuffix("[1m]")
    if family in _FAMILIES:
        if family in main.lower():
            return SubagentModel()
        return SubagentModel(next((name for name in set_by_user if family in name.lower()), ""))
    full_name = f"anthropic/{wanted}" if wanted.startswith("claude-") else wanted
    if full_name == main:
        return SubagentModel()
    if full_name in set_by_user:
        return SubagentModel(full_name)
    if _are_at_one_address(find_model(full_name, (), environment), find_model(main, endpoints, environment)):
        return SubagentModel(full_name)
    return SubagentModel(is_refused=True)


def _are_at_one_address(wanted: Model | None, main: Model | None) -> bool:
    """False for a model that goes through litellm, which picks the address itself."""
    if wanted is None or main is None or not wanted.base_url:
        return False
    return (wanted.base_url, wanted.env_key) == (main.base_url, main.env_key)
