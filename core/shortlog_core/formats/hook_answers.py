"""Reading a hook's answer from its exit status and its output, following Claude Code's hook protocol."""

import json
from collections.abc import Container, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.permissions.policy import Decision
from shortlog_core.settings.hooks import Hook
from shortlog_core.text import clip, one_line

_BLOCKING_STATUS = 2
_STRICTEST_FIRST = ("deny", "ask", "allow")
_UNREADABLE = (ValueError, AttributeError, RecursionError)  # from invalid JSON, or JSON of the wrong shape

# The events at which an answer can have each effect. To "block" is to refuse one action, and to "stop" is to end the
# whole turn.
_OUTPUT_IS_CONTEXT = ("SessionStart", "UserPromptSubmit")  # plain stdout is passed to the model
_AFTER_A_CALL = ("PostToolUse", "PostToolUseFailure")
_CAN_BLOCK = ("UserPromptSubmit", "PreToolUse", *_AFTER_A_CALL, "PostToolBatch", "Stop", "SubagentStop")
_CAN_STOP = (*_CAN_BLOCK, "PreCompact")

# The top-level fields of a JSON answer. `suppressOutput` needs no handling: a hook's stdout is never displayed.
_TOP_LEVEL_FIELDS = {
    "continue",
    "stopReason",
    "decision",
    "reason",
    "systemMessage",
    "suppressOutput",
    "hookSpecificOutput",
}
# The fields of `hookSpecificOutput`, and the events at which each has an effect.
_SPECIFIC_FIELDS = {
    "permissionDecision": _CAN_BLOCK,
    "permissionDecisionReason": _CAN_BLOCK,
    "updatedInput": ("PreToolUse",),
    "additionalContext": (*_OUTPUT_IS_CONTEXT, "PreToolUse", *_AFTER_A_CALL, "PostToolBatch"),
    "updatedToolOutput": _AFTER_A_CALL,
    "updatedMCPToolOutput": _AFTER_A_CALL,
}
# For each of the two fields that can give a verdict: from the field's value to our verdict.
# `"decision": "approve"` skips the permission question. `"decision": "allow"` only means that the hook does not block,
# so it maps to "", no verdict.
_VERDICTS = {
    "decision": {"block": "deny", "deny": "deny", "approve": "allow", "allow": ""},
    "permissionDecision": {"deny": "deny", "ask": "ask", "allow": "allow"},
}


class Ended(NamedTuple):
    """How a hook's process ended."""

    exit_code: int | None  # None if shortlog killed it, for a timeout or for too much output
    stdout: str = ""
    stderr: str = ""
    flooded: bool = False  # it was killed for too much output


class HookAnswer(NamedTuple):
    """The answer of one hook, or the combined answer of all the hooks for an event."""

    block: str = ""  # why the hook blocks the action; "" if it does not
    permission: str = ""  # "allow", "ask" or ""
    why_ask: str = ""
    context: str = ""  # extra text for the model
    arguments: ev.Json | None = None  # replacement arguments for the tool call
    stop: str = ""  # why the hook ends the whole turn; "" if it does not
    notices: tuple[ev.Notice, ...] = ()
    output: str | None = None  # replacement output for the tool call
    warnings: tuple[str, ...] = ()  # about parts of the answer that have no effect

    @property
    def objection(self) -> str:
        """Why the hook blocks the action or ends the turn, or "" if it does neither."""
        return _join_distinct([self.block, self.stop])

    def overrule(self, decision: Decision) -> Decision:
        """The permission decision, adjusted by this answer.

        A hook cannot override a deny rule, plan mode, or a rule that says to ask.
        """
        if decision.verdict == "deny":
            return decision
        if self.permission == "ask":
            reason = "a hook says to ask"
            if self.why_ask:
                reason += f": {one_line(self.why_ask)}"
            return Decision("ask", reason)
        # A decision's `grant` is what the user could allow for the session. It has none if an ask rule applies.
        hook_may_allow = bool(decision.grant)
        if self.permission == "allow" and hook_may_allow:
            return Decision("allow")
        return decision


def read_answer(hook: Hook, ended: Ended) -> HookAnswer:
    stderr = _clipped(ended.stderr.strip())
    if ended.exit_code not in (0, _BLOCKING_STATUS):
        return _answer_for_failure(hook, _failure_text(hook, ended, stderr))
    answer = _of_stdout(hook, ended.stdout.strip())
    if ended.exit_code == _BLOCKING_STATUS:
        reason = _join_distinct([stderr, answer.block]) or answer.stop or f"{_name(hook)} blocked it."
        answer = answer._replace(block=reason, permission="")
    if _objection_has_no_effect(hook, answer):
        warning = f"{_name(hook)} cannot stop anything, but says: {one_line(answer.objection, 500)}"
        answer = answer._replace(warnings=(*answer.warnings, warning))
    return answer


def _name(hook: Hook) -> str:
    return f"The {hook.event} hook `{one_line(hook.text, 60)}`"


def _clipped(text: object) -> str:
    return clip(str(text), limits.HOOK_OUTPUT_CHARS)


def _answer_for_failure(hook: Hook, failure: str) -> HookAnswer:
    block = failure if hook.failure_blocks else ""  # set by `"onFailure": "block"`
    return HookAnswer(block=block, notices=(ev.Notice(text=failure, level="warning"),))


def _failure_text(hook: Hook, ended: Ended, stderr: str) -> str:
    if ended.flooded:
        return f"{_name(hook)} printed more than {limits.size(limits.HOOK_PRINTED_BYTES)}, and was ended."
    if ended.exit_code is None:
        how = f"timed out after {hook.timeout:g} s"
    else:
        how = f"failed with exit code {ended.exit_code}"
    last_line = one_line(stderr.split("\n")[-1])
    return f"{_name(hook)} {how}. {last_line}".strip()


def _objection_has_no_effect(hook: Hook, answer: HookAnswer) -> bool:
    """Whether the hook tries to block or stop, but runs in the background or at an event that does not allow it."""
    if answer.block and (hook.in_background or hook.event not in _CAN_BLOCK):
        return True
    return bool(answer.stop) and (hook.in_background or hook.event not in _CAN_STOP)


def _of_stdout(hook: Hook, stdout: str) -> HookAnswer:
    context = _clipped(stdout) if hook.event in _OUTPUT_IS_CONTEXT else ""
    if stdout.startswith("{"):
        try:
            return _of_json(hook, json.loads(stdout))
        except _UNREADABLE:
            failure = f"{_name(hook)} printed JSON that cannot be read."
            return _answer_for_failure(hook, failure)._replace(context=context)
    if context and hook.in_background:
        return HookAnswer(warnings=(f"{_name(hook)} is async, so the model does not get what it prints.",))
    answer = _json_after_other_lines(hook, stdout)
    if answer is None:
        return HookAnswer(context=context)
    return answer


def _json_after_other_lines(hook: Hook, stdout: str) -> HookAnswer | None:
    """The JSON answer that follows other output, such as a shell profile's greeting, or None if there is none."""
    _, opening_brace, rest = stdout.partition("\n{")
    with suppress(*_UNREADABLE):
        fields = json.loads(opening_brace + rest)
        looks_like_an_answer = fields.keys() & {"decision", "continue", "hookSpecificOutput"}
        if looks_like_an_answer:
            return _of_json(hook, fields)
    return None


def _of_json(hook: Hook, top_level: ev.Json) -> HookAnswer:
    """Reads an answer that a hook printed as JSON."""
    specific = top_level.get("hookSpecificOutput") or {}
    honoured = {field: value for field, value in specific.items() if _is_honoured(hook, field, value)}
    answer = HookAnswer(context=_clipped(honoured.get("additionalContext", "")), arguments=honoured.get("updatedInput"))

    reason = _clipped(honoured.get("permissionDecisionReason") or top_level.get("reason") or "")
    verdict_fields = _verdict_fields(top_level, honoured)
    verdict = _strictest({_verdict_of(field, value) for field, value in verdict_fields.items()})
    if verdict == "deny":
        answer = answer._replace(block=reason or f"{_name(hook)} blocked it.")
    elif verdict == "ask":
        answer = answer._replace(permission="ask", why_ask=reason)
    elif verdict == "allow":
        answer = answer._replace(permission="allow")

    if top_level.get("continue") is False:
        answer = answer._replace(stop=str(top_level.get("stopReason") or reason or f"{_name(hook)} ended the turn."))
    if top_level.get("systemMessage"):
        answer = answer._replace(notices=(ev.Notice(text=str(top_level["systemMessage"])),))
    output = honoured.get("updatedToolOutput", honoured.get("updatedMCPToolOutput"))
    if output is not None:
        answer = answer._replace(output=_as_output(output))

    ignored = [*_ignored_verdicts(hook, verdict_fields), *_ignored_fields(top_level, specific, honoured)]
    if ignored:
        listed = one_line(", ".join(ignored), 200)
        warning = f"{_name(hook)} answered with {listed}, which shortlog does not honour there."
        answer = answer._replace(warnings=(warning,))
    return answer


def _is_honoured(hook: Hook, field: str, value: object) -> bool:
    """Whether shortlog acts on this field of the hook's `hookSpecificOutput`."""
    if hook.in_background or hook.event not in _SPECIFIC_FIELDS.get(field, ()):
        return False
    if field == "updatedInput":
        return isinstance(value, dict)
    return value is not None


def _verdict_fields(top_level: ev.Json, honoured: ev.Json) -> ev.Json:
    """The `decision` and `permissionDecision` fields, leaving out any that is missing or empty."""
    both = {"decision": top_level.get("decision"), "permissionDecision": honoured.get("permissionDecision")}
    return {field: value for field, value in both.items() if value}


def _verdict_of(field: str, value: object) -> str:
    """The verdict for a field's value. An unknown value gives "ask", since it is not safe to read it as "allow"."""
    return _VERDICTS[field].get(str(value), "ask")


def _ignored_verdicts(hook: Hook, verdict_fields: ev.Json) -> list[str]:
    """The verdict fields that have no effect, as text for a warning."""
    ignored = []
    for field, value in verdict_fields.items():
        is_unknown = str(value) not in _VERDICTS[field]
        cannot_ask_here = _verdict_of(field, value) == "ask" and hook.event != "PreToolUse"
        if is_unknown or cannot_ask_here:
            ignored.append(f"{field} {json.dumps(value)}")
    return ignored


def _ignored_fields(top_level: ev.Json, specific: ev.Json, honoured: ev.Json) -> list[str]:
    ignored = [field for field in top_level if field not in _TOP_LEVEL_FIELDS]
    for field, value in specific.items():
        asks_for_something = field != "hookEventName" and value is not None
        if asks_for_something and field not in honoured:
            ignored.append(field)
    if not isinstance(top_level.get("continue"), bool | None):
        ignored.append(f"continue {json.dumps(top_level['continue'])}")
    return ignored


def _as_output(value: object) -> str:
    """A hook's replacement output as text. `value` is a string, a `tool_response` object, or MCP content blocks."""
    match value:
        case str():
            return value
        case list():
            return "\n".join(_as_output(item) for item in value)
        case {"stdout": str(stdout), **rest}:
            stderr = str(rest.get("stderr") or "")
            return "\n".join(text for text in (stdout, stderr) if text)
        case {"output": inner} | {"content": inner} | {"text": inner}:
            return _as_output(inner)
    return json.dumps(value, ensure_ascii=False)


def combined(answers: Sequence[HookAnswer]) -> HookAnswer:
    """Several hooks' answers as one.

    If two hooks both replace the arguments or the output, the hook that is listed later in the settings wins.
    """
    arguments = None
    output = None
    for answer in answers:
        if answer.arguments is not None:
            arguments = answer.arguments
        if answer.output is not None:
            output = answer.output
    return HookAnswer(
        block=_join_distinct(answer.block for answer in answers),
        permission=_strictest({answer.permission for answer in answers}),
        why_ask=_join_distinct(answer.why_ask for answer in answers),
        context=_join_distinct(answer.context for answer in answers),
        arguments=arguments,
        stop=_join_distinct(answer.stop for answer in answers),
        notices=tuple(notice for answer in answers for notice in answer.notices),
        output=output,
    )


def _strictest(verdicts: Container[str]) -> str:
    for verdict in _STRICTEST_FIRST:
        if verdict in verdicts:
            return verdict
    return ""


def _join_distinct(texts: Iterable[str]) -> str:
    """Joins the texts with newlines, leaving out empty ones and duplicates."""
    distinct = dict.fromkeys(text for text in texts if text)
    return "\n".join(distinct)
