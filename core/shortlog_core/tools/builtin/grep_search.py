"""`grep_search`, which searches the contents of files, and the report of what it found."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from shortlog_core import limits
from shortlog_core.text import clip, count, short_path
from shortlog_core.tools import wording
from shortlog_core.tools.spec import Quote, SearchReport, SearchSpec, Use, parameters
from shortlog_core.tools.wording import Verb
from shortlog_core.values import Json

# Always added to "No matches". If it were added only when a skipped file matched, it would reveal what that file holds.
_SKIPPED = "Links, ignored files and files of secrets are skipped; to look in one, give it as path."
_MOST_CONTEXT = 50
_LONGEST_LINE = 310
_LINE_START = r"(?P<number>\d+)(?P<separator>[:-])"  # the separator is ":" for a match and "-" for context


class GrepSearch(SearchSpec):
    name = "grep_search"
    title = "Grep"
    description = "Search file contents with a regular expression. Skips what .gitignore names."
    parameters = parameters(
        pattern="string",
        optional={
            "path": "string: File or folder",
            "glob": "string: Only files like *.py",
            "context": "integer: Lines around each match",
            "ignore_case": "boolean",
            "multiline": "boolean: A match may span lines",
            "output_mode": "content|files|count",
            "limit": "integer",
        },
    )
    aliases = ("Grep", "search_file_content")
    argument_aliases = {
        **SearchSpec.argument_aliases,
        **dict.fromkeys(("include", "include_pattern"), "glob"),
        **dict.fromkeys(("head_limit", "total_max_matches"), "limit"),
        **dict.fromkeys(("-C", "-A", "-B"), "context"),
        **dict.fromkeys(("-i", "ignoreCase", "case_insensitive"), "ignore_case"),
    }
    value_aliases = {"files_with_matches": "files"}
    names_only = False  # it shows the contents of files too
    verb = wording.SEARCH

    def action(self, use: Use, root: str) -> tuple[Verb, str]:
        pattern = wording.quoted(use.text("pattern"))
        path = short_path(use.text("path"), root)
        if path == ".":
            return self.verb, pattern
        return self.verb, f"{pattern} in {wording.file_name(path)}"

    def subject(self, use: Use, root: str) -> str:
        return wording.quoted(use.text("pattern"), 80) + wording.in_path(use.text("path"), root)

    def evidence(self, use: Use, quote: Quote) -> str:
        """A short account of the call, for the model that writes the label."""
        return f"Searched for {quote(use.text('pattern'), 150)}"

    def names(self, use: Use) -> Sequence[str]:
        """The arguments that may name a file of secrets."""
        return use.text("path"), use.text("glob")


class Query(NamedTuple):
    """What to search for, with the call's numbers brought within their limits."""

    pattern: str
    context: int = 0
    ignore_case: bool = False
    multiline: bool = False
    mode: str = "content"  # or "files", or "count"
    most: int = limits.SEARCH_RESULTS  # the limit on matches in "content" mode, and on files in the other modes
    context_was_cut: bool = False

    @staticmethod
    def of(args: Json) -> "Query":
        mode = args.get("output_mode", "content")
        context = args.get("context", 0) if mode == "content" else 0
        most = args.get("limit") or limits.SEARCH_RESULTS
        return Query(
            pattern=args["pattern"],
            context=min(context, _MOST_CONTEXT),
            ignore_case=args.get("ignore_case", False),
            multiline=args.get("multiline", False),
            mode=mode,
            most=min(most, limits.MOST_SEARCH_RESULTS),
            context_was_cut=context > _MOST_CONTEXT,
        )


class _Line(NamedTuple):
    file: str
    number: int
    shown: str


class SearchResults:
    """Collects a search's output lines, in grep's format: `12:a matching line` or `13-a context line`."""

    def __init__(self, query: Query) -> None:
        self._query = query
        self._shows_lines = query.mode == "content"
        self._matches_by_file: Counter[str] = Counter()
        self._matches = 0
        self._lines: list[_Line] = []

    @property
    def is_over_limit(self) -> bool:
        """Whether more has been found than may be shown."""
        if self._shows_lines:
            return self._matches > self._query.most
        return len(self._matches_by_file) > self._query.most

    def add(self, file: str, line: str) -> None:
        start = re.match(_LINE_START, line)
        if not start:
            return
        separator = start["separator"]
        is_match = separator == ":"
        if is_match:
            self._matches += 1
            self._matches_by_file[file] += 1
        if self._shows_lines and not self.is_over_limit:
            shown = f"{file}{separator}{clip(line, _LONGEST_LINE)}"
            self._lines.append(_Line(file, int(start["number"]), shown))

    def report(self) -> SearchReport:
        most = self._query.most
        first_files_found = list(self._matches_by_file)[:most]
        files = sorted(first_files_found)
        if self._query.mode == "files":
            lines = files
            verdict = count(len(files), "file")
        elif self._query.mode == "count":
            lines = [f"{file}:{self._matches_by_file[file]}" for file in files]
            verdict = count(self._matches, "match", "matches")
        else:
            lines = self._content()
            verdict = count(min(self._matches, most), "match", "matches")
        if not lines:
            lines = [f"No matches. {_SKIPPED}"]
            verdict = "no match"
        elif self._query.context_was_cut:
            lines.append(f"[context is at most {_MOST_CONTEXT} lines; use read_file for more.]")
        if self.is_over_limit:
            counted = "matches" if self._shows_lines else "files"
            lines.append(f"[Stopped at {most} {counted}; narrow the search.]")
            verdict += " or more"
        return SearchReport("\n".join(lines), verdict)

    def _content(self) -> list[str]:
        """The lines in order. When context is shown, `--` separates lines that are not adjacent, as in grep."""
        shown = []
        previous: _Line | None = None
        for line in sorted(self._lines):
            if self._query.context and previous and not _are_neighbours(previous, line):
                shown.append("--")
            shown.append(line.shown)
            previous = line
        return shown


def _are_neighbours(first: _Line, second: _Line) -> bool:
    return first.file == second.file and first.number + 1 == second.number
