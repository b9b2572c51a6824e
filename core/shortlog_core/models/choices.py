"""What the first run and /auth offer."""

import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from shortlog_core.errors import UserError


class Region(NamedTuple):
    title: str
    url: str

    @property
    def row(self) -> str:
        return f"{self.title:28}{urlsplit(self.url).netloc.rpartition('@')[2]}"


class Offer(NamedTuple):
    """A provider, with the models that come first among those that it still has."""

    prefix: str
    title: str
    main: tuple[str, ...]
    fast: tuple[str, ...]
    regions: tuple[Region, ...] = ()  # where a key works in only one

    @property
    def url_variable(self) -> str:
        return f"{self.prefix.upper()}_API_BASE"

    @property
    def key_variable(self) -> str:
        return f"{self.prefix.upper()}_API_KEY"

    def row(self, environment: Mapping[str, str]) -> str:
        known = f" · {self.key_variable} is set" if environment.get(self.key_variable) else ""
        return f"{self.prefix + '/…':14}{self.title}{known}"


_DASHSCOPE_REGIONS = (
    Region("International (Singapore)", "https://dashscope-intl.aliyuncs.com/compatible-mode/v1"),
    Region("China (Beijing)", "https://dashscope.aliyuncs.com/compatible-mode/v1"),
    Region("US (Virginia)", "https://dashscope-us.aliyuncs.com/compatible-mode/v1"),
)
OFFERS = (
    Offer("anthropic", "Claude", ("claude-sonnet-5-5", "claude-opus-5-5"), ("claude-haiku-5-5",)),
    Offer("openai", "GPT", ("gpt-6.2-sol", "gpt-5.6-sol"), ("gpt-6-luna", "gpt-5.6-luna")),
    Offer("openrouter", "many makers' models", ("qwen/qwen3-coder",), ("qwen/qwen3-coder-flash", "qwen/qwen3.8-flash")),
    Offer("gemini", "Gemini", ("gemini-3.8-flash",), ("gemini-3.5-flash-lite",)),
    Offer("dashscope", "Qwen", ("qwen3.7-plus", "qwen3.8-max"), ("qwen3.8-flash", "qwen3.7-flash"), _DASHSCOPE_REGIONS),
    Offer("deepseek", "DeepSeek", ("deepseek-v4-pro",), ("deepseek-flash",)),
    Offer("mistral", "Mistral", ("mistral-large-latest",), ("mistral-small-latest",)),
    Offer("groq", "open models", ("openai/gpt-oss-120b",), ("openai/gpt-oss-20b",)),
    Offer("xai", "Grok", ("grok-build-latest",), ("grok-4.20-non-reasoning",)),
)


def offers(environment: Mapping[str, str]) -> list[Offer]:
    """Those whose key is at hand come first."""
    return sorted(OFFERS, key=lambda offer: not environment.get(offer.key_variable))


def offer_for(typed: str) -> Offer | None:
    """By its prefix or title, or by one of its models."""
    word = typed.lower().partition("/")[0]
    return next((offer for offer in OFFERS if word in (offer.prefix, offer.title.lower())), None)


def regions(offer: Offer, present: str) -> dict[str, str]:
    """The URL of each region, by its row. The one that is set already comes first."""
    found = sorted(offer.regions, key=lambda region: region.url != present)
    if present and found[0].url != present:
        found.insert(0, Region(f"as in {offer.url_variable}", present))
    return {region.row: region.url for region in found}


def server_url(typed: str) -> str:
    """The base URL that the user means, or "" if this is no address. Servers print theirs without /v1."""
    if not re.fullmatch(r"https?://\S+|[\w.-]+:\d{2,5}(?:/\S*)?", typed):
        return ""
    url = (typed if "://" in typed else f"http://{typed}").rstrip("/")
    return url if url.count("/") > 2 else f"{url}/v1"


def key_variable_for(url: str) -> str:
    return f"SHORTLOG_{re.sub('[^A-Z0-9]+', '_', urlsplit(url).netloc.rpartition('@')[2].upper())}_KEY"


def bare_key(typed: str) -> str:
    """People paste a key with its quotes, or the whole line that exports it."""
    key = re.sub(r"^(?:export +)?[A-Z_]+_KEY=", "", typed.strip()).strip("\"'")
    if not re.fullmatch(r"[!-~]+", key):
        raise UserError("That is not a key: a key has no spaces, and only ASCII characters.")
    return key
