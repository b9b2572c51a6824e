"""Reading the output of `git blame --porcelain`."""

import re
from typing import NamedTuple

_LINE_HEADER = re.compile(r"(?P<hash>[0-9a-f]{40,64}) \d+ (?P<line>\d+)(?: \d+)?")
_SUMMARY = "summary "


class HoldingCommit(NamedTuple):
    """The commit that last changed a line."""

    hash: str
    subject: str


def commits_by_line(porcelain: str) -> dict[int, HoldingCommit]:
    """By line number, counted from 1. A line that is not committed has no entry."""
    hashes: dict[int, str] = {}
    subjects: dict[str, str] = {}  # git gives a commit's details only with its first line
    latest = ""
    for row in porcelain.split("\n"):
        header = _LINE_HEADER.fullmatch(row)
        if header:
            latest = header["hash"]
            hashes[int(header["line"])] = latest
        elif row.startswith(_SUMMARY):
            subjects[latest] = row.removeprefix(_SUMMARY)
    committed = {line: commit for line, commit in hashes.items() if commit.strip("0")}  # git's hash for none is zeros
    return {line: HoldingCommit(commit, subjects.get(commit, "")) for line, commit in committed.items()}
