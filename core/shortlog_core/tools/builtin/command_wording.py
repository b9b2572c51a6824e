"""Describing a shell command for a header. For example, `sed -n 1,20p a.py` becomes "read a.py"."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from shortlog_core.bash import programs
from shortlog_core.bash.arguments import search_arguments
from shortlog_core.bash.script import Command, Script
from shortlog_core.text import one_line
from shortlog_core.tools import wording
from shortlog_core.tools.builtin.commits import commit_subject, git_subcommand, may_commit
from shortlog_core.tools.wording import Verb, file_name, listed, quoted

_SOURCE_CHARS = 60
_GLOBS_CHARS = 40
_SHORT_COMMAND_CHARS = 43
_SCRIPT_CHARS = 90  # for a longer script, the arguments are left out so that every command is named
_MOST_NAMED = 3
_MOST_COMPARED = _SCRIPT_CHARS  # more commands than this cannot fit, however short they are
_COPIERS = ("cat", "echo", "printf")  # with a redirection, these only put text into a file
_OPTIONS_WITH_VALUE = {"tree": ("-L", "-I", "-P"), "ls": ("-I",), "bat": ("-r", "-l")}
_INTERPRETER = r"python[\d.]*|node|ruby|perl|(ba|z)?sh"
_SUBCOMMAND = r"[a-z][\w:-]*"
_SPACE_BEFORE_ANY_QUOTE = r"""[^"']* """
_PATH = r"[\w.~@-]*/[\w.~@/-]*"
_WHOLE_HASH = r"\b(?P<start>[0-9a-f]{8})[0-9a-f]{32}\b"
_HEREDOC = re.compile(
    r"""(?xms)
    (?P<opening> (?<!<)<<-?[ ]*['"\\]?(?P<delimiter>[A-Za-z_]\w{0,40})\b[^\n]{0,300} )\n
    .*? (?: ^\t*(?P=delimiter)$ | \Z )
    """
)
_QUOTED_OR_MERGED_STDERR = re.compile(r"""(?P<quoted>\\.|'[^']*'|"(?:\\.|[^"\\])*")| 2>&1\b""", re.DOTALL)


def without_noise(source: str) -> str:
    """The command line without the text of its heredocs, and without any ` 2>&1` that is outside quotes."""
    source = _HEREDOC.sub(r"\g<opening> …", source)
    return _QUOTED_OR_MERGED_STDERR.sub(lambda match: match["quoted"] or "", source)


def command_action(script: Script, root: str) -> tuple[Verb, str]:
    """The verb for what the script does, and that verb's object."""
    if script.broken or not programs.main_commands(script):  # `broken` means a syntax error
        return wording.RUN, one_line(without_noise(script.source), _SOURCE_CHARS) or "a command"
    commands = _working_commands(script)
    written = _written_files(script)
    if not commands:  # `echo x > a.txt` is described as writing a.txt, not as running echo
        return wording.WRITE, _file_names(written)
    subject = commit_subject(commands[-1], script)
    if subject is not None:
        return wording.COMMIT, _commit_in_words(subject, script)
    if not written:  # `grep x a.py > out` also writes a file, so it is not described as a mere search
        action = _shared_file_action(commands, root)
        if action:
            return action
    if len(commands) == 1:
        return wording.RUN, _in_full(commands[0], root) + _writing(script)
    names = list(dict.fromkeys(_in_short(command, root) for command in commands))
    text = ", ".join(wording.shortened_apart(names[:_MOST_COMPARED], _SHORT_COMMAND_CHARS))
    if len(text) > _SCRIPT_CHARS:
        text = ", ".join(dict.fromkeys(map(_with_its_file, commands)))
    return wording.RUN, text + _writing(script)


def programs_in(script: Script) -> str:
    """The script's main programs with their subcommands, such as `git add, git push`, and the files that it writes."""
    commands = _working_commands(script) or programs.main_commands(script)
    if not commands:
        return one_line(script.source, _SOURCE_CHARS).partition(" ")[0]
    if commands[0].program in programs.SCAFFOLDING:  # as in `echo "$(git log)"`, where the work is done inside
        commands = [command for command in script.commands if command.nested and command.words] or commands
    if len(commands) == 1:
        return _with_its_file(commands[0]) + _writing(script)
    # What changes something matters more than what only looks.
    return _program_names(_acting(commands) or commands) + _writing(script)


def programs_besides_commit(script: Script) -> str:
    """What a script that commits does besides, such as `git push`."""
    commands = _acting(_working_commands(script))
    others = [command for command in commands if git_subcommand(command) != "add" and not may_commit(command)]
    return _program_names(others)


def _commit_in_words(subject: str, script: Script) -> str:
    besides = programs_besides_commit(script)
    if besides:
        return f"{wording.quoted_subject(subject)} (with {besides})"
    return wording.quoted_subject(subject)


def _acting(commands: Sequence[Command]) -> list[Command]:
    return [command for command in commands if not programs.only_looks(command)]


def _program_names(commands: Sequence[Command]) -> str:
    names = list(dict.fromkeys(map(_with_subcommands, commands)))
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED:] = ["…"]
    return ", ".join(names)


def _working_commands(script: Script) -> list[Command]:
    """The main commands: without a `cd x &&` before them, a `| tail` after, or a `cat` that only writes a file."""
    commands = programs.main_commands(script)
    if _written_files(script):
        return [command for command in commands if command.program not in _COPIERS]
    return commands


def _written_files(script: Script) -> list[str]:
    """The files that output is redirected to, and those that `tee` copies text into. `pytest | tee log` has none."""
    files = list(script.writes)
    for pipeline in script.pipelines:
        for stage in pipeline.stages:
            if stage.command.program == "tee" and stage.command.piped:
                files += [path for path in stage.command.operands if not path.startswith("/dev/")]
            elif not programs.only_looks(stage.command):
                break  # a later `tee` only keeps a log of this command
    return files


def _writing(script: Script) -> str:
    """The words that name the files which the script writes, or "" if there are none."""
    written = _written_files(script)
    if not written:
        return ""
    return f", writing {_file_names(written)}"


def _file_names(words: Iterable[str]) -> str:
    return listed(list(dict.fromkeys(map(_name_in, words))), _MOST_NAMED)


def _name_in(word: str) -> str:
    """The name of the file that a word of a command stands for. A name such as `*` keeps its folder."""
    path = word.replace('"', "")  # a word that the shell would expand still has its quotes
    name = file_name(path)
    if re.search(r"[*?$]", name) or name in ("", ".", ".."):
        return wording.shown("/".join(path.split("/")[-2:]))
    return name


def _shared_file_action(commands: Sequence[Command], root: str) -> tuple[Verb, str] | None:
    """The verb and objects if all the commands do the same to files, such as read them. Otherwise None."""
    verbs = set()
    objects = []
    for command in commands:
        action = _file_action(command, root)
        if action is None:
            return None
        verbs.add(action[0])
        objects.append(action[1])
    if len(verbs) > 1:
        return None
    return verbs.pop(), ", ".join(dict.fromkeys(objects))


def _file_action(command: Command, root: str) -> tuple[Verb, str] | None:
    """The verb and object for a command that deletes, searches, lists or reads files, or None for any other."""
    program = command.program
    operands = _positional_arguments(command)
    if program == "rm" and operands:
        return wording.DELETE, _file_names(operands)
    if not programs.only_looks(command):  # it may change something, as `sed -i` does
        return None
    if program in programs.SEARCHERS:
        return _search_action(command)
    if program in ("ls", "tree") and operands:
        paths = [wording.short_place(word.replace('"', ""), root) for word in operands]
        return wording.LIST, listed(paths, _MOST_NAMED)
    if program == "find":
        globs = programs.values_of(command.arguments, "-name", "-iname")
        excludes = "-not" in command.arguments or "!" in command.arguments or "-prune" in command.arguments
        if globs and not excludes:
            return wording.FIND, one_line(", ".join(globs), _GLOBS_CHARS)
    if program in programs.READERS:
        paths = _paths_of_reader(program, operands)
        if paths:
            return wording.READ, _file_names(paths)
    return None


def _search_action(command: Command) -> tuple[Verb, str] | None:
    arguments = search_arguments(command)
    if not arguments.pattern or "--files" in command.arguments:  # `rg --files` only lists
        return None
    pattern = arguments.pattern
    if pattern in command.expanded:  # such a word still has its quotes
        pattern = pattern.strip('"')
    paths = [path for path in arguments.searched if path != "."]
    if len(paths) == 1:
        return wording.SEARCH, f"{quoted(pattern)} in {_name_in(paths[0])}"
    return wording.SEARCH, quoted(pattern)


def _positional_arguments(command: Command) -> list[str]:
    """The arguments that are neither options nor options' values: `tree -L 2 src` gives src."""
    with_value = _OPTIONS_WITH_VALUE.get(command.program, ())
    neighbours = pairwise(command.core)  # `core` is the program and its arguments, without wrappers such as `timeout 5`
    return [word for before, word in neighbours if not word.startswith("-") and before not in with_value]


def _paths_of_reader(program: str, operands: list[str]) -> list[str]:
    """The files that a program such as cat reads: its operands, except sed's script and counts like `-n +5`."""
    if program == "sed":
        operands = operands[1:]
    return [word for word in operands if not word.lstrip("+").isdigit()]


def _with_subcommands(command: Command) -> str:
    """The program and its subcommands, such as `npm run build`."""
    if command.program == "git":
        return one_line(f"git {programs.subcommand(command)}")
    words = [command.program]
    if not programs.only_looks(command) or command.program in ("gh", "docker", "kubectl"):
        for word in command.arguments[:2]:
            if not re.fullmatch(_SUBCOMMAND, word):
                break
            words.append(word)
    return one_line(" ".join(words))


def _with_its_file(command: Command) -> str:
    """The program and its subcommands, and the file or folder if the command reads, searches or deletes just one."""
    program = command.program
    if program in programs.SEARCHERS:
        paths = [path for path in search_arguments(command).searched if path != "."]
        if len(paths) == 1:
            return f"{program} in {_name_in(paths[0])}"  # without "in", the name would read as the pattern
    if program in programs.READERS or program == "rm":
        paths = _paths_of_reader(program, _positional_arguments(command))
        if len(paths) == 1:
            return f"{program} {_name_in(paths[0])}"
    return _with_subcommands(command)


def _in_short(command: Command, root: str) -> str:
    """A command that is one of several, without the folder of its program."""
    if _is_snippet(command):
        return f"a {command.program} snippet"
    arguments = [_short_argument(word, root) for word in command.arguments]
    return one_line(" ".join([command.program, *arguments]))


def _in_full(command: Command, root: str) -> str:
    """The program and all of its arguments, with paths made short."""
    if _is_snippet(command):
        return _in_short(command, root)
    program = command.core[0]  # as it was written, such as ./build.sh
    if program.startswith(("/", ".venv/")):
        program = command.program  # only the base name
    arguments = [_short_argument(word, root) for word in command.arguments]
    return one_line(" ".join([program, *arguments]))


def _short_argument(word: str, root: str) -> str:
    # A path with a leading `./` stays as it is, since that can matter, as in `go test ./...`.
    if re.fullmatch(_PATH, word) and not word.startswith("./"):
        return wording.short_place(word, root)
    if re.match(_SPACE_BEFORE_ANY_QUOTE, word):  # `a b` gets quotes, but `a="b c"` has its own
        return f'"{word}"'
    return re.sub(_WHOLE_HASH, r"\g<start>…", word)


def _is_snippet(command: Command) -> bool:
    """Whether the command is an interpreter that takes its code from the command line or from stdin."""
    if not re.fullmatch(_INTERPRETER, command.program):
        return False
    return not command.arguments or command.arguments[0] in ("-", "-c", "-e")
