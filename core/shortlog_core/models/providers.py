"""Models, their names, and what each provider wants said in its own way."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import urlsplit

from shortlog_core.events import Json
from shortlog_core.models.errors import ModelError

# The variable that holds each provider's key, and a model to suggest on a first run.
PROVIDERS = {
    "anthropic": ("ANTHROPIC_API_KEY", "claude-sonnet-5-5"),
    "openai": ("OPENAI_API_KEY", "gpt-5.6"),
    "gemini": ("GEMINI_API_KEY", "gemini-3.8-flash"),
    "dashscope": ("DASHSCOPE_API_KEY", "qwen3-coder-plus"),
    "deepseek": ("DEEPSEEK_API_KEY", "deepseek-v4-pro"),
    "openrouter": ("OPENROUTER_API_KEY", "qwen/qwen3-coder"),
    "mistral": ("MISTRAL_API_KEY", "mistral-large-latest"),
    "groq": ("GROQ_API_KEY", "openai/gpt-oss-120b"),
    "xai": ("XAI_API_KEY", "grok-build-latest"),
}
_OTHER_KEYS = (
    *("ANTHROPIC_AUTH_TOKEN", "GOOGLE_API_KEY", "AZURE_OPENAI_API_KEY", "AZURE_AD_TOKEN"),
    *("AWS_BEARER_TOKEN_BEDROCK", "TOGETHERAI_API_KEY", "OR_API_KEY"),
)
# By a word in the provider's name or host.
_THINKING_OFF: dict[str, Json] = {
    "dashscope": {"enable_thinking": False},
    "aliyuncs": {"enable_thinking": False},
    "openrouter": {"reasoning": {"effort": "none"}},
    "deepseek": {"thinking": {"type": "disabled"}},
    "moonshot": {"thinking": {"type": "disabled"}},
    "bigmodel": {"thinking": {"type": "disabled"}},
    "api.z.ai": {"thinking": {"type": "disabled"}},
    "hosted_vllm": {"chat_template_kwargs": {"enable_thinking": False}},
    "anthropic.com": {"thinking": {"type": "disabled"}},
}


class Model(NamedTuple):
    """An endpoint given by URL or, with no `base_url`, litellm's `provider/model`."""

    name: str
    base_url: str = ""
    env_key: str = ""
    timeout: float | None = None
    extra_body: Json | None = None
    window: int | None = None
    images: bool | None = None  # None: not known
    wire: str = "chat"  # "chat", "messages" or "responses"
    remote_name: str = ""  # what its endpoint calls it, where that is not `name`
    vendor: str = ""  # whose quirks it has, by litellm's name for the provider; from its prefix or its host
    max_output: int | None = None
    entry: Json | None = None  # what litellm's catalogue says of it

    @property
    def provider(self) -> str:
        """Who receives its requests."""
        return urlsplit(self.base_url).netloc.rpartition("@")[2] if self.base_url else self.name.partition("/")[0]

    @property
    def key_variable(self) -> str:
        return self.env_key if self.base_url else f"{self.provider.upper()}_API_KEY"


def find_model(name: str, endpoints: Sequence[Model]) -> Model | None:
    """The model that `name` means without asking anyone: an endpoint's id, or `provider/model`."""
    found = next((endpoint for endpoint in reversed(endpoints) if endpoint.name == name), None)
    return found or (Model(name) if "/" in name else None)


def choose_by_bare_name(name: str, main_provider: str, catalogue: Collection[str], nearby: Sequence[str]) -> Model:
    """`catalogue` holds litellm's `provider/model` names, and `nearby` what the main model's endpoint offers."""
    matches = sorted(full for full in catalogue if full.partition("/")[2] == name)
    if f"{main_provider}/{name}" in matches:
        return Model(f"{main_provider}/{name}")
    if len(matches) == 1:
        return Model(matches[0])
    if matches:
        raise ModelError("setup", f"Several providers have {name}. Choose one: {', '.join(matches)}")
    from difflib import get_close_matches

    alike = get_close_matches(name, {full.partition("/")[2] for full in catalogue}, 3, 0.8)
    choices = [*nearby[:10], *sorted(full for full in catalogue if full.partition("/")[2] in alike)[:6]]
    listed = f" Choices: {', '.join(choices)}." if choices else ""
    raise ModelError("setup", f"No model is named {name}.{listed} Give provider/model, or an id in modelProviders.")


def key_variables(models: Sequence[Model]) -> set[str]:
    """The variables that commands and MCP servers do not inherit."""
    return {*(key for key, _ in PROVIDERS.values()), *_OTHER_KEYS, *(model.key_variable for model in models)} - {""}


def suggested_models(environment: Mapping[str, str]) -> list[str]:
    return [f"{provider}/{model}" for provider, (key, model) in PROVIDERS.items() if environment.get(key)]


def privacy_notice(main: Model | None, fast: Model) -> str:
    if main is None or main.provider == fast.provider:
        return ""
    return (
        f"Labels send pieces of your files and command output to {fast.provider}, "
        f"which only {main.provider} would otherwise see. Secrets are masked first, as far as patterns can tell."
    )


def thinking_off(model: Model) -> Json:
    for word, options in _THINKING_OFF.items():
        if word in model.provider:
            return options
    if model.name.rpartition("/")[2].startswith(("gpt-5-", "gpt-5:")) or model.name.endswith("gpt-5"):
        return {"reasoning_effort": "minimal"}  # the least that these take
    if model.base_url and not model.provider.endswith(("openai.com", "googleapis.com", "azure.com")):
        # Ollama reads the first; llama.cpp and vLLM the second.
        return {"reasoning_effort": "none", "chat_template_kwargs": {"enable_thinking": False}}
    return {"reasoning_effort": "none"}  # litellm turns it into Claude's, Gemini's and Ollama's own


def needs_cache_markers(model: Model) -> bool:
    """Claude caches only up to a marker, and so does Qwen at DashScope."""
    return "claude" in model.name.lower() or model.provider == "anthropic" or "dashscope" in model.provider


def explain(error: ModelError, model: Model) -> str:
    """The cause and the fix, on one line."""
    key = f"Check {model.key_variable}." if model.key_variable else "Name the key's variable in this model's envKey."
    fixes = {
        "auth": key,
        "not_found": "Check the model's name" + (" and baseUrl." if model.base_url else ", or choose another."),
        "unreachable": "Check that the server is running, and its address.",
        "overflow": "The context is full: shorten the message, or start again with /clear.",
    }
    if error.kind == "setup":
        return str(error)
    return f"{model.name}: {str(error).rstrip('.')}. {fixes.get(error.kind, '')}".rstrip()
