"""The programs that can run without asking, each with the options that are known to be read-only."""

from typing import Literal, NamedTuple


class ProgramUsage(NamedTuple):
    """A program's options, and what kind of operands it takes.

    `short` is as for getopt: a colon follows a letter that takes a value. In `long`, `name=` takes a value, and
    `name?` may have one after an equals sign.
    """

    short: str = ""
    long: str = ""
    # In "program and paths", the first operand is grep's pattern or a script for sed, awk or jq.
    # "text" means that the operands are not files, as for `which`.
    operands: Literal["paths", "one path", "program and paths", "text", "none"] = "paths"


_GREP = ProgramUsage(
    short="EFGPHhicnolLvwxqsrIabzZA:B:C:m:e:",
    long="color? colour? include= exclude= exclude-dir= recursive line-number ignore-case count files-with-matches "
    "files-without-match word-regexp extended-regexp fixed-strings invert-match only-matching no-filename "
    "with-filename context= after-context= before-context= max-count= regexp= quiet no-messages binary-files=",
    operands="program and paths",
)
_RIPGREP = ProgramUsage(
    short="FHIiSscnNolvwxqUPuA:B:C:m:e:g:t:T:M:",
    long="files hidden no-ignore no-heading heading line-number no-line-number ignore-case smart-case count "
    "count-matches files-with-matches files-without-match fixed-strings word-regexp only-matching multiline "
    "invert-match no-filename with-filename json stats column no-messages color= glob= type= type-not= regexp= "
    "context= after-context= before-context= max-count= max-depth= max-columns= sort=",
    operands="program and paths",
)
_GIT_HISTORY = ProgramUsage(
    short="pwbsiMU:n:S:G:",
    long="stat? shortstat numstat name-only name-status cached staged oneline graph decorate? all no-color color? "
    "no-merges merges reverse follow summary pretty? format= since= until= after= before= author= grep= max-count= "
    "date= first-parent abbrev-commit no-patch no-ext-diff diff-filter= check quiet exit-code "
    "patch unified= word-diff? ignore-all-space",
)
USAGES = {
    # The machine and the shell
    "true": ProgramUsage(operands="none"),
    "whoami": ProgramUsage(operands="none"),
    "nproc": ProgramUsage(operands="none"),
    "uname": ProgramUsage(short="amrs", operands="none"),
    "date": ProgramUsage(short="u", operands="none"),
    "pwd": ProgramUsage(short="LP", operands="none"),
    "cd": ProgramUsage(operands="one path"),
    "which": ProgramUsage(short="a", operands="text"),
    "command -v": ProgramUsage(operands="text"),
    # Names of files, and facts about them
    "basename": ProgramUsage(short="a", operands="text"),
    "dirname": ProgramUsage(short="a", operands="text"),
    "realpath": ProgramUsage(short="efm"),
    "readlink": ProgramUsage(short="efm"),
    "test": ProgramUsage(short="defhrswxLznao"),
    "ls": ProgramUsage(short="1AaFdhlpRrStiGgno", long="color? all group-directories-first"),
    "tree": ProgramUsage(short="adfiFhsCL:I:P:", long="dirsfirst noreport gitignore prune"),
    "stat": ProgramUsage(short="Ltc:", long="format= printf="),
    "file": ProgramUsage(short="biL", long="mime mime-type"),
    "du": ProgramUsage(short="shackmd:", long="max-depth= exclude="),
    "df": ProgramUsage(short="hkT"),
    # Contents
    "cat": ProgramUsage(short="nbsAetv"),
    "tac": ProgramUsage(),
    "head": ProgramUsage(short="qvn:c:", long="lines= bytes="),
    "tail": ProgramUsage(short="qvn:c:", long="lines= bytes="),
    "nl": ProgramUsage(short="b:w:v:s:"),
    "od": ProgramUsage(short="bcxA:t:N:j:"),
    "wc": ProgramUsage(short="clmwL"),
    "md5sum": ProgramUsage(),
    "sha1sum": ProgramUsage(),
    "sha256sum": ProgramUsage(),
    "cmp": ProgramUsage(),
    "comm": ProgramUsage(short="123"),
    "diff": ProgramUsage(short="uqrNwbBiycsU:x:", long="brief recursive color? exclude= unified?"),
    # Searches and filters
    "grep": _GREP,
    "egrep": _GREP,
    "fgrep": _GREP,
    "rg": _RIPGREP,
    "sort": ProgramUsage(short="rnuhfVbgsk:t:"),
    "uniq": ProgramUsage(short="cdui", operands="one path"),  # a second path would be its output file
    "cut": ProgramUsage(short="sd:f:c:b:"),
    "tr": ProgramUsage(short="dsc", operands="text"),
    "column": ProgramUsage(short="ts:"),
    "sed": ProgramUsage(short="nEre:", long="quiet", operands="program and paths"),
    "awk": ProgramUsage(short="F:", operands="program and paths"),
    "jq": ProgramUsage(
        short="rcesSMCjn", long="raw-output compact-output slurp sort-keys tab", operands="program and paths"
    ),
    # Git
    "git log": _GIT_HISTORY,
    "git diff": _GIT_HISTORY,
    "git show": _GIT_HISTORY,
    "git status": ProgramUsage(short="sb", long="short branch porcelain? untracked-files? ignored"),
    "git branch": ProgramUsage(short="arv", long="show-current list all merged no-merged", operands="none"),
    "git tag": ProgramUsage(short="l", long="list", operands="none"),
    "git remote": ProgramUsage(short="v", operands="none"),
    "git stash list": ProgramUsage(operands="none"),
    "git rev-parse": ProgramUsage(
        long="abbrev-ref show-toplevel short? verify is-inside-work-tree git-dir", operands="text"
    ),
    "git merge-base": ProgramUsage(long="is-ancestor", operands="text"),
    "git ls-files": ProgramUsage(short="mos", long="others modified exclude-standard"),
    "git blame": ProgramUsage(short="wsL:"),
    "git grep": ProgramUsage(
        short="EFicnlLvwIhA:B:C:e:", long="count name-only line-number", operands="program and paths"
    ),
}


def search_usage(program: str) -> ProgramUsage:
    """The usage of grep or rg, extended with more options that take a value.

    The result is only for parsing, so that the value in `-f FILE` is not taken for a path to search. The added options
    are not in USAGES, so a command that has one still asks the user.
    """
    if program == "rg":
        return ProgramUsage(short=_RIPGREP.short + "d:E:f:j:", long=_RIPGREP.long + " file= max-filesize=")
    # For ag and ack too, whose options are much like grep's.
    return ProgramUsage(short=_GREP.short + "d:f:g:t:", long=_GREP.long + " file= type=")
