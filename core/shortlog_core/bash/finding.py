"""What the expression of a `find` command does, and which names it is sure to keep to."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_WITH_A_VALUE = (
    r"-(?:i?name|i?path|i?regex|i?wholename|type|m(?:ax|in)depth|size|[acm](?:time|min)|newer|perm|user|printf)"
)
_ALONE = r"[()!]|-(?:o|or|a|and|not|print0?|prune|empty|ls|executable|readable|quit)"
_RUNNING = ("-exec", "-execdir")
_ACTIONS = ("-print", "-print0", "-printf", "-ls", *_RUNNING)


class _Term(NamedTuple):
    word: str
    value: str = ""
    group: tuple["_Term", ...] = ()  # what is in parentheses

    @property
    def acts(self) -> bool:
        return self.word in _ACTIONS or any(term.acts for term in self.group)


def split(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """The folders, and the expression."""
    first = next((at for at, word in enumerate(arguments) if word[:1] in "-(!"), len(arguments))
    return list(arguments[:first]), list(arguments[first:])


def only_lists(expression: Sequence[str]) -> bool:
    words = iter(expression)
    for word in words:
        if re.fullmatch(_WITH_A_VALUE, word):
            next(words, None)
        elif not re.fullmatch(_ALONE, word):
            return False
    return True


def names(expression: Sequence[str]) -> tuple[str, ...]:
    """Globs, one of which matches the name of each file that it acts on. Empty, unless that is certain."""
    try:
        alternatives = _alternatives(_terms(iter(expression)))
    except (ValueError, RecursionError):
        return ()
    acting = [terms for terms in alternatives if any(term.acts for term in terms)]
    return _in_each(acting or alternatives)  # with no action, find prints whatever passes


def _terms(words: Iterator[str]) -> tuple[_Term, ...]:
    """Up to the closing parenthesis. Raises ValueError at a word that is not known."""
    terms = []
    for word in words:
        if word == ")":
            break
        if word == "(":
            terms.append(_Term(word, group=_terms(words)))
        elif word in _RUNNING:
            next((each for each in words if each in (";", "+")), None)
            terms.append(_Term(word))
        elif re.fullmatch(_WITH_A_VALUE, word):
            terms.append(_Term(word, next(words, "")))
        elif re.fullmatch(_ALONE, word):
            terms.append(_Term(word))
        else:
            raise ValueError(word)
    return tuple(terms)


def _alternatives(terms: Sequence[_Term]) -> list[list[_Term]]:
    alternatives: list[list[_Term]] = [[]]
    for term in terms:
        if term.word in ("-o", "-or"):
            alternatives.append([])
        else:
            alternatives[-1].append(term)
    return alternatives


def _in_each(alternatives: Sequence[Sequence[_Term]]) -> tuple[str, ...]:
    required = [_required(terms) for terms in alternatives]
    if not all(required):
        return ()
    return tuple(glob for globs in required for glob in globs)


def _required(terms: Sequence[_Term]) -> tuple[str, ...]:
    """The globs of the first test of names that a file must pass before anything acts on it."""
    negated = False
    for term in terms:
        if term.acts:
            break
        globs = (term.value,) if term.word == "-name" else _in_group(term)
        if globs and not negated:
            return globs
        negated = term.word in ("!", "-not")
    return ()


def _in_group(term: _Term) -> tuple[str, ...]:
    return _in_each(_alternatives(term.group))
