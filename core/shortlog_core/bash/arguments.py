"""Telling a command's options, their values and its operands apart."""

from collections.abc import Sequence
from typing import NamedTuple

from shortlog_core.bash.script import Command
from shortlog_core.bash.usages import USAGES, ProgramUsage, search_usage

_MOST_WORDS_IN_A_NAME = 3  # `git stash list`
_PATTERN_OPTIONS = ("-e", "--regexp", "-f", "--file")  # with one of these, no operand of a search is its pattern


class CommandOption(NamedTuple):
    name: str  # with its dashes
    value: str = ""


class Arguments(NamedTuple):
    """The words of a command, sorted by what they are."""

    name: str  # such as `grep` or `git log`
    options: list[CommandOption]
    operands: list[str]
    last_operands: list[str]  # the operands after `--`; they are in `operands` too
    # The number of abbreviated long options that take a value, such as `--max-c` for `--max-count`. The value of each
    # may have ended up in `operands`.
    abbreviations: int = 0

    def has(self, *names: str) -> bool:
        return any(option.name in names for option in self.options)

    def named(self, *names: str) -> list[CommandOption]:
        return [option for option in self.options if option.name in names]

    @property
    def pattern(self) -> str:
        """The operand that is the pattern of a search such as grep, or "" if no operand is certain to be."""
        if self.has(*_PATTERN_OPTIONS) or self.abbreviations or not self.operands:
            return ""
        return self.operands[0]

    @property
    def searched(self) -> list[str]:
        """The paths that a search such as grep reads: its operands, without the pattern."""
        paths = self.operands if self.has(*_PATTERN_OPTIONS) else self.operands[1:]
        # Every "path" may really be an abbreviated option's value, and then the current folder is searched.
        if 0 < len(paths) <= self.abbreviations:
            return [*paths, "."]
        return paths


def arguments_of(words: Sequence[str]) -> Arguments | None:
    """The command's arguments, or None if its program or one of its options is not known to only read."""
    # USAGES lists `git log`, which `git --no-pager log` must find too.
    if tuple(words[:2]) == ("git", "--no-pager"):
        words = ["git", *words[2:]]
    for length in range(1, _MOST_WORDS_IN_A_NAME + 1):
        if any(" " in word for word in words[:length]):  # `"git log"`, as one word, is some other program
            return None
        name = " ".join(words[:length])
        if name in USAGES:
            reader = _OptionReader(name, USAGES[name], words[length:])
            arguments = reader.read()
            return arguments if reader.all_options_known else None
    return None


def search_arguments(command: Command) -> Arguments:
    """The arguments of a search such as grep or rg.

    Unlike `arguments_of`, this accepts unknown options, so a result does not prove that the command only reads.
    """
    return _OptionReader(command.program, search_usage(command.program), command.arguments).read()


class _OptionReader:
    """Parses words as getopt does. An option that `usage` does not list is assumed to take no value."""

    def __init__(self, name: str, usage: ProgramUsage, words: Sequence[str]) -> None:
        self.all_options_known = True  # false once an unlisted option is met
        self._abbreviations = 0
        self._name = name
        self._short = usage.short  # as for getopt: in "nA:", -A takes a value
        self._long = usage.long.split()  # "name" is a flag, "name=" needs a value, "name?" may have one
        self._words = iter(words)

    def read(self) -> Arguments:
        options = []
        operands = []
        last_operands = []
        for word in self._words:
            if word == "--":
                last_operands = list(self._words)
            elif word == "-" or not word.startswith("-"):
                operands.append(word)
            elif word.startswith("--"):
                options.append(self._long_option(word))
            elif not word[1:].isdecimal():  # a number, as in `head -5`, is only a count
                options.extend(self._short_options(word))
        return Arguments(self._name, options, operands + last_operands, last_operands, self._abbreviations)

    def _long_option(self, word: str) -> CommandOption:
        name, equals_sign, value = word.removeprefix("--").partition("=")
        needs_a_value = f"{name}=" in self._long
        may_have_a_value = f"{name}?" in self._long
        is_a_flag = name in self._long and not equals_sign
        if not (needs_a_value or may_have_a_value or is_a_flag):
            self.all_options_known = False
            if any(known.startswith(name) and known.endswith("=") for known in self._long):
                self._abbreviations += 1
        if needs_a_value and not equals_sign:
            value = self._next_word_as_value()
        return CommandOption(f"--{name}", value)

    def _short_options(self, word: str) -> list[CommandOption]:
        """The options in a word such as `-rnA3`."""
        options = []
        letters = word.removeprefix("-")
        for index, letter in enumerate(letters):
            if letter == ":" or letter not in self._short:  # the colons in `_short` are not options
                self.all_options_known = False
            if f"{letter}:" in self._short:
                value = letters[index + 1 :] or self._next_word_as_value()
                options.append(CommandOption(f"-{letter}", value))
                break
            options.append(CommandOption(f"-{letter}"))
        return options

    def _next_word_as_value(self) -> str:
        # Some git options have an optional value (`-U`, `-U3`), so the next word may be a path or another option.
        # It is left unconsumed, to be checked as one.
        if self._name.startswith("git ") and self._name != "git grep":
            return ""
        return next(self._words, "")
