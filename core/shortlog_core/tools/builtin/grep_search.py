"""`grep_search`."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from shortlog_core import limits
from shortlog_core.text import clip, count
from shortlog_core.tools import wording
from shortlog_core.tools.spec import Quote, SearchSpec, Use, parameters
from shortlog_core.tools.wording import Verb
from shortlog_core.values import Json

# The same words whatever those files hold: that one of them matches is already something of its content.
_SKIPPED = "Links, ignored files and files of secrets are skipped; to look in one, give it as path."
_MOST_CONTEXT = 50


class GrepSearch(SearchSpec):
    name = "grep_search"
    names_only = False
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
    verb = wording.SEARCH

    def action(self, use: Use, root: str) -> tuple[Verb, str]:
        return self.verb, wording.quoted(use.text("pattern"))

    def subject(self, use: Use, root: str) -> str:
        return wording.quoted(use.text("pattern"), 80) + wording.place(use.text("path"), root)

    def evidence(self, use: Use, quote: Quote, worked: bool) -> str:
        return f"Searched for {quote(use.text('pattern'), 150)}"

    def names(self, use: Use) -> Sequence[str]:
        return use.text("path"), use.text("glob")


class Query(NamedTuple):
    pattern: str
    context: int = 0
    ignore_case: bool = False
    multiline: bool = False
    mode: str = "content"
    most: int = limits.SEARCH_RESULTS

    @staticmethod
    def of(args: Json) -> "Query":
        mode = args.get("output_mode", "content")
        return Query(
            args["pattern"],
            min(args.get("context", 0), _MOST_CONTEXT) if mode == "content" else 0,
            args.get("ignore_case", False),
            args.get("multiline", False),
            mode,
            min(args.get("limit") or limits.SEARCH_RESULTS, limits.MOST_SEARCH_RESULTS),
        )


class Found:
    """Gathers a search's lines, which are `12:a match` or `13-a neighbour`."""

    def __init__(self, query: Query) -> None:
        self._query = query
        self._counts: Counter[str] = Counter()
        self._matches = 0
        self._lines: list[tuple[str, int, str]] = []

    @property
    def full(self) -> bool:
        return (self._matches if self._query.mode == "content" else len(self._counts)) > self._query.most

    def add(self, file: str, line: str) -> None:
        if start := re.match(r"(\d+)([:-])", line):
            if start[2] == ":":
                self._matches += 1
                self._counts[file] += 1
            if self._query.mode == "content" and not self.full:
                self._lines.append((file, int(start[1]), f"{file}{start[2]}{clip(line, 310)}"))

    def report(self) -> tuple[str, str]:
        """The output and the verdict."""
        mode, most = self._query.mode, self._query.most
        files = sorted(list(self._counts)[:most])
        lines = {"files": files, "count": [f"{file}:{self._counts[file]}" for file in files]}.get(mode, self._content())
        matches = min(self._matches, most) if mode == "content" else self._matches
        verdict = count(len(files), "file") if mode == "files" else count(matches, "match", "matches")
        if not lines:
            lines = [f"No matches. {_SKIPPED}"]
            verdict = "no match"
        if self.full:
            lines.append(f"[Stopped at {most} {'matches' if mode == 'content' else 'files'}; narrow the search.]")
            verdict += " or more"
        return "\n".join(lines), verdict

    def _content(self) -> list[str]:
        lines: list[str] = []
        expected = None
        for file, number, line in sorted(self._lines):
            lines += ["--", line] if self._query.context and expected not in (None, (file, number)) else [line]
            expected = file, number + 1
        return lines
