"""Drawing a batch in the full view: a box, with each call and some or all of its result."""

from collections.abc import Iterator

from rich.text import Text

from shortlog.screen import diffs
from shortlog.screen.batches import cut_to_two_rows, mark, progress_rows, styled_facts
from shortlog.screen.layout import INDENT, hang, more_lines, plain, with_facts
from shortlog_core.events import ToolResult
from shortlog_core.screen.blocks import Calls
from shortlog_core.session.batch import Step
from shortlog_core.session.targets import facts
from shortlog_core.tools.builtin import job
from shortlog_core.tools.error_wording import in_plain_words

_WIDEST_BOX = 120
_OUTPUT_LINES = 4
_DIFF_LINES = 12
_NEW_FILE_LINES = 6
_LONGEST_LINE = 500  # characters; more than any box has room for


def draw(block: Calls, width: int) -> Iterator[Text]:
    box_width = min(width, _WIDEST_BOX)
    room = box_width - len("│ ") - len(" │")
    top_right = f" #{block.within}{block.batch.number} ─╮"  # `#3`, or `#7.3` for a subagent's batch
    yield Text("╭" + top_right.rjust(box_width - 1, "─"), "dim")
    for step in block.batch.steps:
        for row in _call_rows(step, block, room):
            row.truncate(room, overflow="ellipsis", pad=True)
            yield Text.assemble(("│ ", "dim"), row, (" │", "dim"))
    yield Text("╰" + "╯".rjust(box_width - 1, "─"), "dim")


def _call_rows(step: Step, block: Calls, width: int) -> Iterator[Text]:
    """A call's heading with its outcome, and then its output: all of it if `block.whole`, or else a few lines."""
    result = step.result  # None while the call runs
    subject = _subject(step, block)
    heading = Text.assemble(plain(step.spec.title, "bold"), " ", plain(subject))
    if not block.whole:
        heading = cut_to_two_rows(heading, width)
    outcome = styled_facts(facts(step, block.batch.root), step.mark)
    yield from with_facts(mark(step.mark), heading, outcome, width)
    yield from progress_rows(block.progress, step.call.id, width)
    if result is None:
        return
    if block.whole:
        yield from _whole_output(step, result, width)
    elif result.diff:
        yield from _diff_excerpt(result.diff, subject)
    else:
        yield from _output_excerpt(step, result)


def _subject(step: Step, block: Calls) -> str:
    """What follows the tool's title in a call's heading: the file, pattern or command."""
    spec = step.spec
    if block.whole and spec.kind == "execute":  # a shell command, which is otherwise shortened
        return spec.in_full(step.use)
    subject = step.subject(block.batch.root)
    if spec.kind == "other":  # such as an MCP tool, whose subject would repeat the title
        return subject.removeprefix(spec.title).lstrip()
    return subject


def _output_for_user(result: ToolResult) -> str:
    """The output without what only the model needs to hear. What a command printed is never changed."""
    if result.status == "refused" and not result.verdict:  # such an output only tells the model how to go on
        return ""
    if result.status == "failed" and result.exit_code is None and not result.verdict:
        return in_plain_words(result.output)
    if job.goes_on(result):
        return job.printed_at_start(result)
    return result.output


def _whole_output(step: Step, result: ToolResult, width: int) -> Iterator[Text]:
    if result.diff and step.spec.kind == "edit":  # /show prints the whole diff separately, below the box
        return
    output = _output_for_user(result)
    if not output:
        return
    for line in output.rstrip().split("\n"):
        yield from hang(INDENT, plain(line, "dim"), width)


def _diff_excerpt(diff: str, path: str) -> Iterator[Text]:
    lines = list(diffs.drawn(diff, path, _NEW_FILE_LINES))
    for gutter, text in lines[:_DIFF_LINES]:
        yield Text.assemble(INDENT, gutter, text)
    yield from more_lines(len(lines) - _DIFF_LINES)


def _output_excerpt(step: Step, result: ToolResult) -> Iterator[Text]:
    """The first or last few lines of the output, as the tool's spec prefers."""
    lines = [line for line in _output_for_user(result).split("\n") if line]
    part_to_show = step.spec.excerpt  # "head", "tail" or "none"
    is_one_line_error = not step.ok and len(lines) <= 1  # the call's heading already shows such an error
    if part_to_show == "tail" and result.status != "refused":
        # A failed command's output may end with a note in brackets for the model, such as the exit code. The call's
        # heading already gives that outcome.
        ends_with_note = result.exit_code != 0 and lines and lines[-1].startswith("[")
        if ends_with_note and not step.goes_on:
            lines.pop()
        yield from more_lines(len(lines) - _OUTPUT_LINES)
        yield from map(_output_row, lines[-_OUTPUT_LINES:])
    elif part_to_show != "none" and not is_one_line_error:
        yield from map(_output_row, lines[:_OUTPUT_LINES])
        yield from more_lines(len(lines) - _OUTPUT_LINES)


def _output_row(line: str) -> Text:
    return plain("  " + line[:_LONGEST_LINE], "dim")
