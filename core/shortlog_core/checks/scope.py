"""How much of the project a run of a check covers, as far as its words say."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from shortlog_core.bash.check_words import parts_named
from shortlog_core.bash.tasks import NamedCheck
from shortlog_core.text import short_path

_EVERYTHING = "."

# Options
_PICKS_BY_NAME = r"(?i)--?(?:run|k|t|m|g|grep|filter|tests?|test-?name-?pattern|test-?path-?patterns?|only|Dtest)"
_PICKS_A_PACKAGE = r"--(?:filter|package|workspace|prefix)|-(?:p|pl|e|F|w|C)"
_LEAVES_SOME_OUT = r"--(?:lf|last-failed|ignore|deselect|exclude|skip|lib|doc|changed|onlyChanged)\b.*"
_TAKES_A_PATH_THAT_IS_NO_TARGET = r"-[ocf]|--?\w*(?:cov|xml|report|out|config|dir|profile|root|log|ignore)[\w-]*"
_TAKES_NO_VALUE = r"-[qvxs]+|--"

# Operands
_PATH = r"/|::|\.[a-z]{1,5}$|^\.$|^\$"
_NO_TARGET = r"run|discover|watch|all|\d+|.*=.*"
_WILDCARD_ENDING = r"(?:^|/)(?:\.\.\.|\*+)$"  # `./...` is all that is under `.`
_USUAL_TEST_FOLDERS = ("test", "tests", "spec")  # naming one of these is the same as naming none

_SUITES_RUN_APART = {"integration", "e2e", "smoke", "acceptance", "system"}  # a plain `test` leaves these out
_RUNS_ALL_SUITES = r"\b(?:all|ci|full)\b"
_RUN_THE_SAME_TESTS = {"unittest": "pytest", "py.test": "pytest", "tox": "pytest", "nox": "pytest"}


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
        # `go test -run TestLogin` does not say where that test is, so it may be under any path.
        place_is_unknown = bool(other.filters) and other.paths == {_EVERYTHING}
        return place_is_unknown or all(any(_contains(own, path) for own in self.paths) for path in other.paths)

    def _has_all_names_of(self, other: "Scope") -> bool:
        if not self.filters:
            return True
        # The filter `Login` also picks the tests that `LoginExpiry` picks.
        return bool(other.filters) and all(any(own in name for own in self.filters) for name in other.filters)

    def _has_all_parts_of(self, other: "Scope") -> bool:
        own_parts = self.parts - {"unit"}  # `test:unit` is most often all that a plain `test` runs
        if not all(part in other.words for part in own_parts):
            return False
        suites_not_named = [suite for suite in other.parts & _SUITES_RUN_APART if suite not in self.words]
        return not suites_not_named or re.search(_RUNS_ALL_SUITES, self.words) is not None


def scope_of(check: NamedCheck | None, folder: str = _EVERYTHING, root: str = "") -> Scope:
    """The scope of a check that ran in `folder`. A check whose words say nothing covers that whole folder."""
    if check is None:
        return Scope(paths=frozenset({folder}))
    paths = [_path_of(short_path(target, root), folder) for target in _targets(check.arguments)]
    return Scope(
        tool=_RUN_THE_SAME_TESTS.get(check.name, check.name) if check.is_tool else "",
        paths=frozenset(paths or [folder]),
        filters=frozenset(_filters(check)),
        parts=frozenset() if check.is_tool else parts_named(check.name),
        words=" ".join((check.name, *check.arguments)).lower(),
    )


def _targets(arguments: Sequence[str]) -> Iterator[str]:
    """The files, folders and modules among the arguments."""
    for previous, word in pairwise(["", *arguments]):
        if word.startswith("-") or re.fullmatch(_NO_TARGET, word):
            continue
        if re.fullmatch(_PICKS_BY_NAME, previous) or re.fullmatch(_TAKES_A_PATH_THAT_IS_NO_TARGET, previous):
            continue
        may_be_a_value = (
            previous.startswith("-") and "=" not in previous and not re.fullmatch(_TAKES_NO_VALUE, previous)
        )
        if re.search(_PATH, word) or not may_be_a_value:
            yield word


def _filters(check: NamedCheck) -> Iterator[str]:
    for pattern in _values(check.arguments, _PICKS_BY_NAME):
        yield from _alternatives(pattern)
    for package in _values((*check.leading, *check.arguments), _PICKS_A_PACKAGE):
        if not re.fullmatch(r"\d+|no:.*|-.*", package):  # the -p of `go test -p 1` and of `pytest -p no:cov`
            yield package
    yield from (word for word in check.arguments if re.fullmatch(_LEAVES_SOME_OUT, word))


def _values(arguments: Sequence[str], option: str) -> Iterator[str]:
    """The values of an option, given as `-k VALUE` or `-k=VALUE`."""
    for word, following in pairwise([*arguments, ""]):
        name, equals, value = word.partition("=")
        if re.fullmatch(option, name) and (equals or following):
            yield value if equals else following


def _alternatives(pattern: str) -> list[str]:
    """The names in a filter such as `^Test(Login|Logout)$` or `login or logout`."""
    group = re.fullmatch(r"\^?(\w*)\(([\w|]+)\)(\w*)\$?", pattern)
    if group:
        start, names, end = group.groups()
        return [start + name + end for name in names.split("|")]
    return [name.strip("^$ ") for name in re.split(r"\|| or ", pattern) if name]


def _path_of(target: str, folder: str) -> str:
    """The target in one form, so that `tests.test_a` and `tests/test_a.py` are equal."""
    path = re.sub(_WILDCARD_ENDING, "", target).replace("::", "/")
    path = re.sub(r"\.py(?=/|$)", "", path)
    if "/" not in target and not re.search(_PATH, target):
        path = path.replace(".", "/")
    if posixpath.normpath(path) in _USUAL_TEST_FOLDERS:
        return folder
    return posixpath.normpath(posixpath.join(folder, path))


def _contains(outer: str, inner: str) -> bool:
    if outer in (_EVERYTHING, inner):
        return True
    return inner.startswith((f"{outer}/", f"{outer}_"))  # `cargo test parse` also runs `parse_empty`
