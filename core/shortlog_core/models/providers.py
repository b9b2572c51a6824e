"""Finding the endpoint, key and wire for a model's name. The environment variables are the same as litellm's."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import urlsplit

from shortlog_core.models.errors import ModelError
from shortlog_core.models.model import LITELLM, Model


class Provider(NamedTuple):
    """A provider that shortlog reaches directly, without litellm, and the environment variables that configure it."""

    url: str
    key_variables: tuple[str, ...] = ()  # the default is named after the provider, as in GROQ_API_KEY
    url_variables: tuple[str, ...] = ()  # these override `url`; the default is like GROQ_API_BASE
    header_variables: Mapping[str, str] = {}  # HTTP header name -> the variable that holds its value
    local: bool = False  # a self-hosted server, whose key is optional


_OLLAMA = Provider(
    "http://localhost:11434",
    key_variables=("OLLAMA_API_KEY",),
    url_variables=("OLLAMA_API_BASE",),
    local=True,
)
PROVIDERS = {
    "anthropic": Provider(
        "https://api.anthropic.com",
        key_variables=("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
        url_variables=("ANTHROPIC_API_BASE", "ANTHROPIC_BASE_URL"),
        header_variables={"anthropic-workspace-id": "ANTHROPIC_WORKSPACE_ID"},
    ),
    "openai": Provider(
        "https://api.openai.com/v1",
        url_variables=("OPENAI_BASE_URL", "OPENAI_API_BASE"),
        header_variables={"OpenAI-Organization": "OPENAI_ORGANIZATION", "OpenAI-Project": "OPENAI_PROJECT"},
    ),
    "openrouter": Provider(
        "https://openrouter.ai/api/v1",
        key_variables=("OPENROUTER_API_KEY", "OR_API_KEY"),
        header_variables={"HTTP-Referer": "OR_SITE_URL", "X-Title": "OR_APP_NAME"},
    ),
    "deepseek": Provider("https://api.deepseek.com/beta"),
    "groq": Provider("https://api.groq.com/openai/v1"),
    "xai": Provider("https://api.x.ai/v1"),
    "mistral": Provider(
        "https://api.mistral.ai/v1",
        key_variables=("MISTRAL_API_KEY", "MISTRAL_AZURE_API_KEY"),
        url_variables=("MISTRAL_AZURE_API_BASE", "MISTRAL_API_BASE"),
    ),
    "cerebras": Provider("https://api.cerebras.ai/v1"),
    "together_ai": Provider(
        "https://api.together.ai/v1",
        key_variables=("TOGETHERAI_API_KEY", "TOGETHER_API_KEY", "TOGETHER_AI_API_KEY", "TOGETHER_AI_TOKEN"),
    ),
    "fireworks_ai": Provider(
        "https://api.fireworks.ai/inference/v1",
        key_variables=("FIREWORKS_AI_API_KEY", "FIREWORKS_API_KEY", "FIREWORKSAI_API_KEY", "FIREWORKS_AI_TOKEN"),
        url_variables=("FIREWORKS_API_BASE", "FIREWORKS_AI_API_BASE"),
    ),
    "moonshot": Provider("https://api.moonshot.ai/v1"),
    "dashscope": Provider("https://dashscope.aliyuncs.com/compatible-mode/v1"),
    "zai": Provider("https://api.z.ai/api/paas/v4"),
    "deepinfra": Provider("https://api.deepinfra.com/v1/openai"),
    "ollama": _OLLAMA,
    "ollama_chat": _OLLAMA,
    "hosted_vllm": Provider(url="", local=True),
    "lm_studio": Provider(url="", local=True),
}
# Provider domains and key variables that PROVIDERS does not cover.
_OTHER_DOMAINS = {"bigmodel.cn": "zai", "moonshot.cn": "moonshot", "googleapis.com": "gemini", "azure.com": "azure"}
_OTHER_KEYS = ("GEMINI_API_KEY", "GOOGLE_API_KEY", "AZURE_OPENAI_API_KEY", "AZURE_AD_TOKEN", "AWS_BEARER_TOKEN_BEDROCK")
_MOST_NEARBY_CHOICES = 10
_MOST_SIMILAR_CHOICES = 6


def find_model(name: str, endpoints: Sequence[Model], environment: Mapping[str, str]) -> Model | None:
    """The model for `provider/model`, or for the name of one of the `endpoints` that the settings define.

    Any other name gives None. The caller can then look it up with `choose_by_bare_name`.
    """
    for endpoint in reversed(endpoints):  # the last definition of a name wins
        if endpoint.name == name:
            return endpoint
    prefix, _, remote_name = name.removeprefix(LITELLM).partition("/")
    if not remote_name:
        return None
    through_litellm = Model(name, vendor=prefix)
    if name.startswith(LITELLM) or prefix not in PROVIDERS:
        return through_litellm
    return _direct_model(prefix, remote_name, environment) or through_litellm


def _direct_model(prefix: str, remote_name: str, environment: Mapping[str, str]) -> Model | None:
    """The model at one of PROVIDERS, reached directly, or None if it must go through litellm after all."""
    provider = PROVIDERS[prefix]
    url = _url(prefix, environment)
    model = Model(
        f"{prefix}/{remote_name}",
        base_url=url,
        env_key=_key_variable(prefix, environment),
        remote_name=remote_name,
        vendor=prefix,
        headers=_headers(provider, environment),
    )
    if prefix == "anthropic":
        return model._replace(wire="messages", base_url=before_messages(url))
    if prefix == "openai" and (remote_name.startswith("responses/") or vendor_at(url) == "openai"):
        return model._replace(wire="responses", remote_name=remote_name.removeprefix("responses/"))
    if not url:  # hosted_vllm and lm_studio have no default URL, and the user has not set one
        return None
    if provider is _OLLAMA or prefix == "mistral":  # users give these URLs with or without /v1
        vendor = "ollama" if prefix == "ollama_chat" else prefix
        return model._replace(base_url=url.removesuffix("/v1") + "/v1", vendor=vendor)
    if prefix == "fireworks_ai" and not remote_name.startswith("accounts/"):
        return None  # litellm expands a short name to accounts/fireworks/models/NAME
    return model


def _url(prefix: str, environment: Mapping[str, str]) -> str:
    provider = PROVIDERS[prefix]
    for variable in provider.url_variables or (f"{prefix.upper()}_API_BASE",):
        if url := environment.get(variable, "").strip():
            return url.rstrip("/").removesuffix("/chat/completions")
    return provider.url


def _possible_key_variables(prefix: str) -> tuple[str, ...]:
    return PROVIDERS[prefix].key_variables or (f"{prefix.upper()}_API_KEY",)


def _key_variable(prefix: str, environment: Mapping[str, str]) -> str:
    """The name of the first of the provider's key variables that is set.

    If none is set, returns the first name anyway, or "" for a local server, which needs no key.
    """
    variables = _possible_key_variables(prefix)
    for variable in variables:
        if environment.get(variable):
            return variable
    if PROVIDERS[prefix].local:
        return ""
    return variables[0]


def _headers(provider: Provider, environment: Mapping[str, str]) -> tuple[tuple[str, str], ...]:
    headers = []
    for header, variable in provider.header_variables.items():
        if environment.get(variable):
            headers.append((header, environment[variable]))
    return tuple(headers)


def before_messages(url: str) -> str:
    """The base URL of an Anthropic Messages endpoint: `url` without any trailing /v1 or /v1/messages."""
    return url.removesuffix("/messages").removesuffix("/v1")


def vendor_at(url: str) -> str:
    """The prefix of the provider that serves this URL, such as "groq", or "" if the host is unknown."""
    if urlsplit(url).netloc.endswith(":11434"):  # Ollama's default port
        return "ollama"
    vendors = {_domain(provider.url): prefix for prefix, provider in PROVIDERS.items() if not provider.local}
    vendors |= _OTHER_DOMAINS
    return vendors.get(_domain(url), "")


def _domain(url: str) -> str:
    """The last two parts of the host name, such as "openai.com"."""
    parts = (urlsplit(url).hostname or "").split(".")
    return ".".join(parts[-2:])


def choose_by_bare_name(name: str, main_provider: str, catalogue: Collection[str], nearby: Sequence[str]) -> str:
    """The `provider/model` in the catalogue for a name that has no provider prefix.

    A match at the main model's provider wins. Otherwise, raises ModelError unless exactly one model matches.
    `nearby` holds the names of the models at the user's own endpoints. The error suggests those names first.
    """
    matches = sorted(full_name for full_name in catalogue if _bare(full_name) == name)
    if f"{main_provider}/{name}" in matches:
        return f"{main_provider}/{name}"
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise ModelError("setup", f"Several providers have {name}. Choose one: {', '.join(matches)}")
    problem = f"No model is named {name}."
    choices = [*nearby[:_MOST_NEARBY_CHOICES], *_similar(name, catalogue)[:_MOST_SIMILAR_CHOICES]]
    if choices:
        problem += f" Choices: {', '.join(choices)}."
    raise ModelError("setup", f"{problem} Give provider/model, or an id in modelProviders.")


def _bare(full_name: str) -> str:
    _, _, name = full_name.partition("/")
    return name


def _similar(name: str, catalogue: Collection[str]) -> list[str]:
    from difflib import get_close_matches

    alike = get_close_matches(name, set(map(_bare, catalogue)), n=3, cutoff=0.8)
    return sorted(full_name for full_name in catalogue if _bare(full_name) in alike)


def with_fallbacks(environment: Mapping[str, str], *fallbacks: Mapping[str, str]) -> dict[str, str]:
    """The environment merged with the fallbacks. For each variable, the first value that is not blank wins."""
    variables: dict[str, str] = {}
    for source in (environment, *fallbacks):
        for name, value in source.items():
            if value.strip():
                variables.setdefault(name, value)
    return variables


def key_variables(models: Sequence[Model]) -> set[str]:
    """The names of all variables that may hold an API key. Commands and MCP servers must not inherit them."""
    variables = set(_OTHER_KEYS)
    for prefix in PROVIDERS:
        variables.update(_possible_key_variables(prefix))
    variables.update(model.key_variable for model in models if model.key_variable)
    return variables


def missing_key(model: Model, problem: str = "is not set") -> ModelError:
    fix = "Export it and restart, or use /auth."
    return ModelError("no_key", f"{model.key_variable}, the key of {model.name}, {problem}. {fix}")


def privacy_notice(main: Model | None, fast: Model) -> str:
    """A warning if the fast model, which writes the labels, is at another provider than the main model; or ""."""
    if main is None or main.provider == fast.provider:
        return ""
    return (
        f"Labels send pieces of your files and command output to {fast.provider}, "
        f"which only {main.provider} would otherwise see. Secrets are masked first, as far as patterns can tell."
    )
