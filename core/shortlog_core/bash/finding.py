"""Parsing the expression of a `find` command: whether it only lists files, and which file names it can match."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_TERM_WITH_VALUE = (
    r"-(?:i?name|i?path|i?regex|i?wholename|type|m(?:ax|in)depth|size|[acm](?:time|min)|newer|perm|user|printf)"
)
_TERM_WITHOUT_VALUE = r"[()!]|-(?:o|or|a|and|not|print0?|prune|empty|ls|executable|readable|quit)"
EXEC_ACTIONS = ("-exec", "-execdir")
_ACTIONS = ("-print", "-print0", "-printf", "-ls", *EXEC_ACTIONS)


class _UnknownWordError(Exception):
    """The expression has a word that is not listed above, and so may do anything."""


class _Term(NamedTuple):
    """A test, an action, an operator, or a group in parentheses."""

    word: str
    value: str = ""
    group: tuple["_Term", ...] = ()

    @property
    def acts(self) -> bool:
        """Whether the term is an action, such as -print or -exec, or a group that contains one."""
        return self.word in _ACTIONS or any(term.acts for term in self.group)


def split(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """Splits find's arguments into the starting folders and the expression."""
    for index, word in enumerate(arguments):
        if not word or word.startswith(("-", "(", "!")):
            return list(arguments[:index]), list(arguments[index:])
    return list(arguments), []


def only_lists(expression: Sequence[str]) -> bool:
    try:
        return not any(term.word in EXEC_ACTIONS for term in _terms(expression))
    except _UnknownWordError:
        return False


def names(expression: Sequence[str]) -> tuple[str, ...]:
    """The `-name` globs that limit the expression: every file that find acts on matches at least one.

    `-name '*.py' -o -name '*.md'` gives both globs. The result is empty if any name might get through.
    """
    try:
        alternatives = _alternatives(_grouped(_terms(expression)))
    except (_UnknownWordError, RecursionError):
        return ()
    # Only the alternatives with an action matter. If there is no action at all, find adds a -print for every one.
    with_an_action = [terms for terms in alternatives if any(term.acts for term in terms)]
    return _globs_of_all(with_an_action or alternatives)


def _terms(expression: Sequence[str]) -> Iterator[_Term]:
    """The expression's terms, not yet grouped: each parenthesis is a term of its own."""
    words = iter(expression)
    for word in words:
        if word in EXEC_ACTIONS:
            _skip_command(words)
            yield _Term(word)
        elif re.fullmatch(_TERM_WITH_VALUE, word):
            yield _Term(word, value=next(words, ""))
        elif re.fullmatch(_TERM_WITHOUT_VALUE, word):
            yield _Term(word)
        else:
            raise _UnknownWordError(word)


def _skip_command(words: Iterator[str]) -> None:
    """Consumes the command after -exec, up to and including its terminator."""
    for word in words:
        if word in (";", "+"):
            break


def _grouped(terms: Iterator[_Term]) -> tuple[_Term, ...]:
    """Consumes terms up to the closing parenthesis, and folds each inner `( … )` into a single term."""
    group = []
    for term in terms:
        if term.word == ")":
            break
        if term.word == "(":
            term = term._replace(group=_grouped(terms))
        group.append(term)
    return tuple(group)


def _alternatives(terms: Sequence[_Term]) -> list[list[_Term]]:
    """Splits the terms at each `-o`."""
    alternatives: list[list[_Term]] = [[]]
    for term in terms:
        if term.word in ("-o", "-or"):
            alternatives.append([])
        else:
            alternatives[-1].append(term)
    return alternatives


def _globs_of_all(alternatives: Sequence[Sequence[_Term]]) -> tuple[str, ...]:
    """The required globs of all the alternatives together, or () if any alternative accepts every name."""
    required = [_required_globs(terms) for terms in alternatives]
    if not all(required):
        return ()
    return tuple(glob for globs in required for glob in globs)


def _required_globs(terms: Sequence[_Term]) -> tuple[str, ...]:
    """The globs of which a file must match one to pass these ANDed terms, or () if any name may pass.

    They come from the first `-name` test, or group of such tests, that is not negated.
    """
    negated = False  # the previous term was `!` or `-not`
    for term in terms:
        if term.acts:  # a later test cannot limit an action that has already run
            break
        globs = _globs_of(term)
        if globs and not negated:
            return globs
        negated = term.word in ("!", "-not")
    return ()


def _globs_of(term: _Term) -> tuple[str, ...]:
    """The glob of a `-name` test, or the globs that a group requires. Any other term gives ()."""
    if term.word == "-name":
        return (term.value,)
    if not term.group:
        return ()
    return _globs_of_all(_alternatives(term.group))
