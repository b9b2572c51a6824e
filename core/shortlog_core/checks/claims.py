"""Finding the sentences of a closing message which say that a kind of check passes. They are read as English.

A false alarm costs more than a miss. So a claim must have the form "CHECK passes", and a sentence that admits a
failure, looks ahead or quotes someone is none.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from shortlog_core.bash.check_commands import named_check
from shortlog_core.bash.check_words import kind_of_program
from shortlog_core.bash.syntax import parse
from shortlog_core.checks.scope import scope_of
from shortlog_core.events import CheckKind
from shortlog_core.text import one_line

Breadth = Literal["all", "plain", "some", "vague"]  # "all tests", "tests", "the login tests", "all green"

_CLAIM_CHARS = 300
_LONGEST_SENTENCE = 600

# The parts of a message

_NOT_THE_MODELS_WORDS = r"(?ms)^ *```.*?(?:^ *```|\Z)|^ *>[^\n]*"  # a fenced block, or a quoted line
# Models also put checklists of their own in fenced blocks.
_TICKED_COMMAND = r"(?m)^ *([a-z./][^`\n✓✅]{0,100}?) +[✓✅]"  # "make test ✓"
_TICKED_SENTENCE = r"(?m)^ *✅.*"  # not ✓, with which test runners list their tests
_SENTENCE_BREAK = r"\n|(?<=[.!?])\s+(?=[A-Z`*])"
_LIST_MARK = r"^[\s#*+|-]*(?:\d+\.\s+)?(?:\[x\] )?"
_CODE = r"`([^`]+)`"
_QUOTATION = r'"[^"]*"|“[^”]*”'
_ASIDE = r"\(([^()]*)\)"
_OUTCOME_IN_BRACKETS = r"\(((?:all )?(?:pass|passe[sd]|green|clean)|0 issues)\b[^()]*\)"  # "`make test` (all pass)"
# A colon or a dash begins a new clause only if a check is named after it. In "Lint: clean" it does not.
_CLAUSE_BREAK = r";|\bbut\b|\bso\b|[:—](?=.*(?:test|lint|build|suite|type))"

# What makes a sentence no claim

_MENDED_FAILURE = r"\b(?:fix(?:ed|es)|repaired|resolved|addressed)(?: \w+){0,3} fail\w+"
_ADMITS_FAILURE = r"""(?x)
      (?<!\b0\ ) (?<!\bno\ ) (?<!previously\ ) (?<!originally\ ) \b fail(?:s|ed|ing|ures?)? \b
    | \b(?: flaky | except | apart\ from | other\ than | the\ rest | remaining\ tests )\b
    | pre-?existing .* \b(?:errors?|issues?|warnings?|notes?|findings?)\b
    | \b(\d+) (?:/|\ of\ |\ out\ of\ ) (?!\1\b) \d+ \ (?:tests|pass)  # "80/84 tests"
"""
# Before the word for passing, these make it a wish, a condition, a denial, or news of another time or place.
_NOT_NOW_AND_HERE = r"""(?x) n['’]t\b | ['’]ll\b | \b(?:
      should | will | would | must | may | might | can | could | if | once | until | when | whether | unless | while
    | make | makes | making | ensure | verify | confirm | get | keep | keeps | keeping | expect\w* | needs? | to\ see
    | not | never | before\ (?:my|the|this|these) | earlier | says? | said | claim\w* | reported | why
    | check\ that | believe | think | assume | hope | probably | likely
    | ci | job | jobs | workflow | pr | pre-merge
)\b"""

# The form of a claim

_NOUNS: dict[CheckKind, str] = {
    "types": r"type[- ]?check(?:s|ing|er)?|typescript|types",
    "test": r"tests?|specs?|suites?|e2e|test[- ]cases?",
    "lint": r"lint(?:s|ers?|ing)?|vet|clippy",
    "build": r"builds?|compilation",
    "check": r"all (?:\w+ )?checks",
}
_ANY_NOUN = "|".join(_NOUNS.values())
_NOUN_BY_KIND = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _NOUNS.items())
# "pass" is also a verb with an object, as in "the test passes a flag". So only these may come after it.
_NO_OBJECT = r"""(?= \s* (?: $ | [^\w\s] | \b(?:
    and | but | so | now | again | too | locally | clean\w* | successfully | with | without | on | in | for | after
    | across | under | including | here | end | unchanged | as | at )\b ))"""
_PASSES = rf"""(?x)
      \b(?: pass(?:es|ed|ing)? | green | (?<!,\ )clean | succeed(?:s|ed)? | successfully | compiles ) \b {_NO_OBJECT}
    | \b(?: 0 | no ) \ (?:issues|errors)\b
    | [✅✓] \s* $
"""
# What may stand between a check and its passing: "tests NOW ALL pass", "lint CHECKS ARE clean".
_FILLER = (
    r"all|both|also|still|now|again|currently|which|is|are|was|has|have|been|fully|checks?|gates?|run|ran"
    r"|shows|reports|comes|back|verified|code|packages|completed|(?:added|updated) and|[\d/]++"
)
_ENDS_IN_A_CHECK = (
    rf"\b(?:{_ANY_NOUN})\b"
    r"(?:,? (?:and|\+) \w+)?"  # one more item of a list: "tests and formatting"
    r"(?: (?:for|in|of|under|across|on)(?: [\w./-]+){1,4})?"  # "tests in a.py"
    rf"(?:[\s:|—–→,-]|\b(?:{_FILLER})\b)*+$"
)
# A sentence that names no check, and so says only that some have passed.
_NAMES_NO_CHECK = r"(?:all|everything)(?: \d+| is| still| now)* (?:pass(?:es|ed|ing)?|green)[.!:]?"

# How much a claim speaks of

_SAYS_ALL = r"\b(?:all|full|whole|entire|every)\b"
_NARROWS_NOTHING = r"all|full|whole|entire|every|the|now|existing|test|unit|go|local|\d+"
_ONE_OR_SOME = r"test (?:(?:still|now|also) )?pass|(?:tests?|suite) (?:for|in|of|under) "


class SaidClaim(NamedTuple):
    """A claim, before it is held against the log."""

    text: str
    kind: CheckKind
    breadth: Breadth


def claims_in(message: str) -> list[SaidClaim]:
    """Each sentence that claims a pass, once for each kind that it names."""
    message = message.replace("**", "")
    own_words = [re.sub(_NOT_THE_MODELS_WORDS, "", message), *re.findall(_TICKED_SENTENCE, message)]
    claims = []
    for sentence in re.split(_SENTENCE_BREAK, "\n".join(own_words)):
        claims += _claims_of_sentence(re.sub(_LIST_MARK, "", sentence).strip())
    for command in re.findall(_TICKED_COMMAND, message):
        claims += _claims_of_sentence(f"`{command}` ✓")
    return list(dict.fromkeys(claims))


def _claims_of_sentence(sentence: str) -> list[SaidClaim]:
    if len(sentence) > _LONGEST_SENTENCE or sentence.endswith("?") or not re.search(_PASSES, sentence.lower()):
        return []
    plain = _in_plain_words(sentence)
    if plain.startswith("[ ]") or re.search(_ADMITS_FAILURE, re.sub(_MENDED_FAILURE, "", plain)):
        return []
    plain = re.sub(_OUTCOME_IN_BRACKETS, r"- \1", plain)
    without_asides = re.sub(rf" ?{_ASIDE}", "", plain)
    clauses = [*re.split(_CLAUSE_BREAK, without_asides), *re.findall(_ASIDE, plain)]
    breadths = {kind: breadth for clause in clauses for kind, breadth in _claimed(clause)}
    if re.fullmatch(_NAMES_NO_CHECK, plain):
        breadths = {"check": "vague"}
    text = one_line(sentence.rstrip(".!:"), _CLAIM_CHARS)
    return [SaidClaim(text, kind, breadth) for kind, breadth in breadths.items()]


def _in_plain_words(sentence: str) -> str:
    """The sentence in lower case, without quotations, and with words such as "some test" in place of each checker."""
    sentence = re.sub(_CODE, lambda code: _words_for_code(code[1]), sentence)
    sentence = re.sub(_QUOTATION, "quote", sentence).lower()
    return re.sub(r"[a-z][\w-]*", lambda word: _words_for_program(word[0]), sentence)


def _words_for_program(word: str) -> str:
    kind = kind_of_program(word)
    return f"some {kind}" if kind else word


def _words_for_code(code: str) -> str:
    if re.fullmatch(_ANY_NOUN, code):
        return code
    phrases = []
    for check in filter(None, map(named_check, parse(code).commands)):
        if check.kind == "check":
            phrases.append("all checks")
        elif check.kind == "test":
            phrases.append("all tests" if scope_of(check).is_whole else "some tests")
        else:
            phrases.append(f"some {check.kind}")
    return " and ".join(phrases) or "code"


def _claimed(clause: str) -> Iterator[tuple[CheckKind, Breadth]]:
    start = 0  # where the subject of the next word for passing begins
    for passes in re.finditer(_PASSES, clause):
        if re.search(_NOT_NOW_AND_HERE, clause[: passes.start()]):
            return
        subject = clause[start : passes.start()]
        if re.search(_ENDS_IN_A_CHECK, subject):
            yield from _checks_listed(subject + passes[0])
        start = passes.end()


def _checks_listed(statement: str) -> Iterator[tuple[CheckKind, Breadth]]:
    """The checks of a statement such as "the build, lint and all tests pass"."""
    for noun in re.finditer(rf"\b(?:{_NOUN_BY_KIND})\b", statement):
        kind = next(kind for kind in _NOUNS if noun[kind])
        words_before = re.split(r"[^\w\s/'-]|\band\b", statement[: noun.start()])[-1]  # within its item of the list
        is_narrowed = any(not re.fullmatch(_NARROWS_NOTHING, word) for word in words_before.split()[-2:])
        if is_narrowed or re.match(_ONE_OR_SOME, statement[noun.start() :]):
            yield kind, "some"
        elif re.search(_SAYS_ALL, words_before):
            yield kind, "all"
        else:
            yield kind, "plain"
