"""The commands that run without asking. Each option must be known to do nothing but read."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from shortlog_core.bash import finding
from shortlog_core.bash.script import Script


class _Usage(NamedTuple):
    short: str = ""  # as for getopt: a colon follows a letter that takes a value
    long: str = ""  # `name=` takes a value, and `name?` may have one after =
    operands: str = "paths"  # or "text"; "program", for a pattern or script and then paths; "one" path; "none"


_GREP = _Usage(
    "EFGPHhicnolLvwxqsrIabzZA:B:C:m:e:",
    "color? colour? include= exclude= exclude-dir= recursive line-number ignore-case count files-with-matches "
    "files-without-match word-regexp extended-regexp fixed-strings invert-match only-matching no-filename "
    "with-filename context= after-context= before-context= max-count= regexp= quiet no-messages binary-files=",
    "program",
)
_GIT_SUMMARY = (
    "stat? shortstat numstat name-only name-status cached staged oneline graph decorate? all no-color color? no-merges "
    "merges reverse follow summary pretty? format= since= until= after= before= author= grep= max-count= date= "
    "first-parent abbrev-commit no-patch no-ext-diff diff-filter= check quiet exit-code"
)
_GIT_PATCH = _Usage("pwbsiMU:n:S:G:", f"{_GIT_SUMMARY} patch unified= word-diff? ignore-all-space")
_USAGES = {
    **dict.fromkeys(("true", "whoami", "nproc", "git stash list"), _Usage(operands="none")),
    **dict.fromkeys(("basename", "dirname", "which"), _Usage("a", operands="text")),
    **dict.fromkeys(("grep", "egrep", "fgrep"), _GREP),
    **dict.fromkeys(("head", "tail"), _Usage("qvn:c:", "lines= bytes=")),
    **dict.fromkeys(("md5sum", "sha1sum", "sha256sum", "tac", "cmp"), _Usage()),
    **dict.fromkeys(("realpath", "readlink"), _Usage("efm")),
    **dict.fromkeys(("git log", "git diff", "git show"), _GIT_PATCH),
    "test": _Usage("defrswxLzn"),
    "command -v": _Usage(operands="text"),
    "pwd": _Usage("LP", operands="none"),
    "uname": _Usage("amrs", operands="none"),
    "date": _Usage("u", operands="none"),
    "cd": _Usage(operands="one"),
    "ls": _Usage("1AaFdhlpRrStiGgno", "color? all group-directories-first"),
    "tree": _Usage("adfiFhsCL:I:P:", "dirsfirst noreport gitignore prune"),
    "wc": _Usage("clmwL"),
    "cat": _Usage("nbsAetv"),
    "nl": _Usage("b:w:v:s:"),
    "od": _Usage("bcxA:t:N:j:"),
    "sort": _Usage("rnuhfVbgsk:t:"),
    "uniq": _Usage("cdui", operands="one"),  # a second would be written
    "cut": _Usage("sd:f:c:b:"),
    "tr": _Usage("dsc", operands="text"),
    "column": _Usage("ts:"),
    "comm": _Usage("123"),
    "stat": _Usage("Ltc:", "format= printf="),
    "file": _Usage("biL", "mime mime-type"),
    "du": _Usage("shackmd:", "max-depth= exclude="),
    "df": _Usage("hkT"),
    "diff": _Usage("uqrNwbBiycsU:x:", "brief recursive color? exclude= unified?"),
    "sed": _Usage("nEre:", "quiet", "program"),
    "awk": _Usage("F:", operands="program"),
    "jq": _Usage("rcesSMCjn", "raw-output compact-output slurp sort-keys tab", "program"),
    "rg": _Usage(
        "FHIiSscnNolvwxqUPuA:B:C:m:e:g:t:T:M:",
        "files hidden no-ignore no-heading heading line-number no-line-number ignore-case smart-case count "
        "count-matches files-with-matches files-without-match fixed-strings word-regexp only-matching multiline "
        "invert-match no-filename with-filename json stats column no-messages color= glob= type= type-not= regexp= "
        "context= after-context= before-context= max-count= max-depth= max-columns= sort=",
        "program",
    ),
    "git status": _Usage("sb", "short branch porcelain? untracked-files? ignored"),
    "git branch": _Usage("arv", "show-current list all merged no-merged", "none"),
    "git tag": _Usage("l", "list", "none"),
    "git remote": _Usage("v", operands="none"),
    "git rev-parse": _Usage("", "abbrev-ref show-toplevel short? verify is-inside-work-tree git-dir", "text"),
    "git merge-base": _Usage("", "is-ancestor", "text"),
    "git ls-files": _Usage("mos", "others modified exclude-standard"),
    "git blame": _Usage("wsL:"),
    "git grep": _Usage("EFicnlLvwIhA:B:C:e:", "count name-only line-number", "program"),
}
_ADDRESS = r"(?:\d+|\$|/(?:[^/\\\[\n]|\\.|\[[^\]/\[]+\])*/)"
_PART = r"(?:(?!(?P=mark))[^\\\[\n]|\\.|\[(?:(?!(?P=mark))[^\]\[\n])+\])*(?P=mark)"
_SUBSTITUTION = rf"s(?P<mark>[/|#]){_PART}{_PART}[gpI\d]*"
# Scripts that can only print.
_PROGRAMS = {
    "sed": rf"(?: *(?:{_ADDRESS}(?:,(?:{_ADDRESS}|\+\d+))?)?(?:[pdq=]|{_SUBSTITUTION}) *(?:;|\Z))+",
    "awk": r"(?s)(?!.*(?:system|getline|ENVIRON|ARGV|SYMTAB|@|\\\n|print.*[>|])).*",
    "jq": r"(?s)(?!.*(?:(?<!\.)\b(?:env|import|include)\b|ENV)).*",
}
_FOR_XARGS = ("grep", "wc", "cat", "head")  # none has an option that writes or runs, whatever a file is called
_ONLY_A_GLOB = r"[\w.,@%+=/*?\[\]-]+"


def paths_read(script: Script, at: int, hidden_files: bool) -> list[str] | None:
    """The words of command `at` that may name files, if it only reads; None otherwise. Some may be globs.

    With `hidden_files`, some rule keeps files from the model, and git may then not print their contents.
    """
    command = script.commands[at]
    words = command.words
    if not words or command.assignments or not all(map(_is_plain_glob, command.expanded)):
        return None
    if words[0] == "xargs":
        words = words[1:]
        while words[:1] in (("-0",), ("-r",)):
            words = words[1:]
        if not (words and words[0] in _FOR_XARGS and at and _lists_files(script, at - 1)):
            return None
    if words[0] in ("echo", "printf"):
        return None if command.expanded or (words[0] == "printf" and _printf_assigns(words)) else []
    paths = _find(words[1:]) if words[0] == "find" else _listed(words, hidden_files)
    # A glob anywhere else could become any number of words.
    globs = (word for word in command.expanded if not re.match(r"--(?:include|exclude|exclude-dir|glob)=", word))
    only_paths = paths is not None and all(words.count(word) == paths.count(word) for word in globs)
    return paths if only_paths and not (command.expanded and words[0] in ("cd", "uniq", "git")) else None


def _is_plain_glob(word: str) -> bool:
    """Whether every bash expands it as Python does. Before 5.2, `.*` gives `..`; before 5.0, `[A-Z]` may give `e`."""
    climbs = any(part.startswith(".") and part != ".." and fnmatchcase("..", part) for part in word.split("/"))
    by_locale = re.search(r"\[[^\]]*(?:\D-[^\]]|-[^\d\]])", word)
    return bool(re.fullmatch(_ONLY_A_GLOB, word)) and not climbs and not by_locale


def _printf_assigns(words: Sequence[str]) -> bool:
    return any(re.search(r"^-v|%[^a-zA-Z%]*[hjlLtz]*n", word) for word in words[1:2]) or words[1:2] == ("--",)


def _lists_files(script: Script, at: int) -> bool:
    """Whether the command lists files, whose names are piped to the next."""
    lister, taker = script.commands[at : at + 2]
    joined = any([stage.command for stage in each.stages[:2]] == [lister, taker] for each in script.pipelines)
    finds = lister.words[:1] == ("find",) and not {"-printf", "-ls"} & set(lister.words)
    counts_tracked = lister.words[:2] == ("git", "ls-files") and "wc" in taker.words[1:3]
    return joined and taker.piped and (finds or counts_tracked)


def _find(arguments: Sequence[str]) -> list[str] | None:
    folders, expression = finding.split(arguments)
    return folders if finding.only_lists(expression) else None


class Arguments(NamedTuple):
    """The words of a command whose every option is known."""

    name: str  # such as `grep` or `git log`
    options: list[tuple[str, str]]  # each with its value
    operands: list[str]
    last_operands: list[str]  # those after `--`

    def has(self, *names: str) -> bool:
        return any(option in names for option, _ in self.options)

    @property
    def searched(self) -> list[str]:
        """A search's operands, without its pattern."""
        return self.operands if self.has("-e", "--regexp") else self.operands[1:]


def arguments_of(words: Sequence[str]) -> Arguments | None:
    """None for a program or an option that is not known."""
    if tuple(words[:2]) == ("git", "--no-pager"):
        words = ["git", *words[2:]]
    for length in (1, 2, 3):
        name = " ".join(words[:length])
        if name in _USAGES and " " not in "".join(words[:length]):
            return _split(words[length:], _USAGES[name], name)
    return None


def prints_tracked_files(arguments: Arguments) -> bool:
    """Whether it is a git command whose output tells of what is in files that it does not name."""
    if arguments.name == "git log":
        return arguments.has("-p", "--patch", "-U", "--unified", "--word-diff", "--check", "-S", "-G")
    return arguments.name in ("git grep", "git diff", "git show")


def paths_for_git(operand: str) -> list[str]:
    """The path in `HEAD:a`, or both in `HEAD:a..HEAD:b`."""
    if ":" not in operand:
        return [operand or "."]
    ends = re.split(r"\.\.\.?(?=[^/]*:)|\.\.\.?(?!/)", operand)
    return [end.rpartition(":")[2] or "." for end in (operand, *ends)]


def _listed(words: Sequence[str], hidden_files: bool) -> list[str] | None:
    arguments = arguments_of(words)
    if arguments is None:
        return None
    name, options, operands, _ = arguments
    usage = _USAGES[name]
    if usage.operands == "program" and not (name == "rg" and ("--files", "") in options):
        given = [value for option, value in options if option in ("-e", "--regexp") and name != "jq"]
        given, operands = (given, operands) if given else (operands[:1], operands[1:])
        if not all(re.fullmatch(_PROGRAMS.get(name, "(?s).*"), each) for each in given):
            return None
    if (usage.operands == "none" and operands) or (usage.operands == "one" and operands[1:]):
        return None
    if name == "cd" and operands in ([], ["-"]):
        return None
    if name.startswith("git ") and usage.operands != "text":
        if (hidden_files and prints_tracked_files(arguments)) or any("%G" in word for word in words):  # %G runs gpg
            return None
        return [path for word in operands for path in paths_for_git(word)]
    return [] if usage.operands == "text" else operands


def _split(arguments: Sequence[str], usage: _Usage, name: str) -> Arguments | None:
    options: list[tuple[str, str]] = []
    operands: list[str] = []
    last_operands: list[str] = []
    words, long = iter(arguments), usage.long.split()
    # Git's values may be left out, so the word after an option is judged for itself.
    values = iter(()) if name.startswith("git ") and name != "git grep" else words
    for word in words:
        option, equals, given = word[2:].partition("=")
        if word == "--":
            last_operands += words
        elif word == "-" or not word.startswith("-"):
            operands.append(word)
        elif word.startswith("--"):
            if f"{option}=" in long:
                options.append((f"--{option}", given if equals else next(values, "")))
            elif f"{option}?" in long or (option in long and not equals):
                options.append((f"--{option}", given))
            else:
                return None
        elif not word[1:].isdecimal():
            for at, letter in enumerate(word[1:], 2):
                if letter == ":" or letter not in usage.short:
                    return None
                takes_value = f"{letter}:" in usage.short
                options.append((f"-{letter}", word[at:] or next(values, "") if takes_value else ""))
                if takes_value:
                    break
    return Arguments(name, options, [*operands, *last_operands], last_operands)


def cannot_change_files(script: Script) -> bool:
    """Such a command needs no checkpoint. A bare glob might match a file whose name is an option."""
    listed = all(paths_read(script, at, hidden_files=False) is not None for at in range(len(script.commands)))
    bare_glob = any(word.startswith(("*", "?", "[")) for each in script.commands for word in each.expanded)
    return script.understood and not script.writes and listed and not bare_glob
