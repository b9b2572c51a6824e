"""The tool names under which the user's /undo and /revert are logged. They are not offered to the model."""

from shortlog_core.tools import wording
from shortlog_core.tools.spec import Spec, Use


class Undo(Spec):
    name = "undo"
    title = "Undo"
    verb = wording.UNDO

    def subject(self, use: Use, root: str) -> str:
        """`back_to` is the number of the earliest batch that was undone."""
        return f"files as before #{use.text('back_to')}"


class Revert(Spec):
    name = "revert_batches"
    title = "Revert"
    verb = wording.REVERT

    def subject(self, use: Use, root: str) -> str:
        return use.text("batches")
