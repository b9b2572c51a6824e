"""A model reply while it streams.

Its text and reasoning are split into final blocks, which can be printed permanently, and live blocks, which may still
change and are redrawn.
"""

from collections import deque
from collections.abc import Iterable

from shortlog_core import events as ev
from shortlog_core.screen.blocks import Block, MarkdownLine, Thought
from shortlog_core.screen.markdown import MarkdownLines
from shortlog_core.tools.calls.registry import use_of

_LIVE_THOUGHT_CHARS = 400


class StreamingReply:
    """One attempt at a reply.

    If the request was retried, `printed` holds the lines that earlier attempts have printed. As long as this attempt
    repeats the same lines, they are not printed again.
    """

    def __init__(self, prints_thoughts: bool, printed: Iterable[MarkdownLine] = ()) -> None:
        self._prints_thoughts = prints_thoughts
        self._markdown = MarkdownLines()
        self._has_text = False
        self._completed_lines: list[MarkdownLine] = []  # every complete line of this attempt, in case of a retry
        self._expected_again = deque(printed)  # printed by earlier attempts, and not yet repeated by this one
        self._thought = ""  # the reasoning that is shown live; cleared once the reply's text follows it
        self._final_thought_chars = 0  # how many characters of the reasoning have been made final already

    def think(self, thought_so_far: str) -> None:
        self._thought = thought_so_far

    def add_text(self, text: str) -> list[Block]:
        """Adds a piece of the reply's text. Returns the blocks that are final now: reasoning, then complete lines."""
        self._has_text = True
        thoughts = self._finalise_thought(self._thought)
        lines = self._record_and_drop_repeats(self._markdown.feed(text))
        return [*thoughts, *lines]

    def finish(self, message: ev.AssistantMessage) -> list[Block]:
        """Ends the reply, and returns the message's blocks that `add_text` has not returned already."""
        blocks: list[Block] = []
        if self._final_thought_chars == 0:  # `add_text` has returned no reasoning, so take it from the whole message
            blocks += self._finalise_thought(_reasoning_of(message))
        lines = self._markdown.feed(self._unstreamed_text(message))
        lines += self._markdown.finish()
        blocks += self._record_and_drop_repeats(lines)
        return blocks

    def next_attempt(self) -> "StreamingReply":
        """A new attempt at the same reply, for when the request is retried."""
        return StreamingReply(self._prints_thoughts, printed=[*self._completed_lines, *self._expected_again])

    def discard_pending(self) -> None:
        """Forgets the reasoning, and the lines that a retry was expected to repeat. Call it when the turn ends."""
        self._expected_again.clear()
        self._thought = ""
        self._final_thought_chars = 0

    @property
    def has_unfinished_text(self) -> bool:
        return bool(self._markdown.unfinished())

    def live(self) -> list[Block]:
        """The line that is still arriving, and the latest words of the reasoning."""
        blocks: list[Block] = []
        is_repeating = bool(self._expected_again)  # the arriving line is then probably on screen already
        if not is_repeating:
            blocks += self._markdown.unfinished()
        latest_line = self._thought[-_LIVE_THOUGHT_CHARS:].strip().split("\n")[-1]
        if latest_line:
            blocks.append(Thought(latest_line, whole=False))
        return blocks

    def _finalise_thought(self, thought: str) -> list[Thought]:
        """Makes the reasoning final. If reasoning is printed, returns a block for the part that was not final yet."""
        new_part = thought[self._final_thought_chars :].strip()
        self._thought = ""
        self._final_thought_chars = max(len(thought), self._final_thought_chars)
        if new_part and self._prints_thoughts:
            return [Thought(new_part)]
        return []

    def _unstreamed_text(self, message: ev.AssistantMessage) -> str:
        """The message's text that never came through `add_text`.

        It consists of:
        - the main text, if the reply was not streamed;
        - the progress updates, which are the parts of the reasoning that are meant for the user;
        - any Markdown for the user inside a call's arguments, such as a plan.
        """
        text = "" if self._has_text else message.text
        paragraphs = [message.updates]
        for call in message.calls:
            use = use_of(call)
            paragraphs.append(use.spec.prose(use))
        return text + "".join(f"\n\n{paragraph}" for paragraph in paragraphs if paragraph)

    def _record_and_drop_repeats(self, lines: list[MarkdownLine]) -> list[MarkdownLine]:
        """Records the lines as complete, and returns those that no earlier attempt has printed."""
        self._completed_lines += lines
        new_lines = []
        for line in lines:
            if self._expected_again and self._expected_again[0] == line:
                self._expected_again.popleft()
            else:
                self._expected_again.clear()  # this attempt has diverged, so every line from here on is new
                new_lines.append(line)
        return new_lines


def _reasoning_of(message: ev.AssistantMessage) -> str:
    """The message's reasoning, without the progress updates, which are shown as ordinary text."""
    thoughts = [part.text for part in message.parts if isinstance(part, ev.Reasoning) and not part.update]
    return "\n\n".join(thoughts)
