"""Stands in for ripgrep where that is not installed: `slow_search.py PATH [QUERY]`, with the same output."""

import json
import os
import re
import signal
import sys
from bisect import bisect
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pathspec import GitIgnoreSpec

from shortlog.disk import up_to_repository
from shortlog_core import limits
from shortlog_core.tools.builtin.grep_search import Query
from shortlog_core.tools.file_edits import is_binary

_Rules = list[tuple[str, GitIgnoreSpec]]


def _rules_of(folder: Path) -> _Rules:
    files = [path for path in (folder / ".git/info/exclude", folder / ".gitignore") if path.is_file()]
    lines = [line for path in files for line in path.read_text("utf-8-sig", "replace").splitlines()]
    return [(str(folder), GitIgnoreSpec.from_lines(filter(_is_pattern, lines)))] if lines else []


def _is_pattern(line: str) -> bool:
    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):  # git passes over such lines too
        return False
    return True


def _ignored(path: str, rules: _Rules) -> bool:
    verdicts = (spec.check_file(path[len(folder) :]).include for folder, spec in reversed(rules))
    return next((verdict for verdict in verdicts if verdict is not None), False)


def _files(folder: Path, inherited: _Rules) -> Iterator[str]:
    try:
        rules, entries = inherited + _rules_of(folder), list(os.scandir(folder))
    except OSError:
        return
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            if entry.name != ".git" and not _ignored(entry.path + "/", rules):
                yield from _files(Path(entry.path), rules)
        elif entry.is_file(follow_symlinks=False) and entry.name != ".git" and not _ignored(entry.path, rules):
            yield entry.path


def _matches(path: str, pattern: re.Pattern[str], query: Query) -> Iterator[bytes]:
    with suppress(OSError), open(path, "rb") as file:
        if is_binary(file.read(8000)):
            return
        file.seek(0)
        spanned = _spanned(file.read().decode("utf-8-sig", "replace"), pattern) if query.multiline else None
        file.seek(0)
        before, until = deque[bytes](maxlen=query.context), 0
        for number, line in enumerate(iter(lambda: file.readline(16 * limits.MIB), b""), 1):
            text = line.decode("utf-8-sig", "replace").rstrip("\r\n")
            hit = pattern.search(text) if spanned is None else number in spanned
            if hit or query.context:
                record = os.fsencode(f"{path}\0{number}{':' if hit else '-'}{text[:1300]}\n")
                if hit or number <= until:
                    yield from (*before, record)
                    before.clear()
                    until = number + query.context if hit else until
                else:
                    before.append(record)


def _spanned(text: str, pattern: re.Pattern[str]) -> set[int]:
    """The numbers of the lines that its matches touch."""
    starts = [0, *(newline.end() for newline in re.finditer("\n", text))]
    spans = ((found.start(), max(found.start(), found.end() - 1)) for found in pattern.finditer(text))
    return {line for first, last in spans for line in range(bisect(starts, first), bisect(starts, last) + 1)}


def main(path: str, source: str | None = None) -> None:
    signal.alarm(2 * limits.SEARCH_SECONDS)  # in case shortlog is killed while a pattern backtracks
    above = [rule for folder in list(up_to_repository(path))[:-1] for rule in _rules_of(folder)]
    files = _files(Path(path), above) if os.path.isdir(path) else iter([path])
    if source is None:
        sys.stdout.buffer.writelines(os.fsencode(file) + b"\0" for file in files)
        return
    query = Query(*json.loads(source))
    if not query.multiline and re.search(r"\n|(?<![\\^])\\n", query.pattern):
        print("a newline needs multiline mode", file=sys.stderr)
        sys.exit(2)
    try:
        flags = (re.I if query.ignore_case else 0) | (re.S | re.M if query.multiline else 0)
        pattern = re.compile(query.pattern, flags)
    except re.error as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    sys.stdout.buffer.writelines(line for file in files for line in _matches(file, pattern, query))


if __name__ == "__main__":
    main(*sys.argv[1:])
