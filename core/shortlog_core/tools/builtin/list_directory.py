"""`list_directory`, which lists one folder."""

from collections.abc import Sequence

from shortlog_core import limits
from shortlog_core.tools import wording
from shortlog_core.tools.spec import Quote, SearchSpec, Use, parameters


class ListDirectory(SearchSpec):
    name = "list_directory"
    title = "ListFiles"
    description = "List a folder."
    parameters = parameters(optional={"path": "string"})
    aliases = ("LS", "ListFiles", "list_dir")
    verb = wording.LIST
    header_is_label = True

    def subject(self, use: Use, root: str) -> str:
        return wording.folder_name(use.text("path"), root)

    def evidence(self, use: Use, quote: Quote) -> str:
        """A short account of the call, for the model that writes the label."""
        return f"Listed files: {quote(use.text('path'), 150) or 'the project'}"


def listing(names: Sequence[str], plural: str) -> str:
    """The names, one per line, up to the limit. If there are none, "No files." or the like, using `plural`."""
    if not names:
        return f"No {plural}."
    lines = list(names[: limits.SEARCH_RESULTS])
    left_out = len(names) - len(lines)
    if left_out:
        lines.append(f"[And {left_out:,} more.]")
    return "\n".join(lines)
