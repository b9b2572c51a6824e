"""`$NAME`, `${NAME}` and `${NAME:-default}` in settings, so that a token need not stand in the file."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

_AS_WRITTEN = ("hooks", "permissions")  # in a command, $NAME is the shell's
_COMMAND = "headersHelper"
_ESCAPING = ("env", "headers")  # there, $$ is one $
_VARIABLE = re.compile(
    r"\$\$"
    r"|\$(?P<bare>[A-Za-z_]\w*)"
    r"|\$\{(?P<braced>[A-Za-z_]\w*)(?::-(?P<default>[^}]*))?\}"
    r"|\$\{\w+:[\w.-]+\}"  # an editor's form, such as ${input:token}, which is never filled in
)


def project_variables(root: str) -> dict[str, str]:
    """The variables that name the project's folder, as each agent spells it."""
    return {f"{agent}_PROJECT_DIR": root for agent in ("SHORTLOG", "CLAUDE", "QWEN")}


def expanded(value: Any, variables: Mapping[str, str], key: str = "") -> Any:
    """`value` with its variables filled in. One that is not set, and has no default, stays as it is written."""
    if isinstance(value, dict):
        return {name: _expanded_field(name, item, variables, key) for name, item in value.items()}
    if isinstance(value, list):
        return [expanded(item, variables, key) for item in value]
    if not isinstance(value, str) or "$" not in value:
        return value

    def filled(found: re.Match[str]) -> str:
        if found[0] == "$$":
            return "$" if key in _ESCAPING else "$$"
        text = _value(found, variables)
        return found[0] if text is None else text

    return _VARIABLE.sub(filled, value)


def _expanded_field(name: str, item: object, variables: Mapping[str, str], parent: str) -> object:
    if _is_command(name, item) or (name in _AS_WRITTEN and not parent):
        return item
    return expanded(item, variables, parent if parent in _ESCAPING else name)


def unset(value: object, variables: Mapping[str, str], path: str = "") -> Iterator[tuple[str, str]]:
    """The variables that `expanded` leaves in `value`: where each stands, and how it is written."""
    if isinstance(value, dict):
        for name, item in value.items():
            if not _is_command(name, item):
                yield from unset(item, variables, f"{path}.{name}".lstrip("."))
    elif isinstance(value, list):
        for item in value:
            yield from unset(item, variables, path)
    elif isinstance(value, str):
        for found in _VARIABLE.finditer(value):
            if _is_meant(found) and _value(found, variables) is None:
                yield path, found[0]


def _is_command(name: str, item: object) -> bool:
    return name == _COMMAND and isinstance(item, str)


def _is_meant(found: re.Match[str]) -> bool:
    """Whether this is surely a variable, unlike the `$word` of a password or the `$f` of a script."""
    if found["bare"]:
        return found["bare"].isupper() or found[0] == found.string
    return found[0] != "$$"


def _value(found: re.Match[str], variables: Mapping[str, str]) -> str | None:
    name = found["bare"] or found["braced"]
    if not name:
        return None
    if found["default"] is None:
        return variables.get(name)
    return variables.get(name) or found["default"]
