"""A model, and how it is reached."""

import re
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from shortlog_core.values import Json

LITELLM = "litellm/"  # a model name with this prefix always goes through litellm
_OWN_SERVERS = ("", "ollama", "hosted_vllm", "lm_studio")  # vendors that users host themselves; "" is an unknown host
_MISTRAL_FAMILY = r"(?i)(?:st|xt)ral(?![a-z])"


def host_of(url: str) -> str:
    """The host and the port, without any user name or password."""
    return urlsplit(url).netloc.rpartition("@")[2]


class Model(NamedTuple):
    """A model's name and address, and what is known about the model.

    There are three kinds:
    - provider/model, reached directly: `base_url` and `remote_name` are both set;
    - provider/model, reached through litellm: neither is set;
    - an endpoint defined in the settings: only `base_url` is set.
    """

    name: str
    base_url: str = ""
    env_key: str = ""  # the name of the environment variable that holds the API key
    timeout: float | None = None  # seconds
    extra_body: Json | None = None  # fields that the user's settings add to every request
    window: int | None = None  # the context window, in tokens
    images: bool | None = None  # whether it accepts images; None if that is not known
    wire: str = "chat"  # "chat", "messages" or "responses"
    remote_name: str = ""  # the part after the provider prefix, such as "gpt-5.6" for openai/gpt-5.6
    vendor: str = ""  # whose API quirks apply, by litellm's name, such as "groq"; "" for an unknown host
    headers: tuple[tuple[str, str], ...] = ()
    entry: Json | None = None  # its entry in litellm's catalogue of models
    reported: Json | None = None  # facts that its endpoint gave, under the same keys as `entry`
    refuses: frozenset[str] = frozenset()  # optional request fields that its endpoint has rejected

    @property
    def identity(self) -> tuple[str, str]:
        """A key that is unique to this model. The name alone is not, since two servers may use the same name."""
        return self.name, self.base_url

    @property
    def name_at_endpoint(self) -> str:
        return self.remote_name or self.name

    @property
    def by_name(self) -> bool:
        """Whether the user gave the model as provider/model, rather than as an endpoint defined in the settings."""
        return bool(self.remote_name) or not self.base_url

    @property
    def on_own_server(self) -> bool:
        """Whether the model seems self-hosted: its server is Ollama, vLLM or LM Studio, or is at an unknown host."""
        return bool(self.base_url) and self.vendor in _OWN_SERVERS

    @property
    def is_claude(self) -> bool:
        return "claude" in self.name.lower()

    @property
    def is_mistral(self) -> bool:
        """Whether Mistral serves the model, or its name is like Mistral, Ministral, Devstral or Mixtral."""
        return self.vendor == "mistral" or re.search(_MISTRAL_FAMILY, self.name) is not None

    @property
    def is_over_tls(self) -> bool:
        return self.base_url.lower().startswith("https:")

    @property
    def host(self) -> str:
        return host_of(self.base_url)

    @property
    def provider(self) -> str:
        """Who receives the requests: the prefix of provider/model, or the host of an endpoint in the settings."""
        if not self.by_name:
            return self.host
        prefix, _, _ = self.name.removeprefix(LITELLM).partition("/")
        return prefix

    @property
    def key_variable(self) -> str:
        """The API key's environment variable: `env_key`, or litellm's usual PROVIDER_API_KEY if litellm is used."""
        if self.base_url:
            return self.env_key
        return f"{self.provider.upper()}_API_KEY"

    def fact(self, name: str) -> Any:
        """A fact about the model, from its endpoint or else the catalogue. It is None if neither has it."""
        if self.reported and name in self.reported:
            return self.reported[name]
        return (self.entry or {}).get(name)
