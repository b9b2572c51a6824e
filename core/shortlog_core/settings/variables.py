"""Expanding `$NAME`, `${NAME}` and `${NAME:-default}` in settings, so that a token need not be written in the file."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

_NEVER_EXPANDED = ("hooks", "permissions")  # these hold shell commands, whose $NAME is for the shell to expand
_WITH_DOLLAR_ESCAPE = ("env", "headers")  # in these settings, $$ is a literal $

_NAME = r"[A-Za-z_]\w*"
_PLAIN = rf"\$(?P<bare>{_NAME})|\$\{{(?P<braced>{_NAME})\}}"  # $NAME or ${NAME}
_WITH_DEFAULT = rf"\$\{{(?P<defaulted>{_NAME}):-(?P<default>[^}}]*)\}}"  # ${NAME:-default}
_EDITOR_PLACEHOLDER = r"\$\{\w+:[\w.-]+\}"  # such as ${input:token}, which is never filled in
_VARIABLE = re.compile(rf"\$\$|{_PLAIN}|{_WITH_DEFAULT}|{_EDITOR_PLACEHOLDER}")


def project_variables(root: str) -> dict[str, str]:
    """SHORTLOG_PROJECT_DIR, and the equivalent variables of other coding agents, all set to the project's folder."""
    return {f"{agent}_PROJECT_DIR": root for agent in ("SHORTLOG", "CLAUDE", "QWEN")}


def with_plain_variables(text: str, variables: Mapping[str, str]) -> str:
    """`text` with `$NAME` and `${NAME}` replaced if NAME is set. Any other `$` syntax is left as it is."""

    def filled(match: re.Match[str]) -> str:
        return variables.get(match["bare"] or match["braced"], match.group())

    return re.sub(_PLAIN, filled, text)


def expanded(value: Any, variables: Mapping[str, str], key: str = "") -> Any:
    """A JSON value with the variables in its strings replaced. An unset variable with no default stays as written.

    `key` is the name of the setting that holds `value`, or "" for a whole file.
    """
    if isinstance(value, dict):
        return {name: _expanded_field(name, item, variables, parent=key) for name, item in value.items()}
    if isinstance(value, list):
        return [expanded(item, variables, key) for item in value]
    if not isinstance(value, str) or "$" not in value:
        return value

    def filled(match: re.Match[str]) -> str:
        if match.group() == "$$" and key in _WITH_DOLLAR_ESCAPE:
            return "$"
        text = _replacement(match, variables)
        return match.group() if text is None else text

    return _VARIABLE.sub(filled, value)


def _expanded_field(name: str, item: object, variables: Mapping[str, str], parent: str) -> object:
    """Expands `item`, the value of the key `name` in the object that the setting `parent` holds."""
    is_top_level = not parent
    if _is_command(name, item) or (is_top_level and name in _NEVER_EXPANDED):
        return item
    # Inside `env` or `headers`, `name` is a variable's or a header's name. The setting is still `parent`.
    if parent in _WITH_DOLLAR_ESCAPE:
        return expanded(item, variables, key=parent)
    return expanded(item, variables, key=name)


def unset_variables(value: object, variables: Mapping[str, str], path: str = "") -> Iterator[tuple[str, str]]:
    """Finds each reference to a variable that is not set.

    Yields the path of the setting and the reference as written, such as ("env.TOKEN", "$GITHUB_TOKEN").
    """
    if isinstance(value, dict):
        for name, item in value.items():
            if not _is_command(name, item):
                yield from unset_variables(item, variables, f"{path}.{name}".lstrip("."))
    elif isinstance(value, list):
        for item in value:
            yield from unset_variables(item, variables, path)
    elif isinstance(value, str):
        for match in _VARIABLE.finditer(value):
            if _is_clearly_a_variable(match) and _replacement(match, variables) is None:
                yield path, match.group()


def _is_command(name: str, item: object) -> bool:
    """Whether the setting is a shell command, whose variables are left for the shell."""
    return name == "headersHelper" and isinstance(item, str)


def _is_clearly_a_variable(match: re.Match[str]) -> bool:
    """Whether the match is clearly intended as a variable, unlike the `$word` in a password or the `$f` in a script."""
    if match["bare"]:  # `$NAME`, without braces
        is_the_whole_value = match.group() == match.string
        return match["bare"].isupper() or is_the_whole_value
    return match.group() != "$$"  # any form with braces is clearly a variable


def _replacement(match: re.Match[str], variables: Mapping[str, str]) -> str | None:
    """The text that replaces the match, or None for an unset variable, `$$` or an editor's placeholder."""
    if match["defaulted"]:
        return variables.get(match["defaulted"]) or match["default"]
    name = match["bare"] or match["braced"]
    if name:
        return variables.get(name)
    return None
