"""Describing a shell command for a header. For example, `sed -n 1,20p a.py` becomes "read a.py"."""

import re
from itertools import pairwise

from shortlog_core.bash import programs
from shortlog_core.bash.script import Command, Script
from shortlog_core.text import count, one_line, short_path
from shortlog_core.tools import wording
from shortlog_core.tools.wording import Verb, file_name, folder_name, quoted

_SOURCE_CHARS = 60
_COMMIT_SUBJECT_CHARS = 58
_GLOBS_CHARS = 40
_OPTIONS_WITH_VALUE = {"-A", "-B", "-C", "-m", "-g", "-t", "-L", "-I", "--include", "--exclude", "--glob", "--type"}
_HEREDOC_OPENING = r"""\A"?\$\(cat <<.*\n"""  # as in `git commit -m "$(cat <<'EOF'`
_INTERPRETER = r"python[\d.]*|node|ruby|perl|(ba|z)?sh"
_SUBCOMMAND = r"[a-z][\w:.-]*"
_SPACE_BEFORE_ANY_QUOTE = r"""[^"']* """


def command_action(script: Script, root: str) -> tuple[Verb, str]:
    """The verb for what the script does, and that verb's object."""
    commands = programs.main_commands(script)  # without a `cd x &&` before them or a `| tail` after
    if script.broken or not commands:  # `broken` means a syntax error
        return wording.RUN, one_line(script.source, _SOURCE_CHARS) or "a command"
    if script.writes:  # the files that output is redirected to
        # `echo x > a.txt` is described as writing a.txt, not as running echo.
        commands = [command for command in commands if command.program not in ("cat", "echo", "printf")]
        if not commands:
            return wording.WRITE, ", ".join(map(file_name, script.writes))

    last = commands[-1]
    subject = _commit_subject(last)
    if subject is not None:
        return wording.COMMIT, quoted(subject, _COMMIT_SUBJECT_CHARS)
    if len(commands) > 1:
        distinct_commands = dict.fromkeys(_in_brief(command) for command in commands)
        return wording.RUN, ", ".join(distinct_commands)
    if not script.writes:  # `grep x a.py > out` also writes a file, so it is not described as a mere search
        action = _file_action(last, root)
        if action:
            return action
    return wording.RUN, _in_full(last, root)


def _commit_subject(command: Command) -> str | None:
    """The first line of the message of a `git commit -m`, or None for any other command."""
    if command.program != "git" or programs.subcommand(command) != "commit":
        return None
    messages = programs.values_of(command.arguments, "-m", "-am")
    if not messages:
        return None
    message = re.sub(_HEREDOC_OPENING, "", messages[0])
    return message.strip().split("\n")[0]


def _file_action(command: Command, root: str) -> tuple[Verb, str] | None:
    """The verb and object for a command that deletes, searches, lists or reads files, or None for any other."""
    program = command.program
    operands = _positional_arguments(command)
    if program == "rm" and len(operands) == 1:
        return wording.DELETE, file_name(operands[0])
    if program == "rm" and operands:
        return wording.DELETE, count(len(operands), "path")
    if not programs.only_looks(command):  # it may change something, as `sed -i` does
        return None
    if program in programs.SEARCHERS and operands and "--files" not in command.arguments:  # `rg --files` only lists
        return wording.SEARCH, quoted(operands[0])
    if program in ("ls", "tree") and len(operands) <= 1:
        folder = operands[0] if operands else ""
        return wording.LIST, folder_name(folder, root)
    if program == "find":
        globs = programs.values_of(command.arguments, "-name", "-iname")
        if globs:
            return wording.FIND, one_line(", ".join(globs), _GLOBS_CHARS)
    if program in programs.READERS:
        paths = _paths_of_reader(program, operands)
        if len(paths) == 1:
            return wording.READ, file_name(paths[0])
    return None


def _positional_arguments(command: Command) -> list[str]:
    """The arguments that are neither options nor options' values: `grep -A 3 foo a.py` gives foo and a.py."""
    neighbours = pairwise(command.core)  # `core` is the program and its arguments, without wrappers such as `timeout 5`
    return [word for before, word in neighbours if not word.startswith("-") and before not in _OPTIONS_WITH_VALUE]


def _paths_of_reader(program: str, operands: list[str]) -> list[str]:
    """The files that a program such as cat reads: its operands, except sed's script and counts like `-n +5`."""
    if program == "sed":
        operands = operands[1:]
    return [word for word in operands if not word.lstrip("+").isdigit()]


def _in_brief(command: Command) -> str:
    """The program and its subcommands, such as `npm run build`."""
    if _is_snippet(command):
        return f"a {command.program} snippet"
    subcommands = [word for word in command.arguments[:2] if re.fullmatch(_SUBCOMMAND, word)]
    return one_line(" ".join([command.program, *subcommands]))


def _in_full(command: Command, root: str) -> str:
    """The program and all of its arguments, with paths made short."""
    if _is_snippet(command):
        return _in_brief(command)
    program = command.core[0]  # as it was written, such as ./build.sh
    if program.startswith(("/", ".venv/")):
        program = command.program  # only the base name
    arguments = [_quoted_if_spaced(short_path(word, root)) for word in command.arguments]
    return one_line(" ".join([program, *arguments]))


def _is_snippet(command: Command) -> bool:
    """Whether the command is an interpreter that takes its code from the command line or from stdin."""
    if not re.fullmatch(_INTERPRETER, command.program):
        return False
    return not command.arguments or command.arguments[0] in ("-", "-c", "-e")


def _quoted_if_spaced(word: str) -> str:
    """Puts double quotes around `a b`, but not around `a="b c"`, where a quote already comes before the space."""
    if re.match(_SPACE_BEFORE_ANY_QUOTE, word):
        return f'"{word}"'
    return word
