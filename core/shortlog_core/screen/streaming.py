"""A reply while it streams: which of its text and reasoning can be printed for good, and which is still live."""

from collections import deque
from collections.abc import Iterable

from shortlog_core import events as ev
from shortlog_core.screen.blocks import Block, MarkdownLine, Thought
from shortlog_core.screen.markdown import MarkdownLines
from shortlog_core.tools.calls.registry import use_of

_LIVE_THOUGHT_CHARS = 400


class StreamingReply:
    """One attempt at a reply. The lines that an earlier attempt has `printed` are skipped while this repeats them."""

    def __init__(self, prints_thoughts: bool, printed: Iterable[MarkdownLine] = ()) -> None:
        self._prints_thoughts = prints_thoughts
        self._markdown = MarkdownLines()
        self._has_text = False
        self._complete: list[MarkdownLine] = []
        self._expected_again = deque(printed)
        self._thought = ""  # the reasoning so far, until text follows it
        self._thought_chars_taken = 0

    def think(self, thought_so_far: str) -> None:
        self._thought = thought_so_far

    def add_text(self, text: str) -> list[Block]:
        """The blocks that this piece of text makes final."""
        self._has_text = True
        return [*self._take_thought(self._thought), *self._not_yet_printed(self._markdown.feed(text))]

    def finish(self, message: ev.AssistantMessage) -> list[Block]:
        """The blocks of the whole message that have not been given out yet."""
        blocks: list[Block] = []
        if not self._thought_chars_taken:
            blocks += self._take_thought(_reasoning_of(message))
        lines = self._markdown.feed(self._unstreamed_text(message))
        lines += self._markdown.finish()
        blocks += self._not_yet_printed(lines)
        return blocks

    def retried(self) -> "StreamingReply":
        """The next attempt at the same reply."""
        return StreamingReply(self._prints_thoughts, printed=[*self._complete, *self._expected_again])

    def give_up(self) -> None:
        """Drops the reasoning and what a retry was to repeat, since the turn has ended."""
        self._expected_again.clear()
        self._thought = ""
        self._thought_chars_taken = 0

    @property
    def has_unfinished_text(self) -> bool:
        return bool(self._markdown.unfinished())

    def live(self) -> list[Block]:
        """The line that is still arriving, and the latest words of the reasoning."""
        blocks: list[Block] = []
        if not self._expected_again:
            blocks += self._markdown.unfinished()
        latest_line = self._thought[-_LIVE_THOUGHT_CHARS:].strip().split("\n")[-1]
        if latest_line:
            blocks.append(Thought(latest_line, whole=False))
        return blocks

    def _take_thought(self, thought: str) -> list[Thought]:
        new_part = thought[self._thought_chars_taken :].strip()
        self._thought = ""
        self._thought_chars_taken = max(len(thought), self._thought_chars_taken)
        if new_part and self._prints_thoughts:
            return [Thought(new_part)]
        return []

    def _unstreamed_text(self, message: ev.AssistantMessage) -> str:
        text = "" if self._has_text else message.text
        paragraphs = [message.updates]
        for call in message.calls:
            use = use_of(call)
            paragraphs.append(use.spec.prose(use))
        return text + "".join(f"\n\n{paragraph}" for paragraph in paragraphs if paragraph)

    def _not_yet_printed(self, lines: list[MarkdownLine]) -> list[MarkdownLine]:
        self._complete += lines
        new_lines = []
        for line in lines:
            if self._expected_again and self._expected_again[0] == line:
                self._expected_again.popleft()
            else:
                self._expected_again.clear()
                new_lines.append(line)
        return new_lines


def _reasoning_of(message: ev.AssistantMessage) -> str:
    thoughts = [part.text for part in message.parts if isinstance(part, ev.Reasoning) and not part.update]
    return "\n\n".join(thoughts)
