"""Provider-specific fields and headers, for any wire, that enable streamed tool arguments and prompt caching."""

from shortlog_core.models.model import Model
from shortlog_core.models.request import Request
from shortlog_core.values import Json

# Each of a provider's servers has its own prompt cache. These headers route a session's requests to the same server.
_SESSION_HEADERS = {"xai": "x-grok-conv-id", "openrouter": "x-session-id"}
# Claude caches a request only up to the last block that has these fields.
CACHE_MARKER = {"cache_control": {"type": "ephemeral"}}


def tool_fields(model: Model) -> Json:
    """The fields to add to each tool. Without `eager_input_streaming`, Claude sends an argument only when complete."""
    is_anthropics = model.is_claude or model.vendor == "anthropic"
    if is_anthropics and "eager_input_streaming" not in model.refuses:
        return {"eager_input_streaming": True}
    return {}


def headers(model: Model, asked: Request) -> dict[str, str]:
    extra = {}
    if asked.cache_key and model.vendor in _SESSION_HEADERS:
        extra[_SESSION_HEADERS[model.vendor]] = asked.cache_key
    # At OpenRouter, it is this header that makes Claude stream tool arguments, not `eager_input_streaming`.
    if asked.tools and model.is_claude and model.vendor == "openrouter":
        extra["x-anthropic-beta"] = "fine-grained-tool-streaming-2025-05-14"
    return extra
