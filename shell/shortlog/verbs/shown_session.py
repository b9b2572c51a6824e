"""A saved session that is read for the sake of its lines."""

from collections.abc import Iterator

from shortlog.session.saved import SavedSession
from shortlog_core import events as ev
from shortlog_core.screen.peer_diffs import with_diff


class ShownSession(SavedSession):
    """Another agent's edits come with diffs, as ours do, so that their headers can name the functions they touched."""

    def events(self, *, ended: bool = True) -> Iterator[ev.Stored]:
        events = super().events(ended=ended)
        if self.ours:
            return events
        return (with_diff(event, self.load) for event in events)
