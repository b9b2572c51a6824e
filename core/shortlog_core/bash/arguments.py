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
    after_double_dash: list[str]  # the operands after `--`; they are in `operands` too
    # How many of `operands` may really be the value of an option. Abbreviated long options are not recognised, so in
    # `grep --max-c 3 x` (short for `--max-count`), the 3 is listed as an operand.
    doubtful_operands: int = 0
    folder: str = ""  # the DIR of `git -C DIR`

    def has(self, *names: str) -> bool:
        return any(option.name in names for option in self.options)

    def named(self, *names: str) -> list[CommandOption]:
        return [option for option in self.options if option.name in names]

    @property
    def pattern(self) -> str:
        """The operand that is the pattern of a search such as grep, or "" if no operand is certain to be."""
        if self.has(*_PATTERN_OPTIONS) or self.doubtful_operands or not self.operands:
            return ""
        return self.operands[0]

    @property
    def searched(self) -> list[str]:
        """The paths that a search such as grep reads: its operands, without the pattern."""
        paths = self.operands if self.has(*_PATTERN_OPTIONS) else self.operands[1:]
        # If that many operands are really options' values, no path is left, and the search is of the current folder.
        may_have_no_path = len(paths) <= self.doubtful_operands
        if paths and may_have_no_path:
            return [*paths, "."]
        return paths


def arguments_of(words: Sequence[str]) -> Arguments | None:
    """The command's arguments, or None if USAGES, the table of read-only commands, lacks its program or an option."""
    folder, words = split_git_folder(words)
    for length in range(1, _MOST_WORDS_IN_A_NAME + 1):
        if any(" " in word for word in words[:length]):  # `"git log"`, as one word, is some other program
            return None
        name = " ".join(words[:length])
        if name in USAGES:
            reader = _OptionReader(name, USAGES[name], words[length:])
            arguments = reader.read()._replace(folder=folder)
            return arguments if reader.all_options_known else None
    return None


def split_git_folder(words: Sequence[str]) -> tuple[str, Sequence[str]]:
    """The DIR of `git -C DIR` or else "", and the words without it and `--no-pager`, as USAGES lists them."""
    match words:
        case ["git", "-C", folder, "--no-pager", *rest] | ["git", "--no-pager", "-C", folder, *rest]:
            return folder, ("git", *rest)
        case ["git", "-C", folder, *rest]:
            return folder, ("git", *rest)
        case ["git", "--no-pager", *rest]:
            return "", ("git", *rest)
    return "", words


def search_arguments(command: Command) -> Arguments:
    """The arguments of a search such as grep or rg.

    Unlike `arguments_of`, this accepts unknown options, so a result does not prove that the command only reads.
    """
    return _OptionReader(command.program, search_usage(command.program), command.arguments).read()


class _OptionReader:
    """Parses words as getopt does. An option that `usage` does not list is assumed to take no value."""

    def __init__(self, name: str, usage: ProgramUsage, words: Sequence[str]) -> None:
        self.all_options_known = True  # false once an unlisted option is met
        self._doubtful_operands = 0
        self._name = name
        self._short = usage.short  # as for getopt: in "nA:", -A takes a value
        self._long = usage.long.split()  # "name" is a flag, "name=" needs a value, "name?" may have one
        self._words = iter(words)

    def read(self) -> Arguments:
        options = []
        operands = []
        after_double_dash = []
        for word in self._words:
            if word == "--":
                after_double_dash = list(self._words)
            elif word == "-" or not word.startswith("-"):
                operands.append(word)
            elif word.startswith("--"):
                options.append(self._long_option(word))
            elif not word[1:].isdecimal():  # a number, as in `head -5`, is only a count
                options.extend(self._short_options(word))
        return Arguments(self._name, options, operands + after_double_dash, after_double_dash, self._doubtful_operands)

    def _long_option(self, word: str) -> CommandOption:
        name, equals_sign, value = word.removeprefix("--").partition("=")
        needs_a_value = f"{name}=" in self._long
        may_have_a_value = f"{name}?" in self._long
        is_a_flag = name in self._long and not equals_sign
        if not (needs_a_value or may_have_a_value or is_a_flag):
            self.all_options_known = False
            abbreviates_option_with_value = any(known.startswith(name) and known.endswith("=") for known in self._long)
            if abbreviates_option_with_value:
                self._doubtful_operands += 1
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
        # In git, some values are optional (`-U`, `-U3`), so the next word may be a path or another option. That word
        # is left for `read` to classify. `git grep` is the exception: its listed options all require their value.
        if self._name.startswith("git ") and self._name != "git grep":
            return ""
        return next(self._words, "")
