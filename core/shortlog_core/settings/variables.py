"""`$NAME`, `${NAME}` and `${NAME:-default}` in settings, so that a token need not stand in the file."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

_AS_WRITTEN = ("hooks", "permissions")  # in a command, $NAME is the shell's
_ESCAPING = ("env", "headers")  # there, $$ is one $

_NAME = r"[A-Za-z_]\w*"
_PLAIN = rf"\$(?P<bare>{_NAME})|\$\{{(?P<braced>{_NAME})\}}"  # $NAME or ${NAME}
_WITH_DEFAULT = rf"\$\{{(?P<defaulted>{_NAME}):-(?P<default>[^}}]*)\}}"  # ${NAME:-default}
_OF_AN_EDITOR = r"\$\{\w+:[\w.-]+\}"  # such as ${input:token}, which is never filled in
_VARIABLE = re.compile(rf"\$\$|{_PLAIN}|{_WITH_DEFAULT}|{_OF_AN_EDITOR}")


def project_variables(root: str) -> dict[str, str]:
    """The variables that name the project's folder, as each agent spells it."""
    return {f"{agent}_PROJECT_DIR": root for agent in ("SHORTLOG", "CLAUDE", "QWEN")}


def with_plain_variables(text: str, variables: Mapping[str, str]) -> str:
    """`text` with `$NAME` and `${NAME}` filled in where they are set. All else is left for the program that gets it."""

    def filled(match: re.Match[str]) -> str:
        return variables.get(match["bare"] or match["braced"], match.group())

    return re.sub(_PLAIN, filled, text)


def expanded(value: Any, variables: Mapping[str, str], key: str = "") -> Any:
    """`value` with its variables filled in. One that is not set, and has no default, stays as it is written.

    `key` is the setting that holds `value`, or "" for a whole file.
    """
    if isinstance(value, dict):
        return {name: _expanded_field(name, item, variables, parent=key) for name, item in value.items()}
    if isinstance(value, list):
        return [expanded(item, variables, key) for item in value]
    if not isinstance(value, str) or "$" not in value:
        return value

    def filled(match: re.Match[str]) -> str:
        if match.group() == "$$" and key in _ESCAPING:
            return "$"
        text = _value(match, variables)
        return match.group() if text is None else text

    return _VARIABLE.sub(filled, value)


def _expanded_field(name: str, item: object, variables: Mapping[str, str], parent: str) -> object:
    if _is_command(name, item) or (name in _AS_WRITTEN and not parent):
        return item
    if parent in _ESCAPING:  # its keys are the user's own names, not settings
        return expanded(item, variables, key=parent)
    return expanded(item, variables, key=name)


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
        for match in _VARIABLE.finditer(value):
            if _is_meant(match) and _value(match, variables) is None:
                yield path, match.group()


def _is_command(name: str, item: object) -> bool:
    return name == "headersHelper" and isinstance(item, str)


def _is_meant(match: re.Match[str]) -> bool:
    """Whether this is surely a variable, unlike the `$word` of a password or the `$f` of a script."""
    if match["bare"]:
        is_the_whole_value = match.group() == match.string
        return match["bare"].isupper() or is_the_whole_value
    return match.group() != "$$"


def _value(match: re.Match[str], variables: Mapping[str, str]) -> str | None:
    if match["defaulted"]:
        return variables.get(match["defaulted"]) or match["default"]
    name = match["bare"] or match["braced"]
    if name:
        return variables.get(name)
    return None
