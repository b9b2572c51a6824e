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

    After a retry, `printed` holds the lines that earlier attempts have printed. As long as this attempt repeats those
    lines, they are not printed again.
    """

    def __init__(self, prints_thoughts: bool, printed: Iterable[MarkdownLine] = ()) -> None:
        self._prints_thoughts = prints_thoughts
        self._markdown = MarkdownLines()
        self._has_text = False
        self._completed_lines: list[MarkdownLine] = []  # all of this attempt's, for the next retry
        self._expected_again = deque(printed)
        self._thought = ""  # the reasoning so far, until text follows it
        self._thought_chars_taken = 0  # how much of the reasoning has been made final already

    def think(self, thought_so_far: str) -> None:
        self._thought = thought_so_far

    def add_text(self, text: str) -> list[Block]:
        """The blocks that this piece of text makes final."""
        self._has_text = True
        return [*self._take_thought(self._thought), *self._not_yet_printed(self._markdown.feed(text))]

    def finish(self, message: ev.AssistantMessage) -> list[Block]:
        """Ends the reply, and returns the message's blocks that `add_text` has not returned already."""
        blocks: list[Block] = []
        if not self._thought_chars_taken:
            blocks += self._take_thought(_reasoning_of(message))
        lines = self._markdown.feed(self._unstreamed_text(message))
        lines += self._markdown.finish()
        blocks += self._not_yet_printed(lines)
        return blocks

    def retried(self) -> "StreamingReply":
        """The next attempt at the same reply."""
        return StreamingReply(self._prints_thoughts, printed=[*self._completed_lines, *self._expected_again])

    def give_up(self) -> None:
        """Forgets the reasoning, and the lines that a retry was expected to repeat. Call it when the turn ends."""
        self._expected_again.clear()
        self._thought = ""
        self._thought_chars_taken = 0

    @property
    def has_unfinished_text(self) -> bool:
        return bool(self._markdown.unfinished())

    def live(self) -> list[Block]:
        """The line that is still arriving, and the latest words of the reasoning."""
        blocks: list[Block] = []
        if not self._expected_again:  # otherwise the arriving line probably repeats one that is on screen
            blocks += self._markdown.unfinished()
        latest_line = self._thought[-_LIVE_THOUGHT_CHARS:].strip().split("\n")[-1]
        if latest_line:
            blocks.append(Thought(latest_line, whole=False))
        return blocks

    def _take_thought(self, thought: str) -> list[Thought]:
        """Makes the reasoning final. Returns a block for its new part, if there is one and reasoning is printed."""
        new_part = thought[self._thought_chars_taken :].strip()
        self._thought = ""
        self._thought_chars_taken = max(len(thought), self._thought_chars_taken)
        if new_part and self._prints_thoughts:
            return [Thought(new_part)]
        return []

    def _unstreamed_text(self, message: ev.AssistantMessage) -> str:
        """The message's text that never came through `add_text`.

        That is its main text if none was streamed, its progress updates, and Markdown inside its calls, such as a plan.
        """
        text = "" if self._has_text else message.text
        paragraphs = [message.updates]
        for call in message.calls:
            use = use_of(call)
            paragraphs.append(use.spec.prose(use))
        return text + "".join(f"\n\n{paragraph}" for paragraph in paragraphs if paragraph)

    def _not_yet_printed(self, lines: list[MarkdownLine]) -> list[MarkdownLine]:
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
