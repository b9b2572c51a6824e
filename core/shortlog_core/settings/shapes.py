"""Validating a JSON document against a shape, which is a small schema.

A shape is a type such as `str`, a list `[item_shape]`, a dict `{key: shape}`, or a `Droppable`. In a dict, the key "*"
matches any key.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from shortlog_core.text import closest
from shortlog_core.values import Json

_TYPE_NAMES = {
    str: "a string",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    dict: "an object",
    list: "a list",
}
_LONGEST_VALUE_SHOWN = 40
# Under these paths every unknown key gets a warning, since it may be meant to change how a program runs.
# Elsewhere, an unknown key is probably a harmless preference for another agent that shares the format.
_WARN_OF_UNKNOWN_KEYS_UNDER = ("hooks.", "mcpServers.", "mcp.")
# Settings with which Qwen Code, another coding agent, can be restricted. shortlog does not enforce them, so it warns.
_RESTRICTIONS = r"""(?x)
    sandbox | proxy | excludeTools | coreTools
    | tools \. (exclude | core | sandbox | executionSandbox)
    | hooks \. [A-Z]\w+
    | model \. (maxSessionTurns | maxWallTimeSeconds | maxToolCalls | maxToolCallsPerTurn | sessionTokenLimit)
    | permissions \. (autoMode\.hints\.\w*[dD]eny | defaultMode | disable\w+)
    | security \. auth \. enforcedType
    | (skills | slashCommands) \. \w*[dD]isabled\w*
    | context \. fileFiltering \. (customIgnoreFiles | respectQwenIgnore)
"""
_DEEPEST_RESTRICTION = 4  # the search for _RESTRICTIONS does not descend below a path with this many dots
_NO_LIMIT = -1  # the value that turns off a limit such as maxSessionTurns


class Droppable(NamedTuple):
    """The shape of a key that may be dropped, with a warning, if its value is wrong.

    shortlog 0.1.0 ignored these keys, so a file that loaded then must still load.
    """

    shape: object
    # A further check, called with the value and the environment variables. It raises ValueError for an invalid value.
    validate: Callable[[Any, Mapping[str, str]], object] | None = None


class ShapeChecker:
    """One pass over a document. It raises ValueError for a wrong value, and gathers warnings about the rest."""

    def __init__(self, variables: Mapping[str, str], *, may_drop: bool) -> None:
        self.warnings: list[str] = []
        self._variables = variables
        self._may_drop = may_drop

    def checked(self, value: Any, shape: Any, path: str = "") -> Any:
        """`value` with only the keys that the shape knows. A key whose value is null is treated as absent."""
        if isinstance(shape, Droppable):
            return self._checked_or_dropped(value, shape, path)
        if isinstance(shape, dict):
            _require_type(dict, value, path)
            return self._known_keys(value, shape, path)
        if isinstance(shape, list):
            _require_type(list, value, path)
            (item_shape,) = shape
            return [self.checked(item, item_shape, f"{path}[{index}]") for index, item in enumerate(value)]
        _require_type(shape, value, path)
        return value

    def _checked_or_dropped(self, value: object, droppable: Droppable, path: str) -> object | None:
        """The checked value, or None if it is wrong and has been dropped with a warning."""
        earlier_warnings = list(self.warnings)
        try:
            checked: object = self.checked(value, droppable.shape, path)
            if droppable.validate:
                droppable.validate(checked, self._variables)
        except ValueError as error:
            if not self._may_drop:
                raise
            # Warnings from inside the dropped value no longer matter.
            self.warnings = [*earlier_warnings, f"{error}. {path} is ignored."]
            return None
        return checked

    def _known_keys(self, members: Json, shape: Json, path: str) -> Json:
        known: Json = {}
        for key, value in members.items():
            where = f"{path}.{key}".lstrip(".")
            value_shape = shape.get(key, shape.get("*"))
            if value_shape is None:
                self.warnings += _about_unknown_key(key, value, shape, where)
            elif value is not None:
                checked = self.checked(value, value_shape, where)
                if checked is not None:  # None means that a wrong value was dropped
                    known[key] = checked
        return known


def _require_type(wanted: type, value: Any, path: str) -> None:
    """Raises ValueError unless `value` has the `wanted` type. A number must also be positive."""
    if not _is_of_type(value, wanted):
        shown = json.dumps(value)[:_LONGEST_VALUE_SHOWN]
        raise ValueError(f"{path or 'the file'} must be {_TYPE_NAMES[wanted]}, not {shown}")
    if wanted in (int, float) and value <= 0:
        raise ValueError(f"{path} must be more than 0")


def _is_of_type(value: object, wanted: type) -> bool:
    if wanted in (int, float):
        # An int is accepted as a float. A bool is not accepted as a number, although it is a subclass of int.
        return isinstance(value, (int, wanted)) and not isinstance(value, bool)
    return isinstance(value, wanted)


def _about_unknown_key(key: str, value: object, shape: Json, path: str) -> list[str]:
    """The warnings about a key that the shape does not know. Most such keys get none."""
    restrictions = list(_restrictions(value, path))
    if restrictions:
        advice = "use permissions.deny or --sandbox"
        return [f"{restriction} is ignored, so it restricts nothing; {advice}." for restriction in restrictions]
    without_separators = re.sub("[_-]", "", key)  # so that fast_model and fast-model resemble fastModel
    similar_key = closest(without_separators, shape.keys(), cutoff=0.87)
    if similar_key:
        return [f"{path} is ignored; did you mean {similar_key}?"]
    if path.startswith(_WARN_OF_UNKNOWN_KEYS_UNDER):
        return [f"{path} is not supported, so it is ignored."]
    return []


def _restrictions(value: object, path: str) -> Iterator[str]:
    """The paths, at or under `path`, of restrictions that are switched on."""
    is_on = bool(value) and value != _NO_LIMIT
    if is_on and re.fullmatch(_RESTRICTIONS, path):
        yield path
    elif isinstance(value, dict) and path.count(".") < _DEEPEST_RESTRICTION:
        for key, item in value.items():
            yield from _restrictions(item, f"{path}.{key}")
