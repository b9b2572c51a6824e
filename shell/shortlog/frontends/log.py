"""`--log`: printing a saved session's batches. The session is not locked, so it may still be running."""

import json
import sys
import time
from typing import TYPE_CHECKING

from shortlog.screen.printing import lines_of, page, print_markdown, warn, when
from shortlog.session.saved import SavedSession
from shortlog.verbs.log import ListedEvents
from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.screen.log import log_rows
from shortlog_core.session.log_lines import LogLines
from shortlog_core.text import count

if TYPE_CHECKING:
    from shortlog.agent import Relabelling
    from shortlog_core.session.masking import Masking

_POLL_SECONDS = 0.25
_ERASE_LINE = "\r\x1b[K"


class Log:
    def __init__(
        self,
        session: SavedSession,
        root: str,
        *,
        detailed: bool,
        relabelling: "Relabelling | None",
        masking: "Masking | None",
    ) -> None:
        self._session = session
        self._events = ListedEvents(session, root)
        self._lines = LogLines(root, detailed=detailed)
        self._relabelling = relabelling  # for --label: asks a model for the missing labels
        self._masking = masking  # hides secrets, for a log that is to be shared
        self._last_damage_warning = ""

    def _read(self, *, ended: bool) -> None:
        """Adds the session's new events to the log. `ended` is False if the file may still grow."""
        for event in self._events.new(ended=ended):
            self._add_to_log(event)
            if self._relabelling:
                self._relabelling.apply(event)
        if self._relabelling:
            self._relabelling.label(self._on_new_label, _show_progress)
            _clear_progress()
        # `damage` is a warning about unreadable parts of the session's file, or "". Each warning is printed only once.
        if self._session.damage != self._last_damage_warning:
            self._last_damage_warning = self._session.damage
            warn(self._last_damage_warning)

    def _add_to_log(self, event: ev.Stored) -> None:
        """Adds an event, masked if masking is on. Every event must pass through here, so that none escapes masking."""
        self._lines.apply(self._masking.masked(event) if self._masking else event)

    def _on_new_label(self, label: ev.Label) -> None:
        self._add_to_log(label)
        if label.outcome not in ("failed", "cancelled"):
            self._session.keep(label)  # saved, so that the next run need not ask for it again

    def print(self, form: str) -> None:
        self._read(ended=True)
        requests = self._lines.requests()
        if form == "text":
            page(lines_of(log_rows(requests, when)))
        else:
            from shortlog_core.formats import log as formats

            if form == "json":
                print(json.dumps(formats.as_json(requests)))
            else:
                print_markdown(formats.as_markdown(requests))
        if self._relabelling:
            warn(_labelling_summary(self._relabelling))

    def follow(self) -> None:
        """Prints the rows as they come, like `tail -f`, until the program is interrupted."""
        from shortlog_core.screen.following import Following

        following = Following(when)
        last_stamp = None
        changed_at = 0.0
        while True:
            status = self._session.path.stat()
            stamp = (status.st_size, status.st_mtime_ns)
            has_changed = stamp != last_stamp
            if has_changed:
                last_stamp = stamp
                self._read(ended=False)
                changed_at = time.monotonic()
            if has_changed or following.is_waiting:
                # A missing label is waited for only while the file has changed recently.
                label_may_come = time.monotonic() - changed_at < limits.LABEL_WAIT_SECONDS
                rows = following.new_rows(self._lines.requests(), waits_for_labels=label_may_come)
                sys.stdout.writelines(f"{line}\n" for line in lines_of(rows))
                sys.stdout.flush()
            time.sleep(_POLL_SECONDS)


def _labelling_summary(relabelling: "Relabelling") -> str:
    stats = relabelling.stats
    requests = sum(account.requests for account in stats.accounts.values())
    summary = f"{stats.label_summary()}, in {count(requests, 'request')}."
    if stats.last_error:
        summary += f" Last error {stats.last_error}"
    return summary


def _show_progress(done: int, total: int) -> None:
    if sys.stderr.isatty():
        print(f"{_ERASE_LINE}Labelling: {done} of {total}", end="", file=sys.stderr, flush=True)
    elif done == 0:  # a line cannot be updated in a pipe or a file, so report only the start
        warn(f"Labelling {count(total, 'batch', 'batches')}.")


def _clear_progress() -> None:
    if sys.stderr.isatty():
        print(_ERASE_LINE, end="", file=sys.stderr, flush=True)
