"""Blame across a folder's sessions."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from shortlog import disk
from shortlog.session import saved
from shortlog_core import limits
from shortlog_core.changes.blame import Origin, blame
from shortlog_core.changes.log import ChangeLog, Load
from shortlog_core.errors import UserError
from shortlog_core.screen.blame import blame_rows
from shortlog_core.screen.log import When
from shortlog_core.screen.rows import Row
from shortlog_core.session.log_lines import LogLines
from shortlog_core.text import short_path
from shortlog_core.tools.file_edits import is_binary


def blamed(given: str, agent: str | None, root: str, data: Path, when: When) -> list[Row]:
    """`given` is PATH or PATH:LINE."""
    split = None if os.path.exists(os.path.join(root, given)) else re.fullmatch(r"(?s)(.+):(\d{1,9})", given)
    path = Path(disk.real_path(os.path.join(root, os.path.expanduser(split[1] if split else given))))
    name = short_path(str(path), root)
    if not given or not path.is_file():
        raise UserError(f"{name} is no file. Give PATH or PATH:LINE." if given else "Give PATH or PATH:LINE.")
    if path.stat().st_size > limits.EDIT_BYTES or is_binary(now := path.read_bytes()):
        raise UserError(f"{name} is binary or over {limits.size(limits.EDIT_BYTES)}, so it has no lines to blame.")
    found: dict[object, Origin] = {}
    loads: list[Load] = []
    for file in reversed(saved.of_folder(agent, root, data)):
        source = saved.SavedSession(file, root, data)
        for origin in _origins(source, root):
            found.setdefault((origin.entry.time, origin.entry.first_call, origin.entry.changes), origin)  # forks repeat
        loads += [source.load] if agent or not loads else []

    def load(version: str) -> bytes:
        for each in loads[:-1]:
            try:
                return each(version)
            except FileNotFoundError:
                continue
        return loads[-1](version)

    owned = blame(name, now, sorted(found.values(), key=lambda origin: origin.entry.time), load)
    return list(blame_rows(name, owned, int(split[2]) if split else None, when))


def _origins(source: saved.SavedSession, root: str) -> Iterator[Origin]:
    ledger, book = ChangeLog(), LogLines(root)
    for event in source.events():
        ledger.apply(event)
        book.apply(event)
    for label in source.kept_labels():
        book.apply(label)
    titles = {line.number: line.label or line.header for chapter in book.chapters() for line in chapter.lines}
    return (Origin(source.id, titles.get(entry.batch, ""), entry) for entry in ledger.entries if entry.changes)
