"""`$NAME`, `${NAME}` and `${NAME:-default}` in settings, so that a token need not stand in the file."""

import re
from collections.abc import Mapping
from typing import Any

_AS_WRITTEN = ("hooks", "permissions")  # in a command, $NAME is the shell's
_ESCAPING = ("env", "headers")  # there, $$ is one $


def expanded(value: Any, variables: Mapping[str, str], key: str = "") -> Any:
    """A variable that is not set, and has no default, stays as it is written."""
    if isinstance(value, dict):
        return {
            name: item
            if name in _AS_WRITTEN and not key
            else expanded(item, variables, key if key in _ESCAPING else name)
            for name, item in value.items()
        }
    if isinstance(value, list):
        return [expanded(item, variables, key) for item in value]
    if not isinstance(value, str) or "$" not in value:
        return value

    def filled(found: re.Match[str]) -> str:
        if found[0] == "$$":
            return "$" if key in _ESCAPING else "$$"
        name, default = found[1] or found[2], found[3]
        return variables.get(name, found[0]) if default is None else variables.get(name) or default

    return re.sub(r"\$(?:\$|([A-Za-z_]\w*)|\{([A-Za-z_]\w*)(?::-([^}]*))?\})", filled, value)
