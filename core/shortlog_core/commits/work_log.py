"""The fold behind commits and the summary. Others will read those, so all of its text is masked."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from shortlog_core import events as ev
from shortlog_core.changes.log import ChangeLog
from shortlog_core.checks.log import CheckLog, OwnChecks
from shortlog_core.session.log_lines import LogLines
from shortlog_core.session.masking import Masking

if TYPE_CHECKING:
    from shortlog_core.checks.receipt import Receipts

_UNDO_TITLE = "Took back earlier changes"  # its header has batches' numbers, which a reader would take for issues
# As in "Added the test; checks refused". How a check went is told by code, and as of the commit.
_OUTCOME_CLAUSE = (
    r"(?:[,;] | and )(?:(?! and )[^,;])*\b(?:pass|fail|passed|failed|passing|failing|refused)(?:[,;] .*)?$"
)


class ClosingMessage(NamedTuple):
    text: str
    batches: range  # those since the closing message before it


class WorkLog:
    def __init__(self, root: str, secrets: Sequence[str], own_checks: OwnChecks) -> None:
        self.changes = ChangeLog()
        self.requests: dict[int, str] = {}  # by the turn's number
        self.answers: list[ClosingMessage] = []  # a turn has several if the user wrote during it
        self.models: dict[int, str] = {}  # the model that made each batch, where that is known
        self.commits: list[ev.Committed] = []
        self._reworded: dict[str, str] = {}  # each message in the words of `requests`
        self._masking = Masking(secrets)
        self._checks = CheckLog(self.changes)
        self._own_checks = own_checks
        self._lines = LogLines(root)

    def apply(self, event: ev.Stored) -> None:
        self.changes.apply(event)
        self._checks.apply(event)
        masked = self._masking.masked(event)
        self._lines.apply(masked)
        turn = self.changes.turn
        match masked:
            case ev.UserMessage():
                request = _request_in(masked)
                self.requests.setdefault(turn, request)
                self._reworded[masked.typed or masked.text] = request
            case ev.Woken():
                self.requests.setdefault(turn, self._reworded.get(masked.request, masked.request))
            case ev.AssistantMessage() if not masked.calls:
                first = self.answers[-1].batches.stop if self.answers else 1
                self.answers.append(ClosingMessage(masked.text, range(first, max(self.models, default=0) + 1)))
            case ev.AssistantMessage():
                self.models[masked.batch] = masked.model
            case ev.Committed():
                self.commits.append(masked)

    def titles(self) -> dict[int, str]:
        """Each batch's label or header, by its number."""
        lines = (line for request in self._lines.requests() for line in request.batches)
        return {
            line.number: _UNDO_TITLE if line.takes_back else without_outcome(line.label) or line.header
            for line in lines
        }

    def masked(self, text: str) -> str:
        return self._masking.masked_line(text)

    @cached_property
    def _receipts(self) -> "Receipts":
        from shortlog_core.checks.receipt import Receipts

        return Receipts(self._own_checks)

    def standing(self, steps: int | None = None) -> tuple[ev.Standing, ...]:
        """Where the checks stood while only that many of the session's steps had been made, or stand now."""
        if not self._checks.may_have_checked(any_command=bool(self._own_checks)):
            return ()
        standing = self._receipts.standing(self._checks.as_of(self.changes.step_count if steps is None else steps))
        return self._masking.masked_receipt(ev.Receipt(standing=standing)).standing


def without_outcome(label: str) -> str:
    return re.sub(_OUTCOME_CLAUSE, "", label)


def _request_in(message: ev.UserMessage) -> str:
    """The message, with `batch 7` for a `#7` that named one. In a commit, `Fix #7` would close an issue."""
    text = message.typed or message.text
    for note in message.attachments:
        if note.is_note:
            first = note.name.removeprefix("#").partition("-")[0]
            text = re.sub(rf"(?:batch(?:es)? )?#{first}\b", f"batch {first}", text)
    return text
