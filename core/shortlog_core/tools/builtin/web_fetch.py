"""`web_fetch`."""

import re

from shortlog_core import limits
from shortlog_core.errors import ToolError
from shortlog_core.tools import wording
from shortlog_core.tools.spec import Access, Quote, Spec, Use, parameters
from shortlog_core.tools.wording import Verb


class WebFetch(Spec):
    name = "web_fetch"
    title = "Fetch"
    description = "Get a web page as Markdown."
    parameters = parameters(url="string", optional={"offset": "integer: Characters to skip"})
    aliases = ("WebFetch",)
    kind = "fetch"
    rule = "WebFetch"
    verb = wording.FETCH
    parallel = cuts_own_output = True

    def access(self, use: Use) -> Access:
        return Access(url=use.text("url").strip() or "?", address=use.text("address"))

    def only_looks(self, use: Use) -> bool:
        return True

    def action(self, use: Use, root: str) -> tuple[Verb, str]:
        return self.verb, wording.shown(re.sub(r"^https?://|[?#].*", "", use.text("url")))

    def subject(self, use: Use, root: str) -> str:
        return wording.shown(use.text("url"))

    def in_full(self, use: Use) -> str:
        return use.text("url") if len(use.text("url")) > 200 else ""

    def evidence(self, use: Use, quote: Quote, worked: bool) -> str:
        return f"Fetched {quote(use.text('url'), 150)}"


def is_text(content_type: str) -> bool:
    return bool(re.match(r"text/|$|application/(?:\S*\+)?(?:json|xml|javascript|(?:x-)?yaml|toml)\b", content_type))


def piece(text: str, offset: int) -> str:
    if offset and offset >= len(text):
        raise ToolError(f"The page ends after {len(text)} characters.")
    end = offset + limits.PAGE_CHARS
    more = f"\n[Characters {offset}-{end} of {len(text)}; go on with offset={end}.]" if end < len(text) else ""
    return text[offset:end] + more or "(empty page)"
