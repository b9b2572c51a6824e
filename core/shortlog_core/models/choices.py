"""The providers offered on the first run and by /auth, and the parsing of what the user types there."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from shortlog_core.errors import UserError
from shortlog_core.models.model import host_of

_URL = r"https?://\S+"
_HOST_AND_PORT = r"[\w.-]+:\d{2,5}(?:/\S*)?"
_ASSIGNMENT = r"^(?:export +)?[A-Z_]+_KEY="
_VISIBLE_ASCII = r"[!-~]+"


class Region(NamedTuple):
    title: str
    url: str

    @property
    def row(self) -> str:
        return f"{self.title:28}{host_of(self.url)}"


class Offer(NamedTuple):
    """A provider in the menu."""

    prefix: str  # the "provider" in provider/model
    title: str
    main: tuple[str, ...]  # the models to recommend as the main model
    fast: tuple[str, ...]  # the models to recommend as the fast model, which writes labels
    regions: tuple[Region, ...] = ()  # only for a provider whose keys each work in a single region

    @property
    def url_variable(self) -> str:
        return f"{self.prefix.upper()}_API_BASE"

    @property
    def key_variable(self) -> str:
        return f"{self.prefix.upper()}_API_KEY"

    def row(self, environment: Mapping[str, str]) -> str:
        row = f"{self.prefix + '/…':14}{self.title}"
        if environment.get(self.key_variable):
            row += f" · {self.key_variable} is set"
        return row


_DASHSCOPE_REGIONS = (
    Region("International (Singapore)", "https://dashscope-intl.aliyuncs.com/compatible-mode/v1"),
    Region("China (Beijing)", "https://dashscope.aliyuncs.com/compatible-mode/v1"),
    Region("US (Virginia)", "https://dashscope-us.aliyuncs.com/compatible-mode/v1"),
)
OFFERS = (
    Offer("anthropic", "Claude", main=("claude-sonnet-5-5", "claude-opus-5-5"), fast=("claude-haiku-5-5",)),
    Offer("openai", "GPT", main=("gpt-6.2-sol", "gpt-5.6-sol"), fast=("gpt-6-luna", "gpt-5.6-luna")),
    Offer(
        "openrouter",
        "many makers' models",
        main=("qwen/qwen3-coder",),
        fast=("qwen/qwen3-coder-flash", "qwen/qwen3.8-flash"),
    ),
    Offer("gemini", "Gemini", main=("gemini-3.8-flash",), fast=("gemini-3.5-flash-lite",)),
    Offer(
        "dashscope",
        "Qwen",
        main=("qwen3.7-plus", "qwen3.8-max"),
        fast=("qwen3.8-flash", "qwen3.7-flash"),
        regions=_DASHSCOPE_REGIONS,
    ),
    Offer("deepseek", "DeepSeek", main=("deepseek-v4-pro",), fast=("deepseek-flash",)),
    Offer("mistral", "Mistral", main=("mistral-large-latest",), fast=("mistral-small-latest",)),
    Offer("groq", "open models", main=("openai/gpt-oss-120b",), fast=("openai/gpt-oss-20b",)),
    Offer("xai", "Grok", main=("grok-build-latest",), fast=("grok-4.20-non-reasoning",)),
)


def offers(environment: Mapping[str, str]) -> list[Offer]:
    """Every provider on offer. Those whose key variable is set come first."""
    return sorted(OFFERS, key=lambda offer: not environment.get(offer.key_variable))


def offer_for(typed: str) -> Offer | None:
    """The provider that the user typed, or None. "anthropic", "Claude" and "anthropic/MODEL" all give Anthropic."""
    word, _, _ = typed.lower().partition("/")
    for offer in OFFERS:
        if word in (offer.prefix, offer.title.lower()):
            return offer
    return None


def regions(offer: Offer, current_url: str) -> dict[str, str]:
    """The URL of each region, keyed by its menu row. `current_url` comes first, in a row of its own if need be."""
    current = [region for region in offer.regions if region.url == current_url]
    others = [region for region in offer.regions if region.url != current_url]
    if current_url and not current:
        current = [Region(f"as in {offer.url_variable}", current_url)]
    return {region.row: region.url for region in current + others}


def server_url(typed: str) -> str:
    """The base URL for a typed URL or host:port, or "" for any other text.

    /v1 is appended to an address that has no path, because local servers omit /v1 when they print their address.
    """
    if not re.fullmatch(f"{_URL}|{_HOST_AND_PORT}", typed):
        return ""
    url = typed if "://" in typed else f"http://{typed}"
    url = url.rstrip("/")
    _, _, host_and_path = url.partition("://")
    if "/" in host_and_path:
        return url
    return f"{url}/v1"


def key_variable_for(url: str) -> str:
    """The variable name for a custom server's key, such as SHORTLOG_LOCALHOST_8080_KEY."""
    host = re.sub("[^A-Z0-9]+", "_", host_of(url).upper())
    return f"SHORTLOG_{host}_KEY"


def bare_key(typed: str) -> str:
    """The API key in pasted text, without quotes or a leading `export NAME=`. Raises UserError if it is malformed."""
    key = re.sub(_ASSIGNMENT, "", typed.strip()).strip("\"'")
    if not re.fullmatch(_VISIBLE_ASCII, key):
        raise UserError("That is not a key: a key has no spaces, and only ASCII characters.")
    return key
