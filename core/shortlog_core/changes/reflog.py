"""Parsing git's reflog of HEAD, which shows commits and merges no matter which program started them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

# OLD_HASH NEW_HASH NAME <EMAIL> UNIX_TIME ZONE<tab>ACTION: SUBJECT
_LINE = re.compile(r"(?P<old>\w+) (?P<new>\w+) [^\t]* (?P<time>\d+) [-+]\d+\t(?P<action>[^:]*):? ?(?P<subject>.*)")


class HeadMove(NamedTuple):
    """One reflog entry: HEAD went from the commit `old` to the commit `new`."""

    old: str
    new: str
    time: int
    action: str  # such as "commit", "commit (amend)", "checkout" or "merge topic"
    subject: str

    @property
    def is_commit(self) -> bool:
        """Whether the action is one that makes commits."""
        return self.action.startswith(("commit", "merge", "cherry-pick", "revert"))

    @property
    def brings_files(self) -> bool:
        """Whether git may have written to the work tree, as a checkout or merge does and `git commit` does not."""
        return self.old != self.new and not self.action.startswith("commit")


def head_moves(reflog: str) -> list[HeadMove]:
    moves = []
    for line in reflog.split("\n"):
        if fields := _LINE.fullmatch(line):
            moves.append(
                HeadMove(fields["old"], fields["new"], int(fields["time"]), fields["action"], fields["subject"])
            )
    return moves


def standing_commits(moves: Sequence[HeadMove]) -> list[HeadMove]:
    """The commits among the moves, without those that an amend replaced or a reset dropped."""
    commits: list[HeadMove] = []
    for move in moves:
        if move.action == "commit (amend)":
            commits = [commit for commit in commits if commit.new != move.old]
        elif move.action == "reset":
            parents = [commit.old for commit in commits]  # HEAD was at a commit's parent just before the commit
            if move.new in parents:  # a reset to a commit's parent drops that commit and all later ones
                del commits[parents.index(move.new) :]
        if move.is_commit:
            commits.append(move)
    return commits
