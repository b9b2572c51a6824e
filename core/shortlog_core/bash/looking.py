"""A quick test for commands that can only look, so that their hooks need no checkpoint and hardly any import.

It knows far fewer commands than safe.py, which needs a parser. Any other command merely costs a checkpoint.
"""

import re

# None of these has an option that writes or runs anything.
_HARMLESS = {"cat", "cd", "echo", "grep", "head", "ls", "nl", "pwd", "tail", "wc"}
_LOOKING_GIT = {"blame", "diff", "log", "ls-files", "show", "status"}
_OPTIONS_THAT_DO_MORE = (
    "--pre",
    "--hostname-bin",
    "--output",
    "--ext-diff",
    "-exec",
    "-ok",
    "-delete",
    "-fls",
    "-fprint",
)
_QUOTED = r"""'[^']*'|"[^"$`\\]*\""""
_DISCARDED_ERRORS = r" 2>(?:/dev/null|&1)(?!\S)"
_CANNOT_BE_PLAIN = "<>$`\\(){}&#'\"\n"


def surely_only_looks(command: str) -> bool:
    bare = re.sub(_QUOTED, lambda quoted: re.sub(r"[^\w,-]", "_", quoted[0][1:-1]), command)
    if any(option in bare for option in _OPTIONS_THAT_DO_MORE):
        return False
    parts = re.sub(_DISCARDED_ERRORS, "", bare).replace("&&", ";").replace("||", ";").replace("|", ";").split(";")
    return all(_part_only_looks(part) for part in parts)


def _part_only_looks(part: str) -> bool:
    if any(character in part for character in _CANNOT_BE_PLAIN):
        return False
    match part.split():
        case ["git", subcommand, *_]:
            return subcommand in _LOOKING_GIT
        case ["sed", "-n", script, *files]:
            prints_a_range = re.fullmatch(r"\d+(,\d+)?p", script) is not None
            return prints_a_range and all(name[0].isalnum() or name[0] in "./" for name in files)
        case [program, *_]:
            return program in _HARMLESS or program in ("rg", "find")
    return False
