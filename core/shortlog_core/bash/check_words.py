"""Which kind of check a name says that it is: the name of a program (`eslint`), a task (`test:ci`) or a script."""

import re

from shortlog_core.events import CheckKind

# The words of tasks and subcommands. They count wherever they stand in a name, as in `test:unit` and `runTests`.
_KIND_BY_WORD: dict[str, CheckKind] = {
    **dict.fromkeys(("test", "tests", "spec", "specs", "unit", "e2e", "coverage", "nextest", "runtest"), "test"),
    **dict.fromkeys(("typecheck", "typechecks", "typing", "dialyzer"), "types"),
    **dict.fromkeys(("lint", "lints", "vet", "clippy", "credo", "analyze", "analyse"), "lint"),
    **dict.fromkeys(("build", "compile", "assemble", "assembly", "jar"), "build"),
    **dict.fromkeys(("check", "checks", "verify", "validate", "ci", "qa", "quality"), "check"),
}
# Programs that check whatever their arguments are, and whose names have none of the words above.
_KIND_BY_PROGRAM: dict[str, CheckKind] = {
    **dict.fromkeys(("pytest", "py.test", "unittest", "doctest", "tox", "nox", "behave", "ctest", "bats"), "test"),
    **dict.fromkeys(("jest", "vitest", "mocha", "ava", "karma", "cucumber", "rspec", "prove"), "test"),
    **dict.fromkeys(("busted", "pest", "gotestsum", "ginkgo", "cypress"), "test"),
    **dict.fromkeys(("mypy", "pyright", "basedpyright", "tsc", "vue-tsc", "tsgo", "phpstan", "psalm"), "types"),
    **dict.fromkeys(("flake8", "pyflakes", "rubocop", "selene", "sobelow", "phpcs", "vale", "clang-tidy"), "lint"),
    **dict.fromkeys(("bandit", "brakeman", "checkstyle", "detekt", "standardrb", "pycodestyle"), "lint"),
    **dict.fromkeys(("gcc", "g++", "cc", "clang", "clang++", "rustc", "javac", "swiftc", "ghc", "msbuild"), "build"),
    **dict.fromkeys(("py_compile", "compileall"), "build"),
    **dict.fromkeys(("pre-commit", "prek"), "check"),
}
# Many checkers say what they are at the end of their names.
_KIND_BY_ENDING: dict[str, CheckKind] = {
    r".[lh]int(?:-cli\d?)?$": "lint",  # eslint, solhint, markdownlint-cli2
    r"^(?!type|health)[a-z]{3,}check$": "lint",  # shellcheck, luacheck
    r"^(?:[ejnqx]|php)unit$": "test",
}
_TYPE_CHECK = r"(?i)type[\W_]?check|(?:check|lint|test)[\W_]?types|^types$"
_WORD = r"[A-Z]?[a-z][a-z\d]*"  # so `testDebugUnitTest` has four words
# A task with one of these words tends a check, and does not run it: `test:setup`, `clean-build`, `install-lint`.
_CHORES = {"clean", "install", "setup", "init", "generate", "gen", "seed", "report", "serve", "start", "stop"}
# What a task's name adds to its kind, where that does not narrow it: `test:ci` runs all that `test` does.
_NOT_A_PART = {"run", "all", "full", "cov", "race", "fix", "verbose", "quiet", "sh", "py", "js", "only"}


def kind_of_program(program: str) -> CheckKind | None:
    """The kind of a program that is itself a checker, such as `pytest` or `eslint`."""
    program = program.rpartition("/")[2].partition("@")[0]  # `npx eslint@9`
    for ending, kind in _KIND_BY_ENDING.items():
        if re.search(ending, program):
            return kind
    return _KIND_BY_PROGRAM.get(program)


def kind_of_task(name: str) -> CheckKind | None:
    """The kind that the name of a task, subcommand or script says, or None."""
    if is_chore(name):
        return None
    if re.search(_TYPE_CHECK, name):
        return "types"
    kinds = [_KIND_BY_WORD.get(word) or kind_of_program(word) for word in _words(name)]
    for kind in kinds:
        if kind not in (None, "check"):  # `check:lint` and `test:ci` are of the more telling kind
            return kind
    return "check" if "check" in kinds else None


def is_chore(name: str) -> bool:
    """Whether a task's name says that it only prepares or tidies up."""
    return not _CHORES.isdisjoint(_words(name))


def is_plain_task(name: str) -> bool:
    """Whether the name is exactly a word for a check, such as `test`."""
    return name in _KIND_BY_WORD


def parts_named(task: str) -> frozenset[str]:
    """The words with which a task names a part of its kind: {"integration"} for `test:integration`."""
    words = (word for word in _words(task) if word in ("unit", "e2e") or word not in _KIND_BY_WORD)
    return frozenset(words) - _NOT_A_PART - {"type", "types"}


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(_WORD, name)]
