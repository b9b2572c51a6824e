"""Blocks: the things that the screen can show. The shell draws them, and must sanitise their text first."""

from typing import NamedTuple

from shortlog_core.events import Level
from shortlog_core.permissions.questions import Preview as Preview
from shortlog_core.screen.rows import Row
from shortlog_core.session.batch import Batch
from shortlog_core.values import frozen_in_order


class ProgressLine(NamedTuple):
    """One of the latest lines that a running call has printed."""

    call_id: str
    text: str


@frozen_in_order
class UserText:
    """The user's message."""

    text: str
    attached: tuple[str, ...] = ()  # the names of the attached files


@frozen_in_order
class Prose:
    """A line of the assistant's Markdown. `gap` asks for a blank line above."""

    text: str
    gap: bool = False


@frozen_in_order
class Code:
    """A line of a fenced code block."""

    text: str
    language: str = ""
    gap: bool = False
    open_quotes: str = ""  # for highlighting: triple quotes if the line starts inside a multi-line string, or else ""


@frozen_in_order
class Table:
    """A table whose first row is its heading. With `markdown`, its cells are drawn as Markdown."""

    rows: tuple[tuple[str, ...], ...]
    gap: bool = True
    markdown: bool = False


@frozen_in_order
class Thought:
    """The model's reasoning: all of it if `whole`, and otherwise only its latest words, on one line."""

    text: str
    whole: bool = True


@frozen_in_order
class Group:
    """In the compact view, one batch or a few merged ones, titled by `label`, or by a header if that is empty."""

    batches: tuple[Batch, ...]
    label: str = ""
    progress: tuple[ProgressLine, ...] = ()


@frozen_in_order
class Calls:
    """In the full view, a box with a row for each call and a few lines of its output or diff."""

    batch: Batch
    whole: bool = False  # all of the output is shown
    progress: tuple[ProgressLine, ...] = ()
    within: str = ""  # a prefix for the batch's number: "7." if it belongs to the subagent that batch 7 started


@frozen_in_order
class LabelLine:
    """In the full view, the `● label` under a batch's box."""

    text: str
    batch: int


@frozen_in_order
class Output:
    """A command that the user ran, with what it printed."""

    command: str
    text: str
    exit_code: int | None


@frozen_in_order
class Note:
    """A remark, a warning or an error from shortlog itself."""

    text: str
    level: Level = "info"


@frozen_in_order
class Divider:
    """A horizontal line with a title in it."""

    text: str


MarkdownLine = Prose | Code | Table
Block = UserText | MarkdownLine | Thought | Group | Calls | LabelLine | Row | Output | Preview | Note | Divider

# The pairs of block types, as (upper, lower), that have no blank line between them.
_TIGHT_PAIRS = {(Group, Group), (Calls, LabelLine), (Calls, Calls), (LabelLine, Calls)}


def gap_between(above: type[Block] | None, block: Block) -> bool:
    """Whether a blank line goes above `block`. `above` is the type of the previous block, or None at the top."""
    follows_markdown = above in (Prose, Code, Table)
    if isinstance(block, MarkdownLine) and follows_markdown:  # within a reply, the Markdown's own spacing is kept
        return block.gap
    if isinstance(block, Row):
        return block.gap
    if isinstance(block, Preview) and block.continues:
        return False
    return (above, type(block)) not in _TIGHT_PAIRS
