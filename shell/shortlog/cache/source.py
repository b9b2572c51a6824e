"""A saved session from which something is being derived. It notes all that the result depends on."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from shortlog.cache.stamps import Dependencies, SharedFacts, file_stamp
from shortlog.session import peers
from shortlog.session.saved import Needs, SavedSession
from shortlog_core import events as ev
from shortlog_core.screen.peer_diffs import with_diff
from shortlog_core.session.choosing import FoundSession

if TYPE_CHECKING:
    from shortlog_core.checks.log import OwnChecks
    from shortlog_core.formats.peers.related import NewLines


class SourceSession(SavedSession):
    def __init__(self, found: FoundSession, needs: Needs, facts: SharedFacts, *, with_diffs: bool) -> None:
        """`with_diffs` gives another agent's edits their diffs, as a ShownSession does."""
        files = {found.path: file_stamp(found.path)}
        self.dependencies = Dependencies(facts.setting_of(found), files, missing=[], ignored={}, own_checks=[])
        self.root = found.folder
        self.listeners: list[Callable[[ev.Stored], None]] = []  # each hears every event that is read
        self._facts = facts
        self._with_diffs = with_diffs
        super().__init__(Path(found.path), found.folder, facts.data, needs)
        files[str(self.annex)] = file_stamp(self.annex)

    def events(self, *, ended: bool = True) -> Iterator[ev.Stored]:
        for event in super().events(ended=ended):
            for listener in self.listeners:
                listener(event)
            yield with_diff(event, self.load) if self._with_diffs and not self.ours else event

    def is_ignored(self, path: str) -> bool:
        answer = self._facts.is_ignored(self.root, path)
        self.dependencies.ignored[path] = answer
        return answer

    def own_checks(self) -> "OwnChecks":
        checks = self._facts.own_checks(self.root)
        self.dependencies.own_checks[:] = [checks]
        return checks

    def _related_lines(self, file_id: str) -> "NewLines | None":
        path = peers.related_file(self.path, file_id)
        if path:
            self.dependencies.files.setdefault(str(path), file_stamp(path))
        elif file_id not in self.dependencies.missing:
            self.dependencies.missing.append(file_id)
        return super()._related_lines(file_id)
