"""`glob`, which finds files by name."""

from shortlog_core.text import one_line
from shortlog_core.tools import wording
from shortlog_core.tools.spec import Quote, SearchSpec, Use, parameters
from shortlog_core.tools.wording import Verb

# Added to the output when nothing is found.
SKIPPED = "Links and ignored files are skipped; to look in one, give it as path."


class Glob(SearchSpec):
    name = "glob"
    title = "Glob"
    description = "Find files by name."
    parameters = parameters(pattern="string: Like src/**/*.ts", optional={"path": "string: Folder"})
    aliases = ("find", "FindFiles")
    verb = wording.FIND
    header_is_label = True

    def action(self, use: Use, root: str) -> tuple[Verb, str]:
        return self.verb, one_line(wording.short_place(use.text("pattern"), root), 60)

    def subject(self, use: Use, root: str) -> str:
        return wording.shown(use.text("pattern")) + wording.in_path(use.text("path"), root)

    def evidence(self, use: Use, quote: Quote) -> str:
        """A short account of the call, for the model that writes the label."""
        return f"Listed files: {quote(use.text('pattern'), 150)}"
