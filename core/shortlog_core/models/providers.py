"""From a model's name to its endpoint, key and wire. The variables are those that litellm reads."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import urlsplit

from shortlog_core.models.errors import ModelError
from shortlog_core.models.model import LITELLM, Model


class Provider(NamedTuple):
    """Its key is in PREFIX_API_KEY and another URL in PREFIX_API_BASE, unless it names its variables."""

    url: str
    keys: tuple[str, ...] = ()
    urls: tuple[str, ...] = ()
    headers: tuple[tuple[str, str], ...] = ()  # each with the variable that holds it
    local: bool = False  # it may have no key


_OLLAMA = Provider("http://localhost:11434", ("OLLAMA_API_KEY",), ("OLLAMA_API_BASE",), local=True)
PROVIDERS = {
    "anthropic": Provider(
        "https://api.anthropic.com",
        ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
        ("ANTHROPIC_API_BASE", "ANTHROPIC_BASE_URL"),
        (("anthropic-workspace-id", "ANTHROPIC_WORKSPACE_ID"),),
    ),
    "openai": Provider(
        "https://api.openai.com/v1",
        urls=("OPENAI_BASE_URL", "OPENAI_API_BASE"),
        headers=(("OpenAI-Organization", "OPENAI_ORGANIZATION"), ("OpenAI-Project", "OPENAI_PROJECT")),
    ),
    "openrouter": Provider(
        "https://openrouter.ai/api/v1",
        ("OPENROUTER_API_KEY", "OR_API_KEY"),
        headers=(("HTTP-Referer", "OR_SITE_URL"), ("X-Title", "OR_APP_NAME")),
    ),
    "deepseek": Provider("https://api.deepseek.com/beta"),
    "groq": Provider("https://api.groq.com/openai/v1"),
    "xai": Provider("https://api.x.ai/v1"),
    "mistral": Provider(
        "https://api.mistral.ai/v1",
        ("MISTRAL_API_KEY", "MISTRAL_AZURE_API_KEY"),
        ("MISTRAL_AZURE_API_BASE", "MISTRAL_API_BASE"),
    ),
    "cerebras": Provider("https://api.cerebras.ai/v1"),
    "together_ai": Provider(
        "https://api.together.ai/v1",
        ("TOGETHERAI_API_KEY", "TOGETHER_API_KEY", "TOGETHER_AI_API_KEY", "TOGETHER_AI_TOKEN"),
    ),
    "fireworks_ai": Provider(
        "https://api.fireworks.ai/inference/v1",
        ("FIREWORKS_AI_API_KEY", "FIREWORKS_API_KEY", "FIREWORKSAI_API_KEY", "FIREWORKS_AI_TOKEN"),
        ("FIREWORKS_API_BASE", "FIREWORKS_AI_API_BASE"),
    ),
    "moonshot": Provider("https://api.moonshot.ai/v1"),
    "dashscope": Provider("https://dashscope.aliyuncs.com/compatible-mode/v1"),
    "zai": Provider("https://api.z.ai/api/paas/v4"),
    "deepinfra": Provider("https://api.deepinfra.com/v1/openai"),
    "ollama": _OLLAMA,
    "ollama_chat": _OLLAMA,
    "hosted_vllm": Provider("", local=True),
    "lm_studio": Provider("", local=True),
}
_OTHER_DOMAINS = {"bigmodel.cn": "zai", "moonshot.cn": "moonshot", "googleapis.com": "gemini", "azure.com": "azure"}
_OTHER_KEYS = ("GEMINI_API_KEY", "GOOGLE_API_KEY", "AZURE_OPENAI_API_KEY", "AZURE_AD_TOKEN", "AWS_BEARER_TOKEN_BEDROCK")


def find_model(name: str, endpoints: Sequence[Model], environment: Mapping[str, str]) -> Model | None:
    """The model that `name` means without asking anyone: an endpoint's id, or `provider/model`."""
    if found := next((endpoint for endpoint in reversed(endpoints) if endpoint.name == name), None):
        return found
    prefix, _, remote = name.removeprefix(LITELLM).partition("/")
    if not remote:
        return None
    own = None if name.startswith(LITELLM) else _on_own_wire(prefix, remote, environment)
    return own or Model(name, vendor=prefix)


def _keys(prefix: str) -> tuple[str, ...]:
    return PROVIDERS[prefix].keys or (f"{prefix.upper()}_API_KEY",)


def _on_own_wire(prefix: str, remote: str, environment: Mapping[str, str]) -> Model | None:
    if (provider := PROVIDERS.get(prefix)) is None:
        return None
    given = (environment.get(name, "").strip() for name in provider.urls or (f"{prefix.upper()}_API_BASE",))
    url = next(filter(None, given), provider.url).rstrip("/").removesuffix("/chat/completions")
    key = next((name for name in _keys(prefix) if environment.get(name)), "" if provider.local else _keys(prefix)[0])
    headers = tuple((header, environment[name]) for header, name in provider.headers if environment.get(name))
    model = Model(f"{prefix}/{remote}", url, key, remote_name=remote, vendor=prefix, headers=headers)
    if prefix == "anthropic":
        return model._replace(wire="messages", base_url=before_messages(url))
    if prefix == "openai" and (remote.startswith("responses/") or vendor_at(url) == "openai"):
        return model._replace(wire="responses", remote_name=remote.removeprefix("responses/"))
    if url and (provider is _OLLAMA or prefix == "mistral"):
        return model._replace(base_url=url.removesuffix("/v1") + "/v1", vendor=prefix.removesuffix("_chat"))
    if prefix == "fireworks_ai" and not remote.startswith("accounts/"):
        return None  # litellm knows its short names
    return model if url else None


def before_messages(url: str) -> str:
    return url.removesuffix("/messages").removesuffix("/v1")


def vendor_at(url: str) -> str:
    def domain(address: str) -> str:
        return ".".join((urlsplit(address).hostname or "").split(".")[-2:])

    if urlsplit(url).netloc.endswith(":11434"):
        return "ollama"
    known = {domain(provider.url): prefix for prefix, provider in PROVIDERS.items() if not provider.local}
    return (known | _OTHER_DOMAINS).get(domain(url), "")


def choose_by_bare_name(name: str, main_provider: str, catalogue: Collection[str], nearby: Sequence[str]) -> str:
    """`catalogue` holds `provider/model` names, and `nearby` what the main model's endpoint offers."""
    matches = sorted(full for full in catalogue if full.partition("/")[2] == name)
    if f"{main_provider}/{name}" in matches:
        return f"{main_provider}/{name}"
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise ModelError("setup", f"Several providers have {name}. Choose one: {', '.join(matches)}")
    from difflib import get_close_matches

    alike = get_close_matches(name, {full.partition("/")[2] for full in catalogue}, 3, 0.8)
    choices = [*nearby[:10], *sorted(full for full in catalogue if full.partition("/")[2] in alike)[:6]]
    listed = f" Choices: {', '.join(choices)}." if choices else ""
    raise ModelError("setup", f"No model is named {name}.{listed} Give provider/model, or an id in modelProviders.")


def with_fallbacks(environment: Mapping[str, str], *fallbacks: Mapping[str, str]) -> dict[str, str]:
    """The variables that have a value, each from the first source that gives it one. A blank is no value."""
    found: dict[str, str] = {}
    for source in (environment, *fallbacks):
        for name, value in source.items():
            if value.strip():
                found.setdefault(name, value)
    return found


def key_variables(models: Sequence[Model]) -> set[str]:
    """The variables that commands and MCP servers do not inherit."""
    known = (key for prefix in PROVIDERS for key in _keys(prefix))
    return {*known, *_OTHER_KEYS, *(model.key_variable for model in models)} - {""}


def missing_key(model: Model, problem: str = "is not set") -> ModelError:
    fix = "Export it and restart, or use /auth."
    return ModelError("no_key", f"{model.key_variable}, the key of {model.name}, {problem}. {fix}")


def privacy_notice(main: Model | None, fast: Model) -> str:
    if main is None or main.provider == fast.provider:
        return ""
    return (
        f"Labels send pieces of your files and command output to {fast.provider}, "
        f"which only {main.provider} would otherwise see. Secrets are masked first, as far as patterns can tell."
    )
