"""A model, and how it is reached."""

import re
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from shortlog_core.values import Json

LITELLM = "litellm/"
_OWN_SERVERS = ("", "ollama", "hosted_vllm", "lm_studio")


class Model(NamedTuple):
    """With no `base_url`, it is reached through litellm."""

    name: str
    base_url: str = ""
    env_key: str = ""
    timeout: float | None = None
    extra_body: Json | None = None
    window: int | None = None
    images: bool | None = None  # None: not known
    wire: str = "chat"  # "chat", "messages" or "responses"
    remote_name: str = ""  # what its endpoint calls it, if it was given as provider/model
    vendor: str = ""  # whose quirks it has, by litellm's name for the provider; from its prefix or its host
    headers: tuple[tuple[str, str], ...] = ()
    entry: Json | None = None  # what the catalogue says of it
    reported: Json | None = None  # what its endpoint has said of it, under the catalogue's keys
    refuses: frozenset[str] = frozenset()  # optional fields that its endpoint has refused

    @property
    def identity(self) -> tuple[str, str]:
        """What tells it from every other model, since two servers may use one name."""
        return self.name, self.base_url

    @property
    def name_at_endpoint(self) -> str:
        return self.remote_name or self.name

    @property
    def by_name(self) -> bool:
        """Whether it was given as provider/model, and not as an endpoint in the settings."""
        return bool(self.remote_name) or not self.base_url

    @property
    def on_own_server(self) -> bool:
        """Whether it is at a local server, or at an address that is no known provider's."""
        return bool(self.base_url) and self.vendor in _OWN_SERVERS

    @property
    def is_claude(self) -> bool:
        return "claude" in self.name.lower()

    @property
    def is_mistral(self) -> bool:
        """Whether Mistral serves it or made it: Mistral, Ministral, Devstral, Mixtral and so on."""
        return self.vendor == "mistral" or re.search(r"(?i)(?:st|xt)ral(?![a-z])", self.name) is not None

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).netloc.rpartition("@")[2]

    @property
    def provider(self) -> str:
        """Who receives its requests."""
        return self.name.removeprefix(LITELLM).partition("/")[0] if self.by_name else self.host

    @property
    def key_variable(self) -> str:
        return self.env_key if self.base_url else f"{self.provider.upper()}_API_KEY"

    def fact(self, name: str) -> Any:
        """What its endpoint says, or else the catalogue. None where neither does."""
        if self.reported and name in self.reported:
            return self.reported[name]
        return (self.entry or {}).get(name)
