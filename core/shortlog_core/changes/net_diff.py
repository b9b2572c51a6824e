"""The net change of some batches, for /diff and --diff."""

import re
from collections.abc import Container, Iterator
from itertools import pairwise

from shortlog_core.changes import undo
from shortlog_core.changes.git_patch import patch_of
from shortlog_core.changes.log import HUNKS, ChangeLog, Load, by_path, is_whole
from shortlog_core.changes.undo_text import names
from shortlog_core.events import FileChange
from shortlog_core.permissions.questions import Preview
from shortlog_core.session.headers import line_counts
from shortlog_core.tools.file_edits import diff


class NetDiff:
    def __init__(self, ledger: ChangeLog, load: Load, batches: Container[int] | None = None) -> None:
        self._load = load
        self._changes: list[FileChange] = []
        self._remarks: dict[str, set[str]] = {}
        for batch, path in ledger.unrecorded:
            if batches is None or batch in batches:
                self._remark("Left out, as ignored or too large", path)
        for path, changes in sorted(
            by_path([e for e in ledger.entries if batches is None or e.batch in batches]).items()
        ):
            if not is_whole(changes):
                self._changes += changes
            elif changes[0].before != changes[-1].after:
                self._changes.append(FileChange(path, changes[0].before, changes[-1].after))
                if any(earlier.after != later.before for earlier, later in pairwise(changes)):
                    self._remark("Also changed by something else in between, which is included", path)
        deleted = {undo.content(c.before): c for c in self._changes if not c.after and c.before[:4] != "link"}
        created = (c for c in self._changes if not c.before and c.after[:4] != "link")
        self._sources = {c.path: source for c in created if (source := deleted.pop(undo.content(c.after), None))}

    @property
    def remarks(self) -> list[str]:
        """Read them after the patch or the previews."""
        return [f"{why}: {names(paths)}" for why, paths in self._remarks.items()]

    def _remark(self, why: str, path: str) -> None:
        self._remarks.setdefault(why, set()).add(path)

    def _loadable(self) -> Iterator[tuple[FileChange, str]]:
        """Each change, with the path that it was renamed from."""
        moved = set(self._sources.values())
        for change in (each for each in self._changes if each not in moved):
            try:
                for version in (change.after,) if change.after.startswith(HUNKS) else (change.before, change.after):
                    self._load(version)
            except OSError:
                self._remark("Left out, as the contents are not kept", change.path)
                continue
            source = self._sources.get(change.path) if not change.before else None
            yield (change._replace(before=source.before), source.path) if source else (change, "")

    def patch(self, prefix: str) -> Iterator[bytes]:
        for change, source in self._loadable():
            if change.after.startswith(HUNKS) and not re.match(rb"@@ -\d", self._load(change.after)):
                self._remark("Left out, as the session's file does not hold the whole change", change.path)
            elif change.path.startswith("/") or source.startswith("/"):
                self._remark("Left out, as outside the project", change.path)
            else:
                yield patch_of(change, self._load, prefix, source)

    def previews(self) -> Iterator[Preview]:
        for change, source in self._loadable():
            if change.after.startswith(HUNKS):
                text, kind = self._load(change.after).decode(errors="replace").rstrip("\n"), ""
            else:
                text, added, removed = diff(self._load(change.before), self._load(change.after))
                change, kind = change._replace(added=added, removed=removed), undo.kind(change)
            title = f"{source and f'{source} → '}{change.path}{kind} {line_counts([change])}"
            yield Preview(text, diff=True, title=title, path=change.path)
