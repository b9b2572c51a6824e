"""What to change when a request fails in a way that a plain retry cannot fix."""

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

_MOST_PLAUSIBLE_CHARS_PER_TOKEN = 8  # twice the usual ratio
_SMALLEST_WINDOW = 1_000  # tokens; no context window is smaller, so a truncated prompt has at least this many
# The raw tool call syntax of various models. It shows up in the text when the server fails to parse the call.
_CALL_MARKUP = r"""(?x)
      <(?:\w+:)?(?:tool|function)_calls?> \s* (?: [{<\[] | \w+\s*< )  # a call must follow: prose may name the tag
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
    """Decides what to try after each failed attempt to get a reply. One instance serves all attempts for that reply."""

    def __init__(self, conversation: Conversation, history: History, model: Model) -> None:
        self._conversation = conversation
        self._history = history
        self._model = model
        self._failures: Counter[str] = Counter()
        self._sends_output_limit = True

    @property
    def request_tokens(self) -> int:
        """The next attempt's `Request.tokens`: the prompt's size, or 0 to make the request omit `max_tokens`."""
        return self._conversation.request_tokens if self._sends_output_limit else 0

    def after(self, error: ModelError, asked: Request) -> Remedy | None:
        """The events to emit, or the compaction step to take, before retrying.

        It is None when nothing is left to try.
        """
        self._failures[error.kind] += 1
        times = self._failures[error.kind]
        if self._conversation.has_images and rejects_images(error):
            return self._without_images(error, times)
        match error.kind:
            case "overflow":
                return self._with_more_room(asked, times)
            case "stale_thinking" if times == 1:  # the provider rejected the earlier reasoning that was sent back
                notice = ev.Notice(text=f"{self._model.name} refused its earlier thinking, which is left out.")
                return [ev.ThinkingDropped(), notice]
            case "bad_reply" if times < limits.BAD_REPLIES:
                return _after_bad_reply(error, times)
            case "bad_call" if times < limits.BAD_REPLIES:
                return _after_bad_call(error, times)
        return None

    def _without_images(self, error: ModelError, times: int) -> Remedy | None:
        """Drops the newest images on the first failure, and all images on the second.

        After that, or if the model rejects images in general, no images are sent to it again.
        """
        if rejects_one_image(error) and times <= 2:
            dropped = ev.ImagesDropped(reason=str(error), every=times == 2)
            return [dropped, ev.Notice(text=f"An image is left out. {error}", level="warning")]
        still_sends_images = self._history.takes_images(self._model)  # the ImagesRefused event makes this False
        if still_sends_images:
            notice = ev.Notice(text=f"{self._model.name} takes no images, so they are left out.", level="warning")
            return [ev.ImagesRefused(model=self._model.name), notice]
        return None

    def _with_more_room(self, asked: Request, times: int) -> Remedy | None:
        """Compacts the conversation or, if that saves nothing more, retries without an output limit."""
        model = self._model
        step = compaction.after_overflow(self._conversation, self._history.next_batch, model.window, times)
        if step is None and output_limit(model, asked):
            self._sends_output_limit = False
            reason = f"{model.name} has no room for both this prompt and a reply of full length."
            return [ev.Retrying(reason=reason, attempt=times, delay=0)]
        return step


def _after_bad_reply(error: ModelError, times: int) -> Remedy:
    events: list[ev.Stored] = [ev.Retrying(reason=str(error), attempt=times, delay=0)]
    if times == 1:  # the hint stays in the conversation, so once is enough
        text = "[Your last reply was empty, or had a tool call as text, so nothing ran. Call a tool, or answer.]"
        events.append(ev.Told(text=text))
    return events


def _after_bad_call(error: ModelError, times: int) -> Remedy:
    text = f"[Your last reply held a tool call that could not be read, so nothing ran. Send it again. {error}]"
    return [ev.Retrying(reason=str(error), attempt=times, delay=0), ev.Told(text=text)]


def check_reply(reply: Reply, conversation: Conversation, model: Model) -> None:
    """Raises ModelError if the reply is empty, or has a tool call written as plain text."""
    has_calls = reply.call_so_far is not None
    was_cut_off = reply.finish in ("length", "content_filter")
    if has_calls or was_cut_off:
        return
    text = reply.text.strip()
    if not text:
        raise ModelError("bad_reply", f"{model.name}: the reply was empty.")
    if _has_call_as_text(text, tool_names=[tool.name for tool in conversation.briefing.tools]):
        problem = "it wrote a tool call as text, so nothing ran. The server's chat template may lack tool support."
        raise ModelError("bad_reply", f"{model.name}: {problem}")


def _has_call_as_text(text: str, tool_names: list[str]) -> bool:
    """Whether the model wrote a tool call as plain text.

    Code spans and blocks are ignored as quotations, unless the whole reply is a single fenced block.
    """
    fenced = re.fullmatch(_ONE_FENCED_BLOCK, text)
    prose = fenced["inside"] if fenced else re.sub(_ANY_CODE, "", text)
    if re.search(_CALL_MARKUP, prose):
        return True
    call = re.match(_CALL_AS_JSON, prose)
    return call is not None and call["name"] in tool_names


def cut_prompt_warning(conversation: Conversation, model: Model, usage: ev.Usage) -> ev.Notice | None:
    """A warning if the server seems to have truncated the prompt.

    Ollama does that silently. The only sign is a token count far too low for the text that was sent.
    """
    if model.wire != "chat" or usage.input < _SMALLEST_WINDOW:
        return None
    # If the window is known, compaction keeps the prompt within it. But Ollama may use less than the model's window.
    is_known_to_fit = model.window and model.vendor != "ollama"
    if is_known_to_fit:
        return None
    chars = len(conversation.briefing.system) + conversation.chars
    if chars <= usage.input * _MOST_PLAUSIBLE_CHARS_PER_TOKEN:
        return None
    estimate = chars // CHARS_PER_TOKEN
    text = (
        f"{model.name} counted {usage.input:,} tokens of the {estimate:,} or so that were sent, so its server is "
        "probably cutting the prompt. Give it a larger context: for Ollama, start it with OLLAMA_CONTEXT_LENGTH=65536."
    )
    return ev.Notice(text=text, level="warning")
