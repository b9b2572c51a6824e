"""`--log`: a saved session's batches, with no model and no lock."""

import json
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from shortlog.screen.printing import lines_of, page, warn, when
from shortlog.session.saved import SavedSession
from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.changes.log import ChangeLog
from shortlog_core.checks.receipt import receipt_of
from shortlog_core.screen.log import line_row, log_rows, receipt_row, request_row
from shortlog_core.screen.rows import Row
from shortlog_core.session.log_lines import LogLines
from shortlog_core.text import count

if TYPE_CHECKING:
    from shortlog.agent import Relabelling
    from shortlog_core.session.masking import Masking

_POLL_SECONDS = 0.25


class Log:
    def __init__(
        self,
        source: SavedSession,
        root: str,
        *,
        detailed: bool,
        relabelling: "Relabelling | None",
        masking: "Masking | None",
    ) -> None:
        self._source = source
        self._book = LogLines(root, detailed=detailed)
        self._relabelling = relabelling
        self._masking = masking
        self._kept = {label.call_ids[0]: label for label in source.kept_labels()}
        self._ledger = None if source.has_receipts else ChangeLog()
        self._warned = ""

    def _read(self, ended: bool) -> None:
        relabelling = self._relabelling
        first_call = ""
        for event in self._with_receipts(self._source.events(ended)):
            self._enter(event)
            if relabelling:
                relabelling.apply(event)
            if self._kept and isinstance(event, ev.AssistantMessage) and event.calls:
                first_call = event.calls[0].id
            elif first_call in self._kept and isinstance(event, ev.BatchEnded):
                self._enter(self._kept[first_call])
        if relabelling:
            relabelling.label(self._labelled, _progress)
            _progress(0, 0)
        if self._source.damage != self._warned:
            warn(self._source.damage)
            self._warned = self._source.damage

    def _enter(self, event: ev.Stored) -> None:
        """The one way into the logbook."""
        self._book.apply(self._masking.masked(event) if self._masking else event)

    def _with_receipts(self, events: Iterable[ev.Stored]) -> Iterator[ev.Stored]:
        for event in events:
            yield event
            if ledger := self._ledger:
                ledger.apply(event)
                if isinstance(event, ev.TurnEnded):
                    yield from filter(None, [receipt_of(ledger, self._source.load, event.time)])
                    ledger.entries.clear()

    def _labelled(self, label: ev.Label) -> None:
        self._enter(label)
        if label.outcome not in ("failed", "cancelled"):
            self._source.keep(label)

    def print(self, form: str) -> None:
        self._read(ended=True)
        chapters = self._book.chapters()
        if form == "text":
            page(lines_of(log_rows(chapters, when)))
        else:
            from shortlog_core.formats import log as formats

            if form == "json":
                print(json.dumps(formats.as_json(chapters)))
            else:
                _print_markdown(formats.as_markdown(chapters))
        if relabelling := self._relabelling:
            requests = sum(account.requests for account in relabelling.stats.accounts.values())
            error = f" Last error {relabelling.stats.last_error}" if relabelling.stats.last_error else ""
            warn(f"{relabelling.stats.label_summary()}, in {count(requests, 'request')}.{error}")

    def follow(self) -> None:
        """Until it is interrupted."""
        printed, stamp, changed_at = 0, None, 0.0
        while True:
            state = self._source.path.stat()
            if stamp != (stamp := (state.st_size, state.st_mtime_ns)):
                self._read(ended=False)
                changed_at = time.monotonic()
            rows = list(
                self._settled_rows(patient=time.monotonic() - changed_at < limits.LABEL_WAIT_SECONDS, start=printed)
            )
            printed += len(rows)
            sys.stdout.writelines(f"{line}\n" for line in lines_of(rows))
            sys.stdout.flush()
            time.sleep(_POLL_SECONDS)

    def _settled_rows(self, patient: bool, start: int) -> Iterator[Row]:
        """From row `start` on, and while `patient`, only up to a batch that awaits its label."""
        for chapter in self._book.chapters():
            yield from [request_row(chapter, when)] if start <= 0 else []
            for line in chapter.lines[max(0, start - 1) :]:
                if line.awaits_label and patient:
                    return
                yield line_row(line, f"#{line.number}")
            start -= 1 + len(chapter.lines)
            if chapter.receipt:
                yield from [receipt_row(chapter.receipt)._replace(gap=False)] if start <= 0 else []
                start -= 1


def _print_markdown(lines: Iterable[str]) -> None:
    """What the locale lacks becomes a character reference: a stand-in such as `+` would start a list."""
    text = "\n".join(lines).rstrip("\n") + "\n"
    sys.stdout.buffer.write(text.encode(sys.stdout.encoding, "xmlcharrefreplace"))


def _progress(done: int, total: int) -> None:
    if sys.stderr.isatty():
        print(f"\r\x1b[K{f'Labelling: {done} of {total}' if total else ''}", end="", file=sys.stderr, flush=True)
    elif total and not done:
        warn(f"Labelling {count(total, 'batch', 'batches')}.")
