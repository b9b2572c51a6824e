"""The commands that run without asking, since they are known to do nothing but read."""

import posixpath
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from shortlog_core.bash import finding
from shortlog_core.bash.arguments import Arguments, arguments_of
from shortlog_core.bash.script import Command, Script
from shortlog_core.bash.usages import USAGES

# A script for sed that can only print.
_SED_ADDRESS = r"""(?:
      \d+
    | \$
    | / (?: [^/\\\[\n] | \\. | \[[^\]/\[]+\] )* /  # a pattern: plain characters, escaped ones, and sets in brackets
)"""
_SED_RANGE = rf"{_SED_ADDRESS} (?: , (?: {_SED_ADDRESS} | \+\d+ ) )?"
# The pattern or the replacement of `s/pattern/replacement/`, with the delimiter that ends it.
_SED_UP_TO_DELIMITER = r"""
    (?:
          (?!(?P=delimiter)) [^\\\[\n]                # a plain character
        | \\.                                         # an escaped one
        | \[ (?: (?!(?P=delimiter)) [^\]\[\n] )+ \]   # a set in brackets
    )*
    (?P=delimiter)
"""
_SED_SUBSTITUTION = rf"s (?P<delimiter>[/|\#]) {_SED_UP_TO_DELIMITER} {_SED_UP_TO_DELIMITER} [gpI\d]*"
_SED_COMMAND = rf"(?:{_SED_RANGE})? (?: [pdq=] | {_SED_SUBSTITUTION} )"
_SED_ONLY_PRINTS = rf"(?x) (?: [ ]* {_SED_COMMAND} [ ]* (?:;|\Z) )+"
# The ways in which awk and jq can run something, write, or read more than their input.
_AWK_DOES_MORE = r"(?s)system|getline|ENVIRON|ARGV|SYMTAB|@|\\\n|print.*[>|]"
_JQ_DOES_MORE = r"(?<!\.)\b(?:env|import|include)\b|ENV"

# The programs that xargs may run. None of them has an option that writes or executes, so no harm is done if xargs
# passes a file name that looks like an option.
_FOR_XARGS = ("grep", "wc", "cat", "head")
_ONLY_A_GLOB = r"[\w.,@%+=/*?\[\]-]+"  # a word with no other expansion: no `$`, `~`, braces or quotes
_RANGE_OF_NON_DIGITS = r"\[[^\]]*(?:\D-[^\]]|-[^\d\]])"  # `[A-Z]`, but not `[0-9]`
_FILE_FILTER = r"--(?:include|exclude|exclude-dir|glob)="
_PRINTF_ASSIGNS = r"^-v|%[^a-zA-Z%]*[hjlLtz]*n"  # `-v NAME` and a `%n` in the format both set a shell variable
_REVISION_RANGE = r"\.\.\.?(?=[^/]*:)|\.\.\.?(?!/)"  # the `..` or `...` of a git range, but not the `..` of `../a`


def paths_read(script: Script, index: int) -> list[str] | None:
    """The paths and globs that the script's command at `index` names to read, or None if it may do more than read."""
    command = script.commands[index]
    if command.assignments or not all(map(is_plain_glob, command.expanded)):
        return None
    words = command.words
    if words[:1] == ("xargs",):
        words = _safely_run_by_xargs(script, index)
    if not words:
        return None
    if words[0] in ("echo", "printf"):
        # `echo *` would list files, and `printf -v` sets a variable, which could change what later commands do.
        if command.expanded or _printf_may_assign(words):
            return None
        return []
    paths = _folders_of_find(words) if words[0] == "find" else _paths_by_usage(words)
    if paths is None or not _globs_are_harmless(command, words, paths):
        return None
    return paths


def cannot_change_files(script: Script) -> bool:
    """Whether the script is sure to change no file, and so needs no checkpoint."""
    if not script.understood or script.writes:
        return False
    for index, command in enumerate(script.commands):
        if paths_read(script, index) is None:
            return False
        # A glob with a leading wildcard may expand to an option: in `sed p *`, a file named `-i` makes sed write.
        if any(word.startswith(("*", "?", "[")) for word in command.expanded):
            return False
    return True


def prints_tracked_files(arguments: Arguments) -> bool:
    """Whether this is a git command whose output reveals the contents of files that it does not name."""
    if arguments.name == "git log":
        return arguments.has("-p", "--patch", "-U", "--unified", "--word-diff", "--check", "-S", "-G")
    return arguments.name in ("git grep", "git diff", "git show")


def paths_for_git(operand: str) -> list[str]:
    """The paths in an operand of git: `a` in `HEAD:a`, and both `a` and `b` in `HEAD:a..HEAD:b`."""
    if ":" not in operand:
        return [operand or "."]
    paths = []
    # A `..` may be a range or part of a path, so the operand is tried both whole and split.
    for revision in (operand, *re.split(_REVISION_RANGE, operand)):
        _, _, path = revision.rpartition(":")
        paths.append(path or ".")
    return paths


def is_plain_glob(word: str) -> bool:
    """Whether the word is a simple glob, which every version of bash expands as Python's glob module does.

    Two kinds are not: before bash 5.2, `.*` also matches `..`, and before 5.0, `[A-Z]` may match lower-case letters.
    """
    if not re.fullmatch(_ONLY_A_GLOB, word) or re.search(_RANGE_OF_NON_DIGITS, word):
        return False
    dotted_parts = [part for part in word.split("/") if part.startswith(".") and part != ".."]
    may_match_parent_folder = any(fnmatchcase("..", part) for part in dotted_parts)
    return not may_match_parent_folder


def _globs_are_harmless(command: Command, words: Sequence[str], paths: Sequence[str]) -> bool:
    """Whether globs occur only where the command expects paths to read.

    As a pattern or an option's value, a glob could expand to several words and so shift the other arguments.
    """
    # `cd` needs one known folder, `uniq` writes its second operand, and git may take a name as a revision.
    if command.expanded and words[0] in ("cd", "uniq", "git"):
        return False
    # `--include=*.py` is exempt, since whatever it expands to is still an `--include=` option.
    globs = [word for word in command.expanded if not re.match(_FILE_FILTER, word)]
    return all(words.count(glob) == paths.count(glob) for glob in globs)  # each occurrence of a glob is as a path


def _printf_may_assign(words: Sequence[str]) -> bool:
    if words[0] != "printf" or len(words) == 1:
        return False
    if words[1] == "--":  # the format comes later, and is not examined
        return True
    return bool(re.search(_PRINTF_ASSIGNS, words[1]))


def _safely_run_by_xargs(script: Script, index: int) -> tuple[str, ...]:
    """The words of the command that the `xargs` at `index` runs, or () if that is not known to be safe.

    It is safe if the program is in _FOR_XARGS and xargs is fed a list of file names.
    """
    words = script.commands[index].words[1:]
    while words and words[0] in ("-0", "-r"):
        words = words[1:]
    if words and words[0] in _FOR_XARGS and _is_fed_file_names(script, index):
        return words
    return ()


def _is_fed_file_names(script: Script, index: int) -> bool:
    """Whether the command at `index` is second in a pipeline that starts by listing file names."""
    xargs = script.commands[index]
    if index == 0 or not xargs.piped:
        return False
    lister = script.commands[index - 1]
    if not _is_start_of_a_pipeline([lister, xargs], script):
        return False
    if lister.words[:1] == ("find",):
        return "-printf" not in lister.words and "-ls" not in lister.words  # these print more than names
    # After `git ls-files`, only `xargs wc` is accepted, which prints counts and no contents.
    runs_wc = "wc" in xargs.words[1:3]  # `xargs wc` or `xargs -0 wc`
    return lister.words[:2] == ("git", "ls-files") and runs_wc


def _is_start_of_a_pipeline(commands: list[Command], script: Script) -> bool:
    """Whether some pipeline of the script begins with exactly these commands."""
    for pipeline in script.pipelines:
        if [stage.command for stage in pipeline.stages[: len(commands)]] == commands:
            return True
    return False


def _folders_of_find(words: Sequence[str]) -> list[str] | None:
    folders, expression = finding.split(words[1:])
    return folders if finding.only_lists(expression) else None


def _paths_by_usage(words: Sequence[str]) -> list[str] | None:
    """The paths that a program in USAGES reads, or None if the command goes beyond what USAGES allows."""
    arguments = arguments_of(words)
    if arguments is None:
        return None
    if USAGES[arguments.name].operands == "text":  # as for `which`, whose operands are not files
        return []
    paths = _path_operands(arguments)
    if paths is None:
        return None
    if not arguments.name.startswith("git "):
        return paths
    if any("%G" in word for word in words):  # `%G` in a git format string runs gpg
        return None
    paths = [path for operand in paths for path in paths_for_git(operand)]
    if arguments.folder:  # a path starts there, unless it is in `HEAD:path`
        paths += [posixpath.join(arguments.folder, path) for path in (".", *paths)]
    return paths


def _path_operands(arguments: Arguments) -> list[str] | None:
    """The operands that are paths, or None if the operands make the command do more than read."""
    operands = arguments.operands
    if arguments.name == "cd" and operands in ([], ["-"]):  # these go to a folder that is not named
        return None
    # To `test`, `--` is only a string. So a `-v 'a[$(command)]'` after it is still an option, and runs the command.
    if arguments.name == "test" and arguments.after_double_dash:
        return None
    if arguments.name == "rg" and arguments.has("--files"):  # with --files, rg takes no pattern
        return operands
    match USAGES[arguments.name].operands:
        case "none" if operands:
            return None
        case "one path" if len(operands) > 1:
            return None
        case "program and paths":
            return _paths_after_program(arguments)
    return operands


def _paths_after_program(arguments: Arguments) -> list[str] | None:
    """The operands after grep's pattern or sed's, awk's or jq's script. None if the script may do more than print."""
    if arguments.has("-e", "--regexp") and arguments.name != "jq":  # jq's -e is about its exit status
        scripts = [option.value for option in arguments.named("-e", "--regexp")]
        paths = arguments.operands
    else:
        scripts = arguments.operands[:1]
        paths = arguments.operands[1:]
    if all(_only_prints(arguments.name, script) for script in scripts):
        return paths
    return None


def _only_prints(program: str, script: str) -> bool:
    match program:
        case "sed":
            return bool(re.fullmatch(_SED_ONLY_PRINTS, script))
        case "awk":
            return not re.search(_AWK_DOES_MORE, script)
        case "jq":
            return not re.search(_JQ_DOES_MORE, script)
    return True  # for grep or rg, the "script" is only a pattern
