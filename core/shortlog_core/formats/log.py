"""`--log -o markdown` and `-o json`."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from shortlog_core.events import Json
from shortlog_core.screen.log import receipt_row
from shortlog_core.screen.rows import MARKS
from shortlog_core.session.log_lines import LoggedRequest
from shortlog_core.text import one_line


def as_json(chapters: Sequence[LoggedRequest]) -> list[Json]:
    return [
        {
            "number": line.number,
            "ok": line.status == "ok",
            "label": line.label or None,
            "header": line.header,
            "request": chapter.request,
            "time": datetime.fromtimestamp(line.time, UTC).isoformat(timespec="seconds") if line.time else None,
            "calls": line.calls,
        }
        for chapter in chapters
        for line in chapter.lines
    ]


def as_markdown(chapters: Sequence[LoggedRequest]) -> Iterator[str]:
    for chapter in chapters:
        yield from (f"### {_escaped(chapter.request)}", "")
        for line in chapter.lines:
            said = " · ".join(filter(None, (line.label or line.header, line.outcome, line.counts)))
            yield f"{line.number}. {MARKS[line.status][0]} {_escaped(said)}"
        yield from [""] if chapter.lines else []
        if chapter.receipt:
            yield from (f"> {_escaped(receipt_row(chapter.receipt).text.lstrip('─ '), 2000)}", "")


def _escaped(text: str, limit: int = 300) -> str:
    """In a pull request, `#3` would link to an issue and `@name` would call on someone."""
    text = re.sub(r"[\\`*\[\]<>&~|]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(text, limit))
    return re.sub(r"#\d+|(?<!\w)@[\w-]+", r"`\g<0>`", text)
