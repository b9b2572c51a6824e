"""The things that can stand on the screen. The shell draws them; their text may hold anything."""

from dataclasses import dataclass

from shortlog_core.events import Level
from shortlog_core.permissions.questions import Preview as Preview
from shortlog_core.screen.rows import Row
from shortlog_core.session.batch import Batch

Progress = tuple[tuple[str, str], ...]  # the latest lines from running calls, each with its call's id


@dataclass(frozen=True)
class UserText:
    """The user's message."""

    text: str
    attached: tuple[str, ...] = ()


@dataclass(frozen=True)
class Prose:
    """A line of the assistant's Markdown. `gap` asks for a blank line above."""

    text: str
    gap: bool = False


@dataclass(frozen=True)
class Code:
    text: str
    language: str = ""
    gap: bool = False
    opened: str = ""  # the quotes of a string that an earlier line left open


@dataclass(frozen=True)
class Table:
    """The first row is the heading. With `markdown`, the cells are the assistant's."""

    rows: tuple[tuple[str, ...], ...]
    gap: bool = True
    markdown: bool = False


@dataclass(frozen=True)
class Thought:
    """The model's reasoning: whole in the full view, and while it streams, its latest words on one line."""

    text: str
    whole: bool = True


@dataclass(frozen=True)
class Group:
    """Compact view: one batch or a few merged ones, under a label or else a header."""

    batches: tuple[Batch, ...]
    label: str = ""
    progress: Progress = ()


@dataclass(frozen=True)
class Calls:
    """Full view: a row for each call, with a few lines of its output or diff, or with all of them."""

    batch: Batch
    whole: bool = False
    progress: Progress = ()
    within: str = ""  # "7." for a batch of the subagent that batch 7 started


@dataclass(frozen=True)
class LabelLine:
    """Full view: `● label`, under its batch."""

    text: str
    batch: int


@dataclass(frozen=True)
class Output:
    """A command that the user ran, with what it printed."""

    command: str
    text: str
    exit_code: int | None


@dataclass(frozen=True)
class Note:
    text: str
    level: Level = "info"


@dataclass(frozen=True)
class Divider:
    text: str


MarkdownLine = Prose | Code | Table
Block = UserText | MarkdownLine | Thought | Group | Calls | LabelLine | Row | Output | Preview | Note | Divider


def gap_between(above: type[Block] | None, block: Block) -> bool:
    if isinstance(block, MarkdownLine) and above in (Prose, Code, Table):
        return block.gap
    if isinstance(block, Row):
        return block.gap
    tight = {(Group, Group), (Calls, LabelLine), (Calls, Calls), (LabelLine, Calls)}
    return (above, type(block)) not in tight
