"""A turn's receipt, from the stored versions and the project's ignore rules."""

from shortlog.changes.ignored import Ignored
from shortlog_core import events as ev
from shortlog_core.changes.net_diff import Load
from shortlog_core.checks.log import FinishedTurn
from shortlog_core.checks.receipt import receipt_of


def compute_receipt(turn: FinishedTurn, root: str, load: Load) -> ev.Receipt | None:
    """The turn's receipt, or None if it neither changed nor checked anything. This blocks, as it may diff files."""
    return receipt_of(turn, load, Ignored(root))
