"""What a hook's answer means, as in Claude Code."""

import json
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.permissions.policy import Decision
from shortlog_core.settings.hooks import Hook
from shortlog_core.text import clip, one_line

_BLOCKS = 2  # the exit status
_STRICTEST_FIRST = ("deny", "ask", "allow")
_OUTPUT_IS_CONTEXT = ("SessionStart", "UserPromptSubmit")
_AFTER_A_CALL = ("PostToolUse", "PostToolUseFailure")
_CAN_BLOCK = ("UserPromptSubmit", "PreToolUse", *_AFTER_A_CALL, "PostToolBatch", "Stop", "SubagentStop")
_CAN_STOP = (*_CAN_BLOCK, "PreCompact")
_DECISIONS = {"block": "deny", "deny": "deny", "approve": "allow", "allow": ""}
_PERMISSIONS = {"deny": "deny", "ask": "ask", "allow": "allow"}
# Fields of an answer that ask for nothing more than is done anyway.
_ALWAYS_HEEDED = {
    *("continue", "stopReason", "decision", "reason", "systemMessage", "suppressOutput", "hookSpecificOutput"),
}
# The fields of `hookSpecificOutput`, and the events at which each has an effect.
_SPECIFIC = {
    "permissionDecision": _CAN_BLOCK,
    "permissionDecisionReason": _CAN_BLOCK,
    "updatedInput": ("PreToolUse",),
    "additionalContext": (*_OUTPUT_IS_CONTEXT, "PreToolUse", *_AFTER_A_CALL, "PostToolBatch"),
    "updatedToolOutput": _AFTER_A_CALL,
    "updatedMCPToolOutput": _AFTER_A_CALL,
}


class Ended(NamedTuple):
    """How a hook's process ended."""

    exit_code: int | None  # None if we ended it
    stdout: str = ""
    stderr: str = ""
    flooded: bool = False  # it was ended for printing too much, and not for its time


class HookAnswer(NamedTuple):
    """What one hook, or all for an event, came to."""

    block: str = ""  # the reason
    permission: str = ""  # allow or ask
    why_ask: str = ""
    context: str = ""  # for the model
    arguments: ev.Json | None = None
    stop: str = ""  # why the turn is to end
    notices: tuple[ev.Notice, ...] = ()
    output: str | None = None  # in place of the call's own
    unheeded: tuple[str, ...] = ()  # warnings about parts of the answer that have no effect

    @property
    def objection(self) -> str:
        """Why it blocks or stops, or ""."""
        return _each_once([self.block, self.stop])

    def overrule(self, decision: Decision) -> Decision:
        """A hook cannot lift a deny rule, plan mode, or a rule that says to ask."""
        if decision.verdict == "deny":
            return decision
        if self.permission == "ask":
            return Decision("ask", f"a hook says to ask{self.why_ask and ': '}{one_line(self.why_ask)}")
        return Decision("allow") if self.permission == "allow" and decision.grant else decision


def read_answer(hook: Hook, ended: Ended) -> HookAnswer:
    name = f"The {hook.event} hook `{one_line(hook.text, 60)}`"
    stderr = clip(ended.stderr.strip(), limits.HOOK_OUTPUT_CHARS)
    if ended.exit_code not in (0, _BLOCKS):
        last_line = "" if ended.flooded else one_line(stderr.rpartition("\n")[2])
        return _failed(hook, f"{name} {_failure(hook, ended)}. {last_line}".strip())
    said = _of_stdout(hook, ended.stdout.strip(), name)
    if ended.exit_code == _BLOCKS:
        reasons = _each_once([stderr, said.block])
        said = said._replace(block=reasons or said.stop or f"{name} blocked it.", permission="")
    return said._replace(unheeded=(*said.unheeded, *_too_late(hook, said, name)))


def _failed(hook: Hook, text: str) -> HookAnswer:
    return HookAnswer(block=text if hook.failure_blocks else "", notices=(ev.Notice(text=text, level="warning"),))


def _failure(hook: Hook, ended: Ended) -> str:
    if ended.flooded:
        return f"printed more than {limits.size(limits.HOOK_PRINTED_BYTES)}, and was ended"
    if ended.exit_code is None:
        return f"timed out after {hook.timeout:g} s"
    return f"failed with exit code {ended.exit_code}"


def _too_late(hook: Hook, said: HookAnswer, name: str) -> Iterator[str]:
    """Where there is nothing to block or to stop, the user still gets the reason."""
    cannot_block = said.block and (hook.in_background or hook.event not in _CAN_BLOCK)
    cannot_stop = said.stop and (hook.in_background or hook.event not in _CAN_STOP)
    if cannot_block or cannot_stop:
        yield f"{name} cannot stop anything, but says: {one_line(said.objection, 500)}"


def _of_stdout(hook: Hook, stdout: str, name: str) -> HookAnswer:
    as_text = HookAnswer(context=clip(stdout, limits.HOOK_OUTPUT_CHARS) if hook.event in _OUTPUT_IS_CONTEXT else "")
    if hook.in_background and as_text.context and not stdout.startswith("{"):
        return HookAnswer(unheeded=(f"{name} is async, so the model does not get what it prints.",))
    if not stdout.startswith("{"):
        return _after_other_lines(hook, stdout, name) or as_text
    try:
        return _of_json(hook, json.loads(stdout), name)
    except (ValueError, AttributeError, RecursionError):
        return _failed(hook, f"{name} printed JSON that cannot be read.")._replace(context=as_text.context)


def _after_other_lines(hook: Hook, stdout: str, name: str) -> HookAnswer | None:
    """An answer that follows other output, as from a shell's profile."""
    _, opening, rest = stdout.partition("\n{")
    with suppress(ValueError, AttributeError, RecursionError):
        answer = json.loads(opening + rest)
        if answer.keys() & {"decision", "continue", "hookSpecificOutput"}:
            return _of_json(hook, answer, name)
    return None


def _of_json(hook: Hook, answer: ev.Json, name: str) -> HookAnswer:
    given = answer.get("hookSpecificOutput") or {}
    specific = {key: value for key, value in given.items() if _is_heeded(hook, key, value)}
    verdict, ignored = _verdict(hook, answer.get("decision"), specific.get("permissionDecision"))
    ignored += (key for key in answer if key not in _ALWAYS_HEEDED)
    ignored += (key for key in given if key not in specific and key != "hookEventName" and given[key] is not None)
    if not isinstance(answer.get("continue"), bool | None):
        ignored.append(f"continue {json.dumps(answer['continue'])}")
    reason = clip(str(specific.get("permissionDecisionReason") or answer.get("reason") or ""), limits.HOOK_OUTPUT_CHARS)
    said = HookAnswer(
        context=clip(str(specific.get("additionalContext", "")), limits.HOOK_OUTPUT_CHARS),
        arguments=specific.get("updatedInput"),
    )
    if verdict == "deny":
        said = said._replace(block=reason or f"{name} blocked it.")
    elif verdict:
        said = said._replace(permission=verdict, why_ask=reason if verdict == "ask" else "")
    if answer.get("continue") is False:
        said = said._replace(stop=str(answer.get("stopReason") or reason or f"{name} ended the turn."))
    if answer.get("systemMessage"):
        said = said._replace(notices=(ev.Notice(text=str(answer["systemMessage"])),))
    output = specific.get("updatedToolOutput", specific.get("updatedMCPToolOutput"))
    if output is not None:
        said = said._replace(output=_as_output(output))
    if ignored:
        fields = one_line(", ".join(ignored), 200)
        said = said._replace(unheeded=(f"{name} answered with {fields}, which shortlog does not honour there.",))
    return said


def _verdict(hook: Hook, decision: object, permission: object) -> tuple[str, list[str]]:
    """The stricter of the two, and those of them that are not honoured. One that is not known asks."""
    verdicts: set[str] = set()
    ignored = []
    for field, value, meanings in (
        ("decision", decision, _DECISIONS),
        ("permissionDecision", permission, _PERMISSIONS),
    ):
        if value:
            verdict = meanings.get(str(value), "ask")
            verdicts.add(verdict)
            if str(value) not in meanings or (verdict == "ask" and hook.event != "PreToolUse"):
                ignored.append(f"{field} {json.dumps(value)}")
    return _strictest(verdicts), ignored


def _is_heeded(hook: Hook, key: str, value: object) -> bool:
    usable = isinstance(value, dict) if key == "updatedInput" else value is not None
    return usable and not hook.in_background and hook.event in _SPECIFIC.get(key, ())


def _as_output(value: object) -> str:
    """A replacement is text, a `tool_response` as the hook was given it, or an MCP server's content."""
    match value:
        case str():
            return value
        case list():
            return "\n".join(map(_as_output, value))
        case {"stdout": str(stdout), **rest}:
            return "\n".join(filter(None, (stdout, str(rest.get("stderr") or ""))))
        case {"output": inner} | {"content": inner} | {"text": inner}:
            return _as_output(inner)
    return json.dumps(value, ensure_ascii=False)


def combined(answers: Sequence[HookAnswer]) -> HookAnswer:
    """Of two that replace the same thing, the later in the settings counts."""

    def joined(field: str) -> str:
        return _each_once(getattr(each, field) for each in answers)

    return HookAnswer(
        block=joined("block"),
        permission=_strictest({each.permission for each in answers}),
        why_ask=joined("why_ask"),
        context=joined("context"),
        arguments=next((each.arguments for each in reversed(answers) if each.arguments is not None), None),
        stop=joined("stop"),
        notices=tuple(notice for each in answers for notice in each.notices),
        output=next((each.output for each in reversed(answers) if each.output is not None), None),
    )


def _strictest(verdicts: Container[str]) -> str:
    return next((each for each in _STRICTEST_FIRST if each in verdicts), "")


def _each_once(texts: Iterable[str]) -> str:
    """The texts that are not empty, one to a line."""
    return "\n".join(dict.fromkeys(filter(None, texts)))
