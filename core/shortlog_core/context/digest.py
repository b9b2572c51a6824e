"""A session as plain text of bounded size, from which the model writes a summary.

Unlike a list of messages, plain text can be truncated anywhere without separating a call from its result.
"""

import re
from collections.abc import Iterator, Sequence

from shortlog_core import events as ev
from shortlog_core.context.conversation import Conversation
from shortlog_core.context.entries import ContextEntry, Exchange, Summary, as_text, results_in
from shortlog_core.labels.truncate import truncate

_MESSAGE_CHARS = 4_000
_FAILED_CALL_CHARS = 500
_FAILED_CHECK_CHARS = 2_000
_PATHS_CHARS = 2_000
_LINE_CHARS = 200
_MOST_CHECKS = 6
_LINE_OF_A_FAILURE = r"(?m)^.{0,200}?\b(?:FAIL|ERROR|error\b).*"


def digest(conversation: Conversation, old: Sequence[ContextEntry], chars: int) -> str:
    """The `old` entries, which the summary will replace, as a text of at most `chars` characters."""
    lines: list[str] = []
    for entry in old:
        if isinstance(entry, Exchange):
            lines += _exchange_lines(conversation, entry)
        elif isinstance(entry, Summary):
            lines.append(as_text(entry))
        else:
            lines.append(f"User: {truncate(as_text(entry), _MESSAGE_CHARS)}")
    # The changed files and the checks go last so that they survive truncation, which removes the middle.
    results = list(results_in(old))
    lines += _changed_files(results)
    lines += _last_checks(results)
    return truncate("\n".join(lines), chars, tail=chars * 2 // 3)


def _exchange_lines(conversation: Conversation, exchange: Exchange) -> Iterator[str]:
    if exchange.reply.text:
        yield f"Assistant: {exchange.reply.text}"
    if exchange.batch:
        yield f"Tools: {conversation.log_line(exchange.batch)}"
    for step in exchange.steps:
        if not step.ok:
            yield _excerpt(step.output, _FAILED_CALL_CHARS)


def _changed_files(results: Sequence[ev.ToolResult]) -> Iterator[str]:
    paths = [change.path for result in results for change in result.changes]
    if paths:
        listed = ", ".join(dict.fromkeys(paths))
        yield f"Files changed: {truncate(listed, _PATHS_CHARS)}"


def _last_checks(results: Sequence[ev.ToolResult]) -> Iterator[str]:
    last_runs = {}
    for result in results:
        for check in result.checks:
            last_runs[check.command] = (check, result.output)
    for check, output in list(last_runs.values())[-_MOST_CHECKS:]:
        verdict = "passed" if check.ok else "FAILED"
        yield f"The last run of `{check.command}` {verdict}. {check.outcome}"
        if not check.ok:
            yield _excerpt(output, _FAILED_CHECK_CHARS)


def _excerpt(output: str, chars: int) -> str:
    """The start and end of an output, followed by any lines from the omitted middle that mention a failure."""
    ends = truncate(output, chars, tail=chars * 3 // 4)
    most_lines = chars // _LINE_CHARS  # so the added lines take at most another `chars` characters
    lines: list[str] = []
    for line in re.findall(_LINE_OF_A_FAILURE, output):
        if len(lines) < most_lines and line not in ends:
            lines.append(line[:_LINE_CHARS])
    return "\n".join([ends, *lines])
