"""The fallback for a missing or old ripgrep. It is run as `slow_search.py PATH [QUERY]`, and prints as ripgrep does."""

import json
import os
import re
import signal
import sys
from bisect import bisect
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO, NoReturn

from shortlog.changes.gitignore import EXCLUDE, GITIGNORE, IgnoreFile, ignore_files, is_ignored
from shortlog.disk import up_to_repository
from shortlog_core import limits
from shortlog_core.tools.builtin.grep_search import Query
from shortlog_core.tools.file_edits import is_binary

_BAD_PATTERN_STATUS = 2  # ripgrep's exit status for an error
_MOST_COLUMNS = 1300  # the --max-columns that ripgrep is run with

_SAMPLE_BYTES = 8000  # enough to tell whether a file is binary
_LONGEST_LINE_BYTES = 16 * limits.MIB
_NEWLINE_IN_PATTERN = r"\n|(?<![\\^])\\n"  # a real newline or `\n`, but not `\\n` or `[^\n]`


def main(path: str, query_json: str | None = None) -> None:
    """Prints the files under `path` or, given a query, their matching lines."""
    # shortlog kills a search that takes too long. In case shortlog itself has died, SIGALRM ends this process later.
    signal.alarm(2 * limits.SEARCH_SECONDS)
    output = sys.stdout.buffer
    if query_json is None:
        for file in _files(path):
            output.write(os.fsencode(file) + b"\0")
        return
    query = Query(*json.loads(query_json))
    pattern = _compiled(query)
    for file in _files(path):
        output.writelines(_records(file, pattern, query))


def _compiled(query: Query) -> re.Pattern[str]:
    flags = re.NOFLAG
    if query.ignore_case:
        flags |= re.IGNORECASE
    if query.multiline:
        flags |= re.DOTALL | re.MULTILINE
    elif re.search(_NEWLINE_IN_PATTERN, query.pattern):
        _refuse_pattern("a newline needs multiline mode")
    try:
        return re.compile(query.pattern, flags)
    except re.error as error:
        _refuse_pattern(str(error))


def _refuse_pattern(problem: str) -> NoReturn:
    print(problem, file=sys.stderr)
    sys.exit(_BAD_PATTERN_STATUS)


def _files(path: str) -> Iterator[str]:
    if not os.path.isdir(path):
        yield path
        return
    # The ignore files of the parent folders, up to the top of the repository, apply too.
    *folders_above, _path_itself = up_to_repository(path)
    rules = []
    for folder in folders_above:
        rules += ignore_files(str(folder), EXCLUDE, GITIGNORE)
    yield from _walk(path, rules)


def _walk(folder: str, inherited: list[IgnoreFile]) -> Iterator[str]:
    """The regular files under a folder that git would not ignore. Symlinks are not followed."""
    try:
        rules = inherited + ignore_files(folder, EXCLUDE, GITIGNORE)
        entries = [entry for entry in os.scandir(folder) if entry.name != ".git"]
    except OSError:
        return
    for entry in entries:
        if entry.is_dir(follow_symlinks=False) and not is_ignored(entry.path + "/", rules):
            yield from _walk(entry.path, rules)
        elif entry.is_file(follow_symlinks=False) and not is_ignored(entry.path, rules):
            yield entry.path


def _records(path: str, pattern: re.Pattern[str], query: Query) -> Iterator[bytes]:
    """The output lines for a file's matches and their context. A binary or unreadable file gives none."""
    with suppress(OSError), open(path, "rb") as file:
        if is_binary(file.read(_SAMPLE_BYTES)):
            return
        multiline_matches: set[int] = set()
        if query.multiline:
            file.seek(0)
            multiline_matches = _spanned_lines(_decoded(file.read()), pattern)
        file.seek(0)
        context_before = deque[bytes](maxlen=query.context)
        context_ends_at = 0  # the number of the last line to print as context after a match
        for number, text in enumerate(_lines(file), start=1):
            is_match = number in multiline_matches if query.multiline else pattern.search(text)
            if is_match:
                yield from context_before
                context_before.clear()
                yield _record(path, number, ":", text)
                context_ends_at = number + query.context
            elif number <= context_ends_at:
                yield _record(path, number, "-", text)
            elif query.context:
                context_before.append(_record(path, number, "-", text))


def _record(path: str, number: int, separator: str, text: str) -> bytes:
    """One line of output. `separator` is ":" for a match and "-" for context."""
    return os.fsencode(f"{path}\0{number}{separator}{text[:_MOST_COLUMNS]}\n")


def _lines(file: BinaryIO) -> Iterator[str]:
    while line := file.readline(_LONGEST_LINE_BYTES):
        yield _decoded(line).rstrip("\r\n")


def _decoded(data: bytes) -> str:
    return data.decode("utf-8-sig", errors="replace")


def _spanned_lines(text: str, pattern: re.Pattern[str]) -> set[int]:
    """The numbers of the lines that the pattern's matches touch."""
    line_starts = [0] + [newline.end() for newline in re.finditer("\n", text)]
    numbers: set[int] = set()
    for match in pattern.finditer(text):
        last_character = max(match.start(), match.end() - 1)  # the `max` is for an empty match
        first_line = bisect(line_starts, match.start())
        last_line = bisect(line_starts, last_character)
        numbers.update(range(first_line, last_line + 1))
    return numbers


if __name__ == "__main__":
    main(*sys.argv[1:])
