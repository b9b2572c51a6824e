"""A model, and how it is reached."""

import re
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from shortlog_core.values import Json

LITELLM = "litellm/"  # before a name, it sends the requests through litellm
_OWN_SERVERS = ("", "ollama", "hosted_vllm", "lm_studio")
_MISTRAL_FAMILY = r"(?i)(?:st|xt)ral(?![a-z])"


def host_of(url: str) -> str:
    """The host and the port, without any user name or password."""
    return urlsplit(url).netloc.rpartition("@")[2]


class Model(NamedTuple):
    """A model's name and address, and what is known of it. With no `base_url`, it is reached through litellm."""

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
        return self.vendor == "mistral" or re.search(_MISTRAL_FAMILY, self.name) is not None

    @property
    def host(self) -> str:
        return host_of(self.base_url)

    @property
    def provider(self) -> str:
        """Who receives its requests."""
        if not self.by_name:
            return self.host
        prefix, _, _ = self.name.removeprefix(LITELLM).partition("/")
        return prefix

    @property
    def key_variable(self) -> str:
        if self.base_url:
            return self.env_key
        return f"{self.provider.upper()}_API_KEY"

    def fact(self, name: str) -> Any:
        """A fact about the model, from its endpoint or else the catalogue. It is None if neither has it."""
        if self.reported and name in self.reported:
            return self.reported[name]
        return (self.entry or {}).get(name)
