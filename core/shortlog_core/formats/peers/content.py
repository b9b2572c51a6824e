"""The text of a message, which all the agents store in much the same way."""

import re

# An opening tag such as <system-reminder>. Requiring "_" or "-" in its name rules out ordinary HTML tags.
_CONTEXT_TAG = re.compile(r"\s*<[a-z]+[_-][\w-]+[ >]")


def text_of(content: object) -> str:
    """The text of a message's content, which is a string or a list of blocks. Blocks without text are skipped."""
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        return "\n".join(str(block["text"]) for block in content if _has_text(block))
    return ""


def _has_text(block: object) -> bool:
    return isinstance(block, dict) and bool(block.get("text"))


def is_injected(text: str) -> bool:
    """Whether a "user" message was added by the agent rather than typed, such as <environment_context>…</…>."""
    return bool(_CONTEXT_TAG.match(text)) and text.rstrip().endswith(">")
