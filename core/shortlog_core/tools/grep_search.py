"""`grep_search`."""

from collections.abc import Sequence

from shortlog_core import limits
from shortlog_core.bash.output import head_and_tail
from shortlog_core.text import count
from shortlog_core.tools import wording
from shortlog_core.tools.glob import SKIPPED
from shortlog_core.tools.spec import Quote, SearchSpec, Use, parameters
from shortlog_core.tools.wording import Verb
from shortlog_core.values import Json


class GrepSearch(SearchSpec):
    name = "grep_search"
    title = "Grep"
    description = "Search file contents with a regular expression. Skips what .gitignore names."
    parameters = parameters(
        1,
        pattern="string: Start it with (?i) to ignore case",
        path="string: File or folder",
        glob="string: Only files like *.py",
        limit="integer: Most lines to return",
    )
    aliases = ("Grep", "search_file_content")
    argument_aliases = {
        **SearchSpec.argument_aliases,
        **dict.fromkeys(("include", "include_pattern"), "glob"),
        **dict.fromkeys(("head_limit", "total_max_matches"), "limit"),
    }
    verb = wording.SEARCH

    def action(self, use: Use, root: str) -> tuple[Verb, str]:
        return self.verb, wording.quoted(use.text("pattern"))

    def subject(self, use: Use, root: str) -> str:
        return wording.quoted(use.text("pattern"), 80) + wording.place(use.text("path"), root)

    def evidence(self, use: Use, quote: Quote, worked: bool) -> str:
        return f"Searched for {quote(use.text('pattern'), 150)}"

    def names(self, use: Use) -> Sequence[str]:
        return use.text("path"), use.text("glob")


def most_matches(args: Json) -> int:
    wanted: int = args.get("limit") or limits.SEARCH_RESULTS
    return min(wanted, limits.MOST_SEARCH_RESULTS)


def report(found: Sequence[tuple[str, str]], most: int, withheld: bool) -> tuple[str, str]:
    """The output and the verdict, from each match's file and line."""
    lines = [f"{file}:{line}" for file, line in sorted(found[:most], key=lambda hit: hit[0])]
    verdict = count(len(lines), "match", "matches") if lines else "no match"
    lines = lines or [f"No matches. {SKIPPED}"]
    if len(found) > most:
        lines.append(f"[Stopped at {most} matches; narrow the search.]")
        verdict += " or more"
    if withheld:
        lines.append("[Files that need the user's approval to read are left out.]")
    return head_and_tail("\n".join(lines)), verdict
