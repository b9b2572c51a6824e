"""Git's own record of where HEAD went. It tells of commits and merges, whatever program started them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_LINE = re.compile(r"(?P<old>\w+) (?P<new>\w+) [^\t]* (?P<time>\d+) [-+]\d+\t(?P<action>[^:]*):? ?(?P<subject>.*)")


class HeadMove(NamedTuple):
    old: str
    new: str
    time: int
    action: str  # such as "commit", "commit (amend)", "checkout" or "merge topic"
    subject: str

    @property
    def is_commit(self) -> bool:
        return self.action.startswith(("commit", "merge", "cherry-pick", "revert"))

    @property
    def brings_files(self) -> bool:
        """Whether git may have written files. A commit only records them, and a new branch is where HEAD was."""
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
            parents = [commit.old for commit in commits]
            if move.new in parents:
                del commits[parents.index(move.new) :]
        if move.is_commit:
            commits.append(move)
    return commits
