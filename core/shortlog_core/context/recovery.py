"""What to change when a request has gone wrong in a way that waiting will not mend."""

import re
from collections import Counter

from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.context import compaction
from shortlog_core.context.conversation import Conversation
from shortlog_core.context.entries import CHARS_PER_TOKEN
from shortlog_core.models.errors import ModelError, rejects_images, rejects_one_image
from shortlog_core.models.model import Model
from shortlog_core.models.output_limit import output_limit
from shortlog_core.models.reply import Reply
from shortlog_core.models.request import Request
from shortlog_core.session.history import History

_MOST_CHARS_IN_A_TOKEN = 8  # twice the usual
_SMALLEST_WINDOW = 1_000
# How models write a call, when the server has not turned it into one.
_CALL_MARKUP = r"""(?x)
      <(?:\w+:)?(?:tool|function)_calls?> \s* (?: [{<\[] | \w+\s*< )  # the tag, and then a call, not prose about it
    | <function=\w
    | <(?:\w+:)?invoke\ name=
    | \[TOOL_CALLS\]
    | <[|｜](?:tool.calls?|python_tag|DSML)
"""
_CALL_AS_JSON = r"""(?x)
    \s* \[? \s* \{
    \s* "name" \s* : \s* "(?P<name>[^"]*)" \s* ,
    \s* "(?:arguments|parameters)"
"""
_ONE_FENCED_BLOCK = r"(?s)```\w*\s*(?P<inside>.*?)```"
_ANY_CODE = r"(?s)```.*?```|`[^`\n]*`"

Remedy = list[ev.Stored] | compaction.CompactionStep


class Recovery:
    """Decides what to try next, through all the attempts at one reply."""

    def __init__(self, conversation: Conversation, history: History, model: Model) -> None:
        self._conversation = conversation
        self._history = history
        self._model = model
        self._failures: Counter[str] = Counter()
        self._trusts_estimate = True

    @property
    def request_tokens(self) -> int:
        """The size that the next attempt states, from which the limit on its reply follows."""
        return self._conversation.request_tokens if self._trusts_estimate else 0

    def after(self, error: ModelError, asked: Request) -> Remedy | None:
        """The events, or the compaction, after which to ask again. It is None when nothing is left to try."""
        self._failures[error.kind] += 1
        times = self._failures[error.kind]
        if self._conversation.has_images and rejects_images(error):
            return self._without_images(error, times)
        match error.kind:
            case "overflow":
                return self._with_more_room(asked, times)
            case "stale_thinking" if times == 1:
                notice = ev.Notice(text=f"{self._model.name} refused its earlier thinking, which is left out.")
                return [ev.ThinkingDropped(), notice]
            case "bad_reply" if times < limits.BAD_REPLIES:
                return _after_bad_reply(error, times)
            case "bad_call" if times < limits.BAD_REPLIES:
                return _after_bad_call(error, times)
        return None

    def _without_images(self, error: ModelError, times: int) -> Remedy | None:
        """Leaves out the new images, then all so far, and at last any to come."""
        if rejects_one_image(error) and times <= 2:
            dropped = ev.ImagesDropped(reason=str(error), every=times == 2)
            return [dropped, ev.Notice(text=f"An image is left out. {error}", level="warning")]
        if self._history.takes_images(self._model):
            notice = ev.Notice(text=f"{self._model.name} takes no images, so they are left out.", level="warning")
            return [ev.ImagesRefused(model=self._model.name), notice]
        return None

    def _with_more_room(self, asked: Request, times: int) -> Remedy | None:
        """Compacts the conversation, or else stops asking for a reply of full length."""
        model = self._model
        step = compaction.after_overflow(self._conversation, self._history.next_batch, model.window, times)
        if step is None and output_limit(model, asked):
            self._trusts_estimate = False
            reason = f"{model.name} has no room for both this prompt and a reply of full length."
            return [ev.Retrying(reason=reason, attempt=times, delay=0)]
        return step


def _after_bad_reply(error: ModelError, times: int) -> Remedy:
    events: list[ev.Stored] = [ev.Retrying(reason=str(error), attempt=times, delay=0)]
    if times == 1:
        text = "[Your last reply was empty, or had a tool call as text, so nothing ran. Call a tool, or answer.]"
        events.append(ev.Told(text=text))
    return events


def _after_bad_call(error: ModelError, times: int) -> Remedy:
    text = f"[Your last reply held a tool call that could not be read, so nothing ran. Send it again. {error}]"
    return [ev.Retrying(reason=str(error), attempt=times, delay=0), ev.Told(text=text)]


def check_reply(reply: Reply, conversation: Conversation, model: Model) -> None:
    """Raises ModelError for a reply that is neither an answer nor calls."""
    if reply.call_so_far or reply.finish in ("length", "content_filter"):
        return
    text = reply.text.strip()
    if not text:
        raise ModelError("bad_reply", f"{model.name}: the reply was empty.")
    if _has_call_as_text(text, tool_names=[tool.name for tool in conversation.briefing.tools]):
        problem = "it wrote a tool call as text, so nothing ran. The server's chat template may lack tool support."
        raise ModelError("bad_reply", f"{model.name}: {problem}")


def _has_call_as_text(text: str, tool_names: list[str]) -> bool:
    """Whether the text is a call. Code that an answer only quotes does not count."""
    fenced = re.fullmatch(_ONE_FENCED_BLOCK, text)
    prose = fenced["inside"] if fenced else re.sub(_ANY_CODE, "", text)
    if re.search(_CALL_MARKUP, prose):
        return True
    call = re.match(_CALL_AS_JSON, prose)
    return call is not None and call["name"] in tool_names


def cut_prompt_warning(conversation: Conversation, model: Model, usage: ev.Usage) -> ev.Notice | None:
    """A warning if the server seems to have cut the prompt. Ollama does so unasked, and only its count shows it."""
    if model.wire != "chat" or usage.input < _SMALLEST_WINDOW:
        return None
    if model.window and model.vendor != "ollama":
        return None
    chars = len(conversation.briefing.system) + conversation.chars
    if chars <= usage.input * _MOST_CHARS_IN_A_TOKEN:
        return None
    estimate = chars // CHARS_PER_TOKEN
    text = (
        f"{model.name} counted {usage.input:,} tokens of the {estimate:,} or so that were sent, so its server is "
        "probably cutting the prompt. Give it a larger context: for Ollama, start it with OLLAMA_CONTEXT_LENGTH=65536."
    )
    return ev.Notice(text=text, level="warning")
