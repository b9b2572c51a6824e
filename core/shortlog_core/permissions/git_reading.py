"""Whether a git command that prints files it does not name, such as `git diff`, counts as read-only under Read rules.

It does if git hides every denied file within the command's reach. The files are matched against the rules themselves,
since the attributes that git is given cannot express every rule.
"""

import posixpath
import re
from collections.abc import Iterable

from shortlog_core.bash.arguments import Arguments
from shortlog_core.bash.safe import paths_for_git
from shortlog_core.bash.script import Script
from shortlog_core.permissions import rules
from shortlog_core.permissions.git import hidden_from_git
from shortlog_core.permissions.git_queries import (
    REVISION_SYNTAX,
    GitQueries,
    NoAnswerError,
    operands_of,
    paths_looked_at,
    queries_in,
)
from shortlog_core.permissions.places import Disk
from shortlog_core.permissions.policy import Policy, may_name


def why_git_asks(arguments: Arguments, script: Script, folders: Iterable[str], policy: Policy, disk: Disk) -> str:
    """Why the command needs consent if it runs in one of `folders`, or "" if it shows nothing that a rule restricts."""
    for rule in policy.ask:
        if rule.kind == rules.READ:  # git is not told to hide these files, since the user may want them shown
            return f"{arguments.name} may show a file that the rule {rule.text} says to ask about"
    try:
        for repository in queries_in(folders, hidden_from_git(script, policy), disk):
            reason = _why_it_may_show_denied(arguments, repository, policy)
            if reason:
                return reason
    except NoAnswerError:
        return "git could not be asked whether it would show a denied file"
    return ""


def _why_it_may_show_denied(arguments: Arguments, repository: GitQueries, policy: Policy) -> str:
    top = repository.top()
    kinds = {word: repository.kind(word) for word in operands_of(arguments)}
    if _compares_plain_folders(arguments, kinds, repository.folder, top):
        return "git may not hide a denied file outside a repository"
    for word, kind in kinds.items():
        if kind == "tree" or (kind == "blob" and ":" not in word):
            return f"git cannot tell whether {word} holds a denied file"
        if kind == "blob":  # in `HEAD:path`, the path starts at the top, wherever git runs
            denied = _denied(paths_for_git(word), top, policy)
            if denied:
                return f"git would not hide {denied[0]}, which a rule denies"

    denied = _denied(_files_in_reach(arguments, kinds, repository), repository.folder, policy)
    searches = arguments.name == "git grep" or arguments.has("-S", "-G")
    if denied and searches:
        return f"git would search {denied[0]}, which a rule denies"
    shown = repository.not_hidden(denied)
    if shown:
        return f"git would not hide {shown[0]}, which a rule denies"
    return ""


def _compares_plain_folders(arguments: Arguments, kinds: dict[str, str], folder: str, top: str) -> bool:
    """Whether this may be `git diff A B` with a path outside the working tree, which reads untracked files too."""
    if arguments.name != "git diff" or len(arguments.operands) < 2:
        return False
    paths = (posixpath.normpath(posixpath.join(folder, word)) for word in kinds)
    return not top or not all(rules.inside(path, top) for path in paths)


def _files_in_reach(arguments: Arguments, kinds: dict[str, str], repository: GitQueries) -> list[str]:
    paths = paths_looked_at(arguments, kinds)
    files = repository.tracked(paths)
    revisions = {word for word, kind in kinds.items() if kind or re.search(REVISION_SYNTAX, word)}
    if arguments.name in ("git diff", "git grep") and revisions <= {"HEAD"}:  # this saves walking the history
        if revisions or arguments.has("--cached", "--staged"):
            files += repository.in_head(paths)
        return files
    return files + repository.ever_tracked(paths)


def _denied(names: Iterable[str], folder: str, policy: Policy) -> list[str]:
    paths = {name: posixpath.normpath(posixpath.join(folder, name)) for name in names}
    return [name for name, path in paths.items() if not may_name(path, policy)]
