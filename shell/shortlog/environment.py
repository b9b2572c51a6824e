"""The user's environment variables, apart from those that shortlog sets for a library of its own."""

import os

_original_values: dict[str, str | None] = {}  # None for a variable that was not set


def set_for_this_process(name: str, value: str) -> None:
    _original_values.setdefault(name, os.environ.get(name))
    os.environ[name] = value


def user_environment() -> dict[str, str]:
    restored = {**os.environ, **_original_values}
    return {name: value for name, value in restored.items() if value is not None}
