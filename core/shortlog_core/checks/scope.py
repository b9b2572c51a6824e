"""How much of the project a run of a check covers, as far as its words say."""

import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple

from shortlog_core.bash.check_words import parts_named
from shortlog_core.bash.tasks import NamedCheck

_EVERYTHING = "."
# Options that pick tests by name, and options that pick a package.
_FILTER_OPTION = r"--?(?:run|k|t|m|g|grep|filter|tests?|test-?name-?pattern|test-?path-?patterns?|only|Dtest|lf)"
_PACKAGE_OPTION = r"--(?:filter|package|workspace|project)|-[pFw]"
_LOOKS_LIKE_A_TARGET = r"/|::|\.[a-z]{1,5}$|^\.$|^\$"
_WILDCARD_ENDING = r"(?:^|/)(?:\.\.\.|\*+)$"  # `./...` is all that is under `.`
_USUAL_TEST_FOLDERS = ("test", "tests", "spec")  # naming one of these is the same as naming none
_RUNS_ALL_PARTS = r"\b(?:all|ci|full)\b"


class Scope(NamedTuple):
    tool: str = ""  # the checker, if the command names it; "" for a task such as `lint`, which may run any
    paths: frozenset[str] = frozenset({_EVERYTHING})
    filters: frozenset[str] = frozenset()  # names of tests or packages; none means all
    parts: frozenset[str] = frozenset()  # such as "integration" for `test:integration`
    words: str = ""  # the command from the check's name on

    def covers(self, other: "Scope") -> bool:
        """Whether a run of this scope checks all that a run of the other does."""
        if self.tool and other.tool and self.tool != other.tool:
            return False
        return self._has_all_paths_of(other) and self._has_all_names_of(other) and self._has_all_parts_of(other)

    def is_narrower_than(self, other: "Scope") -> bool:
        return other.covers(self) and not self.covers(other)

    @property
    def is_whole(self) -> bool:
        return self.covers(Scope())

    def _has_all_paths_of(self, other: "Scope") -> bool:
        if other.filters and other.paths == {_EVERYTHING}:  # it picked a few tests by name, and did not say where
            return True
        return all(any(_contains(own, path) for own in self.paths) for path in other.paths)

    def _has_all_names_of(self, other: "Scope") -> bool:
        if not self.filters:
            return True
        # The filter `Login` also picks the tests that `LoginExpiry` picks.
        return bool(other.filters) and all(any(own in name for own in self.filters) for name in other.filters)

    def _has_all_parts_of(self, other: "Scope") -> bool:
        if not other.parts:
            return self.parts <= {"unit"}  # a plain `test` is most often the unit tests
        if other.parts == {"unit"} and not self.parts:
            return True
        return all(part in self.words for part in other.parts) or bool(re.search(_RUNS_ALL_PARTS, self.words))


def scope_of(check: NamedCheck | None, folder: str) -> Scope:
    """The scope of a check that ran in `folder`. A check whose words say nothing covers that whole folder."""
    if check is None:
        return Scope(paths=frozenset({folder}))
    targets = [_path_of(word, folder) for word in _operands(check.arguments) if re.search(_LOOKS_LIKE_A_TARGET, word)]
    filters = [*_values(check.arguments, _FILTER_OPTION), *_values(check.leading, _PACKAGE_OPTION)]
    return Scope(
        tool=check.name if check.is_tool else "",
        paths=frozenset(targets or [folder]),
        filters=frozenset(name for text in filters for name in _alternatives(text)),
        parts=frozenset() if check.is_tool else parts_named(check.name),
        words=" ".join((check.name, *check.arguments)),
    )


def _operands(arguments: Sequence[str]) -> list[str]:
    """The arguments without options, and without the values of the options that are known to take a path or a name."""
    operands = []
    previous = ""
    for word in arguments:
        is_a_value = re.fullmatch(rf"{_FILTER_OPTION}|-[oc]|--config", previous, re.IGNORECASE)
        if not word.startswith("-") and not is_a_value:
            operands.append(word)
        previous = word
    return operands


def _values(arguments: Sequence[str], option: str) -> list[str]:
    """The values of an option, given as `-k VALUE` or `-k=VALUE`."""
    values = []
    for index, word in enumerate(arguments):
        name, equals, value = word.partition("=")
        if re.fullmatch(option, name, re.IGNORECASE):
            values.append(value if equals else " ".join(arguments[index + 1 : index + 2]) or name)
    return values


def _alternatives(pattern: str) -> list[str]:
    """The names in a filter such as `^Test(Login|Logout)$` or `login or logout`."""
    group = re.fullmatch(r"\^?(\w*)\(([\w|]+)\)(\w*)\$?", pattern)
    if group:
        return [group[1] + name + group[3] for name in group[2].split("|")]
    return [name.strip("^$") for name in re.split(r"\||\bor\b", pattern.replace(" ", "")) if name]


def _path_of(target: str, folder: str) -> str:
    path = re.sub(_WILDCARD_ENDING, "", target).replace("::", "/")
    if posixpath.normpath(path) in _USUAL_TEST_FOLDERS:
        return folder
    return posixpath.normpath(posixpath.join(folder, path))


def _contains(outer: str, inner: str) -> bool:
    return outer in (_EVERYTHING, inner) or inner.startswith(f"{outer}/")
