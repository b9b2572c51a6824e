"""What a command does, in the words of a header: `sed -n 1,20p a.py` reads a.py."""

import re
from itertools import pairwise

from shortlog_core.bash import programs
from shortlog_core.bash.script import Command, Script
from shortlog_core.text import count, one_line, short_path
from shortlog_core.tools.wording import (
    COMMIT,
    DELETE,
    FIND,
    LIST,
    READ,
    RUN,
    SEARCH,
    WRITE,
    Verb,
    file_name,
    folder_name,
    quoted,
)

_OPTIONS_WITH_VALUE = {"-A", "-B", "-C", "-m", "-g", "-t", "-L", "-I", "--include", "--exclude", "--glob", "--type"}


def command_action(script: Script, root: str) -> tuple[Verb, str]:
    main = programs.main_commands(script)
    if script.broken or not main:
        return RUN, one_line(script.source, 60) or "a command"
    working = [command for command in main if command.program not in ("cat", "echo", "printf")]
    if script.writes and not working:
        return WRITE, ", ".join(map(file_name, script.writes))
    main = working if script.writes else main
    last = main[-1]
    if last.program == "git" and programs.subcommand(last) == "commit":
        messages = [last.core[at + 1] for at, word in enumerate(last.core[:-1]) if re.fullmatch(r"-a?m", word)]
        if messages:
            return COMMIT, quoted(re.sub(r"""\A"?\$\(cat <<.*\n""", "", messages[0]).strip().partition("\n")[0], 58)
    if len(main) == 1 and not script.writes and (plain := _file_action(last, root)):
        return plain
    return RUN, ", ".join(dict.fromkeys(_brief(command, root, whole=len(main) == 1) for command in main))


def _file_action(command: Command, root: str) -> tuple[Verb, str] | None:
    """For the commands that do what a file tool does."""
    program, words = command.program, command.core
    operands = [w for before, w in pairwise(words) if w[:1] != "-" and before not in _OPTIONS_WITH_VALUE]
    if program == "rm" and operands:
        return DELETE, file_name(operands[0]) if len(operands) == 1 else count(len(operands), "path")
    if not programs.only_looks(command):
        return None
    if program in programs.SEARCHERS and operands and "--files" not in words:
        return SEARCH, quoted(operands[0])
    if program in ("ls", "tree") and len(operands) < 2:
        return LIST, folder_name(operands[0] if operands else "", root)
    if program == "find" and (names := [words[at + 1] for at, w in enumerate(words[:-1]) if w in ("-name", "-iname")]):
        return FIND, one_line(", ".join(names), 40)
    files = [word for word in operands[program == "sed" :] if not word.lstrip("+").isdigit()]
    return (READ, file_name(files[0])) if program in programs.READERS and len(files) == 1 else None


def _brief(command: Command, root: str, whole: bool) -> str:
    words = command.core
    if re.fullmatch(r"python[\d.]*|node|ruby|perl|(ba|z)?sh", command.program) and words[1:2] in (
        (), ("-",), ("-c",), ("-e",)
    ):  # fmt: skip
        return f"a {command.program} snippet"
    if not whole:
        return one_line(" ".join([command.program, *(w for w in words[1:3] if re.fullmatch(r"[a-z][\w:.-]*", w))]))
    shown = [short_path(word, root) for word in words[1:]]
    program = command.program if words[0].startswith(("/", ".venv/")) else words[0]
    return one_line(" ".join([program, *(f'"{word}"' if re.match(r"""[^"']* """, word) else word for word in shown)]))
