"""Claude Code's own words in a "user" message or a result, and what the user typed between them."""

import re
from typing import NamedTuple

from shortlog_core.formats.peers.content import is_injected, text_of
from shortlog_core.values import Json

INTERRUPTION = "[Request interrupted by user"
_NOTIFICATION = "<task-notification>"
_COMMAND_WITHIN = 500  # a <command-name> that comes later in a text than this is only a quotation
_ANNOUNCEMENT_CHARS = 500  # the sentence which says that a command is in the background is shorter than this
_EXIT_CODE = re.compile(r"exit code (-?\d+)\)?$")  # at the end of a notification's summary
_IN_BACKGROUND = re.compile(r"Command [^\n]*background[^\n]*?ID: (\w+)")


class TaskEnd(NamedTuple):
    """The news that a background command or subagent has ended."""

    task: str
    exit_code: int | None  # None if the task was stopped


def tagged(name: str, text: str) -> str:
    """The text inside the first <name> tag, or ""."""
    _, _, rest = text.partition(f"<{name}>")
    inside, closing_tag, _ = rest.partition(f"</{name}>")
    return inside if closing_tag else ""


def task_ends(text: str) -> list[TaskEnd]:
    """The ends that a message of <task-notification> tags reports. Any other message gives none."""
    if not text.lstrip().startswith(_NOTIFICATION):
        return []
    ends = []
    for notification in text.split(_NOTIFICATION)[1:]:
        status = tagged("status", notification)
        if status in ("", "running"):  # only news of its progress
            continue
        stated = _EXIT_CODE.search(tagged("summary", notification))
        exit_code = int(stated[1]) if stated else exit_code_for(status)
        ends.append(TaskEnd(tagged("task-id", notification), exit_code))
    return ends


def background_task_in(output: str) -> str:
    """The id of the task that a command has become, or "" if the command's output does not announce one."""
    announced = _IN_BACKGROUND.match(output[:_ANNOUNCEMENT_CHARS])
    return announced[1] if announced else ""


def task_state_in(output: str) -> Json:
    """A task's state in the tags of a poll's output, in the form that the result's details have."""
    exit_code = tagged("exit_code", output)
    return {
        "status": tagged("status", output),
        "exitCode": int(exit_code) if exit_code.isdecimal() else None,
        "output": tagged("output", output).strip(),
    }


def exit_code_for(status: str) -> int | None:
    """The exit code to assume for a task that has ended with this status. None if it was stopped."""
    return {"completed": 0, "failed": 1}.get(status)


def typed_text(content: object) -> str:
    """The text that the user typed in a message, without the blocks that Claude Code added."""
    if not isinstance(content, list):
        return _typed_text_of_block(text_of(content))
    texts = [_typed_text_of_block(text_of([block])) for block in content]
    return "\n".join(text for text in texts if text)


def _typed_text_of_block(text: str) -> str:
    """One block as the user typed it, or "" if Claude Code added it."""
    if text.lstrip().startswith((_NOTIFICATION, INTERRUPTION)):
        return ""
    command = tagged("command-name", text[:_COMMAND_WITHIN])
    if command:  # a slash command, which is stored as XML tags
        return f"{command} {tagged('command-args', text)}"
    return "" if is_injected(text) else text
