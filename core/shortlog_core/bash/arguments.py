"""Telling a command's options, their values and its operands apart."""

from collections.abc import Sequence
from typing import NamedTuple

from shortlog_core.bash.script import Command
from shortlog_core.bash.usages import USAGES, ProgramUsage, search_usage

_MOST_WORDS_IN_A_NAME = 3  # `git stash list`
_GIVE_A_PATTERN = ("-e", "--regexp", "-f", "--file")


class CommandOption(NamedTuple):
    name: str  # with its dashes
    value: str = ""


class Arguments(NamedTuple):
    """The words of a command, sorted by what they are."""

    name: str  # such as `grep` or `git log`
    options: list[CommandOption]
    operands: list[str]
    last_operands: list[str]  # those of the operands that come after `--`
    abbreviations: int = 0  # options like `--max-c`, whose value may have been taken for an operand

    def has(self, *names: str) -> bool:
        return any(option.name in names for option in self.options)

    def named(self, *names: str) -> list[CommandOption]:
        return [option for option in self.options if option.name in names]

    @property
    def pattern(self) -> str:
        """The operand that is a search's pattern, or "" if none surely is."""
        if self.has(*_GIVE_A_PATTERN) or self.abbreviations or not self.operands:
            return ""
        return self.operands[0]

    @property
    def searched(self) -> list[str]:
        """A search's operands, without its pattern. If none is surely a path, the current folder counts too."""
        paths = self.operands if self.has(*_GIVE_A_PATTERN) else self.operands[1:]
        if 0 < len(paths) <= self.abbreviations:
            return [*paths, "."]
        return paths


def arguments_of(words: Sequence[str]) -> Arguments | None:
    """The command's arguments, or None if its program or one of its options is not known to only read."""
    if tuple(words[:2]) == ("git", "--no-pager"):
        words = ["git", *words[2:]]
    for length in range(1, _MOST_WORDS_IN_A_NAME + 1):
        if any(" " in word for word in words[:length]):  # `"git log"`, as one word, is some other program
            return None
        name = " ".join(words[:length])
        if name in USAGES:
            reader = _OptionReader(name, USAGES[name], words[length:])
            arguments = reader.read()
            return arguments if reader.knew_all else None
    return None


def search_arguments(command: Command) -> Arguments:
    """The arguments of grep or its like, whatever its options. They tell what it reads, not that it only reads."""
    return _OptionReader(command.program, search_usage(command.program), command.arguments).read()


class _OptionReader:
    """Reads words as getopt does. An option that the usage lacks is taken to have no value."""

    def __init__(self, name: str, usage: ProgramUsage, words: Sequence[str]) -> None:
        self.knew_all = True
        self._abbreviations = 0
        self._name = name
        self._short = usage.short
        self._long = usage.long.split()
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
            self.knew_all = False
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
            if letter == ":" or letter not in self._short:
                self.knew_all = False
            if f"{letter}:" in self._short:
                value = letters[index + 1 :] or self._next_word_as_value()
                options.append(CommandOption(f"-{letter}", value))
                break
            options.append(CommandOption(f"-{letter}"))
        return options

    def _next_word_as_value(self) -> str:
        # Git's values may be left out, so the word after an option is judged for itself.
        if self._name.startswith("git ") and self._name != "git grep":
            return ""
        return next(self._words, "")
