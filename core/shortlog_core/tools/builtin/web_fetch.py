"""`web_fetch`, and the choice of how much of a page one call returns."""

import re

from shortlog_core import limits
from shortlog_core.errors import ToolError
from shortlog_core.tools import wording
from shortlog_core.tools.spec import Access, Quote, Spec, Use, parameters
from shortlog_core.tools.wording import Verb

_SCHEME_OR_QUERY = r"^https?://|[?#].*"
_TEXT_FORMAT = r"application/(?:\S*\+)?(?:json|xml|javascript|(?:x-)?yaml|toml)\b"  # also as in application/atom+xml
_LONGEST_URL_IN_A_LINE = 200


class WebFetch(Spec):
    name = "web_fetch"
    title = "Fetch"
    description = "Get a web page as Markdown."
    parameters = parameters(url="string", optional={"offset": "integer: Characters to skip"})
    aliases = ("WebFetch",)
    kind = "fetch"
    rule = "WebFetch"
    verb = wording.FETCH
    parallel = True
    cuts_own_output = True

    def access(self, use: Use) -> Access:
        # To the permission check, an empty `url` means that the call uses no network. So a missing URL becomes "?".
        url = use.text("url").strip() or "?"
        # The model cannot pass `address`. The fetching code adds it when the host resolves to a private IP address.
        return Access(url=url, address=use.text("address"))

    def only_looks(self, use: Use) -> bool:
        """Whether the call only reads. This is used for labels, and never grants a permission."""
        return True

    def action(self, use: Use, root: str) -> tuple[Verb, str]:
        host_and_path = re.sub(_SCHEME_OR_QUERY, "", use.text("url"))
        return self.verb, wording.shown(host_and_path)

    def subject(self, use: Use, root: str) -> str:
        return wording.shown(use.text("url"))

    def in_full(self, use: Use) -> str:
        """The URL to show below a permission question, if it is too long for the question's own line."""
        url = use.text("url")
        return url if len(url) > _LONGEST_URL_IN_A_LINE else ""

    def evidence(self, use: Use, quote: Quote) -> str:
        """A short account of the call, for the model that writes the label."""
        return f"Fetched {quote(use.text('url'), 150)}"


def is_text(content_type: str) -> bool:
    """Whether a page with this Content-Type can be read. A page without one is assumed to be text."""
    if not content_type or content_type.startswith("text/"):
        return True
    return bool(re.match(_TEXT_FORMAT, content_type))


def piece(text: str, offset: int) -> str:
    """Up to PAGE_CHARS characters of the page from `offset` on, with a note on how to get any that remain."""
    if offset and offset >= len(text):
        raise ToolError(f"The page ends after {len(text)} characters.")
    if not text:
        return "(empty page)"
    end = offset + limits.PAGE_CHARS
    if end >= len(text):
        return text[offset:]
    return f"{text[offset:end]}\n[Characters {offset}-{end} of {len(text)}; go on with offset={end}.]"
