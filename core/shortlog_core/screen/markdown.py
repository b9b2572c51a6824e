"""Cuts streamed Markdown into lines that can be printed for good as soon as they are complete."""

import re

from shortlog_core.screen.blocks import Code, MarkdownLine, Prose, Table

_LONGEST_TABLE = 200  # rows; a longer one is printed in parts
_LIVE_CHARS = 3_000


class MarkdownLines:
    def __init__(self) -> None:
        self._partial = ""
        self._gap = True
        self._fence: re.Match[str] | None = None
        self._opened = ""
        self._table: list[str] = []

    def feed(self, text: str) -> list[MarkdownLine]:
        if "\n" not in text:
            self._partial += text
            return []
        *complete, self._partial = (self._partial + text).split("\n")
        return [line for source in complete for line in self._take(source.rstrip("\r"))]

    def finish(self) -> list[MarkdownLine]:
        return [*(self.feed("\n") if self._partial else ()), *self._end_table()]

    def unfinished(self) -> list[MarkdownLine]:
        partial = self._partial[-_LIVE_CHARS:]
        lines = _table(self._table[-40:])
        if not partial.strip(" `~") or (not self._fence and partial.lstrip().startswith(("|", "```"))):
            return lines
        return [*lines, self._code(partial) if self._fence else Prose(partial, self._gap)]

    def _take(self, source: str) -> list[MarkdownLine]:
        if self._fence:
            if source.strip().startswith(self._fence[2]) and not source.strip().strip(self._fence[2][0]):
                self._fence, self._gap = None, True
                return []
            code, self._gap = self._code(source), False
            if source.count('"""') % 2:
                self._opened = "" if self._opened else '"""'
            return [code]
        if source.lstrip().startswith("|"):
            self._table.append(source.strip())
            return self._end_table() if len(self._table) >= _LONGEST_TABLE else []
        lines = self._end_table()
        self._fence, self._opened = re.fullmatch(r"(\s*)(`{3,}|~{3,})\s*([^\s`]*)[^`]*", source), ""
        if self._fence or not source.strip():
            self._gap = True
            return lines
        prose, self._gap = Prose(source, self._gap), False
        return [*lines, prose]

    def _code(self, source: str) -> Code:
        indent, _, language = self._fence.groups() if self._fence else ("", "", "")
        return Code(source.removeprefix(indent), language, self._gap, self._opened)

    def _end_table(self) -> list[MarkdownLine]:
        lines, self._table = _table(self._table), []
        self._gap |= bool(lines)
        return lines


def _table(sources: list[str]) -> list[MarkdownLine]:
    if len(sources) < 2 or not re.fullmatch(r"[\s|:-]+", sources[1]):
        return [Prose(source, gap=not at) for at, source in enumerate(sources)]
    rows = (re.split(r"(?<!\\)\|", source[1:].removesuffix("|")) for source in (sources[0], *sources[2:]))
    return [Table(tuple(tuple(cell.strip().replace("\\|", "|") for cell in row) for row in rows), markdown=True)]
