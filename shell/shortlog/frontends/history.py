"""`--diff`, `--blame` and `--grep`: questions about saved sessions, with no model and no lock."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from shortlog import disk
from shortlog.screen.printing import in_colour, lines_of, page, warn, when
from shortlog.session import saved
from shortlog_core.errors import UserError
from shortlog_core.screen.log import log_rows
from shortlog_core.screen.rows import Row
from shortlog_core.session.log_lines import LogLines
from shortlog_core.session.searching import around, pieces_of, places_of

_ONLY_EDITS = "Another agent's file holds only its edits, not what its commands or subagents changed."


def print_diff(source: saved.SavedSession, root: str) -> None:
    from shortlog_core.changes.log import ChangeLog
    from shortlog_core.changes.net_diff import NetDiff

    ledger = ChangeLog()
    for event in source.events():
        ledger.apply(event)
    net = NetDiff(ledger, source.load)
    if sys.stdout.isatty():
        from shortlog.screen.render import Painter

        page(Painter(in_colour()).paint(net.previews(), shutil.get_terminal_size().columns))
    else:
        below_top = os.path.relpath(root, next(disk.up_to_repository(root)))
        sys.stdout.buffer.writelines(net.patch("" if below_top == "." else f"{below_top}/"))
    nothing = "" if any(entry.changes for entry in ledger.entries) else "That session changed no file."
    for remark in filter(None, (source.damage, *net.remarks, nothing, "" if source.ours else _ONLY_EDITS)):
        warn(remark)


def print_blame(given: str, agent: str | None, root: str, data: Path) -> None:
    from shortlog.verbs.blame import blamed

    page(lines_of(blamed(given, agent, root, data, when)))
    if agent:
        warn(_ONLY_EDITS)


def print_matches(text: str, agent: str | None, root: str, data: Path) -> bool:
    """Whether there were any."""
    if not text.strip():
        raise UserError("--grep needs some text to look for.")
    rows: list[Row] = []
    labelled = {path.stem.rpartition("-")[0] for path in data.glob("labels/*")}
    paths = saved.of_folder(agent, root, data)
    hits = None if agent else _holding(text, paths[0].parent)
    for path in (each for each in paths if hits is None or each.stem in hits or each.stem in labelled):
        try:
            rows += _matches(text, path, agent, root, data)
        except UserError as error:
            warn(str(error))
    page(lines_of(rows))
    if not rows:
        warn(f"No session of this folder mentions {text}.")
    return bool(rows)


def _holding(text: str, folder: Path) -> set[str] | None:
    """The sessions that may mention it, if ripgrep is there to say."""
    if not (ripgrep := shutil.which("rg")):
        return None
    patterns = (b"--regexp=" + piece for piece in pieces_of(text))
    listed = subprocess.run([ripgrep, "--no-config", "-ailFuu", *patterns, "."], cwd=folder, capture_output=True)
    return {Path(name).stem for name in os.fsdecode(listed.stdout).split("\n")} if listed.returncode < 2 else None


def _matches(text: str, path: Path, agent: str | None, root: str, data: Path) -> Iterator[Row]:
    ours = not agent
    places = places_of(text, whole := path.read_bytes() if ours else b"")
    source, book = saved.SavedSession(path, root, data), LogLines(root, text)
    labels = source.kept_labels()
    for event in source.of_lines(around(whole, places)) if ours and not labels else source.events():
        book.apply(event)
    for label in labels:
        book.apply(label)
    if chapters := book.chapters():
        yield Row((), ((f"session {source.id}", "yellow"),), gap=True)
        yield from (row._replace(gap=False) for row in log_rows(chapters, when))
