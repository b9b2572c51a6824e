"""What hooks' answers do to a message, a call, a result and the end of a turn."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.formats.hook_answers import HookAnswer, combined
from shortlog_core.formats.hooks import Call
from shortlog_core.tools.calls.registry import use_of
from shortlog_core.tools.spec import Use

_ARGUMENT_CHARS = 2000  # how much of a call's rewritten arguments is quoted to the model
_REPORT_CHARS = 500  # how much of a hook's complaint is shown to the user
_NAMED_FILES = 20  # how many of the files that a hook changed are named to the model


def message_to_model(text: str, aside: bool = True) -> ev.Told:
    """The event that passes a hook's text to the model.

    The text normally goes at the end of the conversation. With `aside`, it goes before the user's latest message if the
    model has not yet answered that message.
    """
    return ev.Told(text=f"[From the user's hook:]\n{text}", aside=aside)


def objection_to_message(answer: HookAnswer) -> str:
    """Why a message may not be sent, or "" if it may."""
    if not answer.objection:
        return ""
    return f"A hook kept the message from being sent: {answer.objection}"


# Before a call


def answer_for_call(answers: Sequence[HookAnswer]) -> HookAnswer:
    """The answer for a whole call.

    For a patch, `answers` has one answer for each file. The result is "allow" only if the hooks allowed every file.
    """
    answer = combined(answers)
    some_file_is_undecided = any(file_answer.permission == "" for file_answer in answers)
    if answer.permission == "allow" and some_file_is_undecided:
        return answer._replace(permission="")
    return answer


def rewritten(call: ev.ToolCall, claude_calls: Sequence[Call], answer: HookAnswer) -> ev.ToolCall | None:
    """The call with the hook's `updatedInput` merged into its arguments, or None if the hook changed nothing.

    `claude_calls` is the call as the hook saw it, with Claude Code's names for the tool and its arguments.
    """
    if answer.arguments is None or answer.arguments == claude_calls[0].input:
        return None
    use = use_of(call)
    under_our_names = Use(use.spec, answer.arguments).args  # `Use` maps Claude Code's argument names to ours
    return replace(call, name=use.spec.name, arguments=json.dumps(use.args | under_our_names))


def notes_before(answer: HookAnswer, new_call: ev.ToolCall | None) -> tuple[str, ...]:
    """Notes from the PreToolUse hooks, which the model gets with the call's result."""
    notes = []
    if answer.context:
        notes.append(answer.context)
    if new_call:
        notes.append(f"It changed the arguments to {new_call.arguments[:_ARGUMENT_CHARS]}")
    return tuple(notes)


# After a call


def event_after(result: ev.ToolResult) -> str | None:
    """The hook event for this result, or None for a call that was refused or interrupted."""
    if result.status == "ok":
        return "PostToolUse"
    if result.status == "failed":
        return "PostToolUseFailure"
    return None


def complaint(answer: HookAnswer) -> ev.Notice | None:
    """What the user is shown when a hook blocks a call that has already run."""
    if not answer.block:
        return None
    return ev.Notice(text=f"A hook reports: {answer.block[:_REPORT_CHARS]}", level="warning")


def with_output(result: ev.ToolResult, answer: HookAnswer, shorten: Callable[[str], str]) -> ev.ToolResult:
    """The result, with its output replaced if a hook gave a replacement."""
    if answer.output is None:
        return result
    # The hook may be redacting the output. The verdict, such as "1 failed", was taken from the old output, and could
    # leak redacted text into a label. So the verdict is kept only if it also occurs in the new output.
    verdict = result.verdict if result.verdict in answer.output else ""
    return replace(result, output=shorten(answer.output), image="", verdict=verdict)


def notes_after(answer: HookAnswer, changed_paths: Sequence[str]) -> list[str]:
    """Notes from the hooks that ran after a call, which the model gets with the call's result."""
    notes = [text for text in (answer.block, answer.context) if text]
    if changed_paths:
        notes.append(f"It changed {', '.join(changed_paths[:_NAMED_FILES])}.")
    return notes


def with_notes(result: ev.ToolResult, notes: Iterable[str]) -> ev.ToolResult:
    lines = [f"[From the user's hook: {note}]" for note in notes]
    return replace(result, output="\n".join([result.output, *lines]))


# At the end of a turn


class AtStop(NamedTuple):
    """The effect of the Stop hooks' answer on a turn that the model has finished."""

    goes_on: bool = False
    events: tuple[ev.Stored, ...] = ()  # these tell the user and the model why the turn continues
    why_overruled: str = ""  # set if a hook wants the turn to continue, but has already asked too many times


def at_stop(answer: HookAnswer, times_blocked: int) -> AtStop:
    """Whether the turn goes on, given how often hooks have already kept it from ending."""
    # A Stop hook "blocks" the end of the turn to make the model continue. Its `stop` ends the turn regardless.
    if answer.stop or not answer.block:
        return AtStop()
    if times_blocked >= limits.HOOK_STOP_BLOCKS:
        return AtStop(why_overruled=f"It has asked {times_blocked + 1} times to go on: {answer.block}")
    notice = ev.Notice(text=f"A hook asks to go on: {answer.block}")
    return AtStop(goes_on=True, events=(notice, message_to_model(answer.block, aside=False)))
