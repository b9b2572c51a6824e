"""Working out the receipts of a saved session: for `--receipt` and /receipt, and for logs that stored none."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from shortlog import disk
from shortlog.session.saved import SavedSession
from shortlog_core import events as ev
from shortlog_core.changes.log import ChangeLog
from shortlog_core.checks.log import CheckLog, OwnChecks
from shortlog_core.errors import UserError

if TYPE_CHECKING:
    from shortlog_core.changes.net_diff import IsIgnored
    from shortlog_core.checks.receipt import Receipts
    from shortlog_core.session.masking import Masking


class SessionReceipts(NamedTuple):
    whole: ev.Receipt  # where the session stands now
    by_request: list[tuple[str, ev.Receipt]]  # for each request that changed, checked or claimed something


def own_checks_in_settings(root: str) -> OwnChecks:
    """The setting `receipt.checks`. Broken settings cause only a warning, since the log must be readable without."""
    if not settings_mention_receipt(root):
        return {}
    from shortlog.screen.printing import warn
    from shortlog.settings.config import Config, Options

    try:
        return Config(root, Options()).settings.own_checks
    except (UserError, OSError) as error:
        warn(f"{error} The receipt does without the settings.")
        return {}


def settings_mention_receipt(root: str) -> bool:
    """This is asked first, since loading the settings takes longer than most logs do."""
    files = (disk.config_folder() / "settings.json", Path(root, ".shortlog/settings.json"))
    return any(map(_mentions_receipt, files))


def _mentions_receipt(file: Path) -> bool:
    try:
        return b"receipt" in file.read_bytes()
    except OSError:
        return False


class ReceiptFold:
    """Takes a saved session's events, and gives a receipt wherever a running session would have logged one."""

    def __init__(
        self,
        session: SavedSession,
        root: str,
        own_checks: Callable[[], OwnChecks],
        is_ignored: "IsIgnored | None" = None,
    ) -> None:
        """`is_ignored` replaces the project's own ignore rules."""
        self._session = session
        self._given_is_ignored = is_ignored
        self._root = root
        self._read_own_checks = own_checks
        self._changes = ChangeLog()
        self.checks = CheckLog(self._changes)

    @cached_property
    def _receipts(self) -> "Receipts":
        from shortlog_core.checks.receipt import Receipts

        return Receipts(self._read_own_checks())

    @cached_property
    def _is_ignored(self) -> "IsIgnored":
        from shortlog.changes.ignored import Ignored

        return self._given_is_ignored or Ignored(self._root)

    def apply(self, event: ev.Stored) -> ev.Receipt | None:
        was_in_turn = self.checks.in_turn
        self._changes.apply(event)
        self.checks.apply(event)
        ends_turn = was_in_turn and not self.checks.in_turn
        ends_check_at_rest = not was_in_turn and isinstance(event, ev.JobEnded) and bool(event.checks)
        if (ends_turn or ends_check_at_rest) and self.checks.may_need_receipt(any_command=True):
            return self.of_turn()
        return None

    def of_turn(self) -> ev.Receipt | None:
        return self._receipts.of_turn(self.checks.so_far(), self._session.load, self._is_ignored)

    def of_session(self, turns: list[ev.Receipt]) -> ev.Receipt:
        from shortlog_core.changes.net_diff import NetDiff

        steps = self._changes.steps()
        net = NetDiff(steps, self._session.load, self._is_ignored)
        return self._receipts.of_session(self.checks.so_far(), turns, steps, net)


def session_receipts(
    session: SavedSession,
    root: str,
    own_checks: Callable[[], OwnChecks],
    is_ignored: "IsIgnored | None" = None,
    masking: "Masking | None" = None,
) -> SessionReceipts:
    fold = ReceiptFold(session, root, own_checks, is_ignored)
    by_turn: dict[int, tuple[str, ev.Receipt]] = {}
    for event in session.events():
        if masking:
            masking.masked(event)  # from which it learns the session's secrets
        if receipt := fold.apply(event):
            by_turn[fold.checks.turn.number] = (fold.checks.turn.request, receipt)
    if fold.checks.in_turn and (receipt := fold.of_turn()):  # the session is still running, or was killed
        by_turn[fold.checks.turn.number] = (fold.checks.turn.request, receipt)
    by_request = list(by_turn.values())
    whole = fold.of_session([receipt for _, receipt in by_request])
    if masking:
        whole = masking.masked_receipt(whole)
        by_request = [(masking.masked_line(request), masking.masked_receipt(one)) for request, one in by_request]
    return SessionReceipts(whole, by_request)
