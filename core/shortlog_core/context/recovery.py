"""What to change when a request has gone wrong in a way that waiting will not mend."""

import re
from collections import Counter

from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.context import compaction
from shortlog_core.context.conversation import Conversation
from shortlog_core.models.errors import ModelError, rejects_images, rejects_one_image
from shortlog_core.models.model import Model
from shortlog_core.models.output_limit import output_limit
from shortlog_core.models.reply import Reply
from shortlog_core.models.request import Request
from shortlog_core.session.history import History

_MOST_CHARS_IN_A_TOKEN = 8  # twice the usual
_SMALLEST_WINDOW = 1_000
_CALL_MARKUP = (
    r"<(?:\w+:)?(?:tool|function)_calls?>\s*(?:[{<\[]|\w+\s*<)|<function=\w|<(?:\w+:)?invoke name=|\[TOOL_CALLS\]"
    r"|<[|｜](?:tool.calls?|python_tag|DSML)"
)


class Recovery:
    """For the attempts at one reply."""

    def __init__(self, conversation: Conversation, history: History, model: Model) -> None:
        self._conversation = conversation
        self._history = history
        self._model = model
        self._seen: Counter[str] = Counter()
        self._trusts_estimate = True

    @property
    def request_tokens(self) -> int:
        """The size that the next attempt states, from which the limit on its reply follows."""
        return self._conversation.request_tokens if self._trusts_estimate else 0

    def after(self, error: ModelError, asked: Request) -> list[ev.Stored] | compaction.CompactionStep | None:
        """The events, or the compaction, after which to ask again. None: give up."""
        conversation, model = self._conversation, self._model
        self._seen[error.kind] += 1
        times = self._seen[error.kind]
        if conversation.has_images and rejects_one_image(error) and times <= 2:
            dropped = ev.ImagesDropped(reason=str(error), every=times == 2)
            return [dropped, ev.Notice(text=f"An image is left out. {error}", level="warning")]
        if error.kind == "bad_reply" and times < limits.BAD_REPLIES:
            told = "[Your last reply was empty, or had a tool call as text, so nothing ran. Call a tool, or answer.]"
            return [
                ev.Retrying(reason=str(error), attempt=times, delay=0),
                *([ev.Told(text=told)] if times == 1 else []),
            ]
        if self._history.takes_images(model) and conversation.has_images and rejects_images(error):
            said = f"{model.name} takes no images, so they are left out."
            return [ev.ImagesRefused(model=model.name), ev.Notice(text=said, level="warning")]
        if error.kind == "overflow":
            step = compaction.after_overflow(conversation, self._history.next_batch, model.window, times)
            if step is None and output_limit(model, asked):
                self._trusts_estimate = False
                why = f"{model.name} has no room for both this prompt and a reply of full length."
                return [ev.Retrying(reason=why, attempt=times, delay=0)]
            return step
        if error.kind == "stale_thinking" and times == 1:
            return [
                ev.ThinkingDropped(),
                ev.Notice(text=f"{model.name} refused its earlier thinking, which is left out."),
            ]
        if error.kind == "bad_call" and times < limits.BAD_REPLIES:
            told = f"[Your last reply held a tool call that could not be read, so nothing ran. Send it again. {error}]"
            return [ev.Retrying(reason=str(error), attempt=times, delay=0), ev.Told(text=told)]
        return None


def check_reply(reply: Reply, conversation: Conversation, model: Model) -> None:
    """Raises ModelError for one that is neither an answer nor calls."""
    if reply.call_so_far or reply.finish in ("length", "content_filter"):
        return
    if not (text := reply.text.strip()):
        raise ModelError("bad_reply", f"{model.name}: the reply was empty.")
    whole_fence = re.fullmatch(r"(?s)```\w*\s*(.*?)```", text)
    prose = whole_fence[1] if whole_fence else re.sub(r"(?s)```.*?```|`[^`\n]*`", "", text)
    tools = "|".join(re.escape(tool.name) for tool in conversation.briefing.tools)
    as_json = rf"""\A\s*\[?\s*\{{\s*"name"\s*:\s*"(?:{tools})"\s*,\s*"(?:arguments|parameters)\""""
    if re.search(rf"{_CALL_MARKUP}|{as_json}", prose):
        said = "it wrote a tool call as text, so nothing ran. The server's chat template may lack tool support."
        raise ModelError("bad_reply", f"{model.name}: {said}")


def cut_prompt_warning(conversation: Conversation, model: Model, usage: ev.Usage) -> ev.Notice | None:
    """Ollama drops what does not fit its context, and says nothing. Only the count of tokens shows it."""
    if model.wire != "chat" or usage.input < _SMALLEST_WINDOW or (model.window and model.vendor != "ollama"):
        return None
    chars = len(conversation.briefing.system) + conversation.chars
    if chars <= usage.input * _MOST_CHARS_IN_A_TOKEN:
        return None
    text = (
        f"{model.name} counted {usage.input:,} tokens of the {chars // 4:,} or so that were sent, so its server is "
        "probably cutting the prompt. Give it a larger context: for Ollama, start it with OLLAMA_CONTEXT_LENGTH=65536."
    )
    return ev.Notice(text=text, level="warning")
