"""Whether a tool call runs, asks the user first, or is refused."""

from collections.abc import Iterator

from shortlog_core.bash.programs import script_only_looks
from shortlog_core.bash.safe import cannot_change_files
from shortlog_core.bash.script import Script
from shortlog_core.permissions import rules
from shortlog_core.permissions.commands import decide_command, in_simple_commands
from shortlog_core.permissions.parts import obstacles
from shortlog_core.permissions.places import Disk
from shortlog_core.permissions.policy import (
    ALLOW,
    Decision,
    Grant,
    Policy,
    absolute,
    by_rules,
    decide_edit,
    decide_fetch,
    decide_listing,
    decide_read,
)
from shortlog_core.permissions.sensitive import reason_for_care
from shortlog_core.tools.spec import Access, Use

_ONLY_READING = "plan mode allows only reading; describe the change instead"


def decide(use: Use, policy: Policy, disk: Disk) -> Decision:
    """The strictest of the decisions on each thing that the call would touch."""
    decisions = list(_decide_each_access(use, policy, disk)) or [ALLOW]
    # A rule with no pattern, such as a bare `Bash`, is about every call of the tool.
    tool_decision = by_rules(policy, lambda rule: rules.covers_tool(rule, use.spec))
    for decision in (*decisions, tool_decision):
        if decision and decision.verdict == "deny":
            return decision
    if policy.mode == "plan":
        reason = _why_plan_mode_refuses(use.access, policy, disk)
        if reason:
            return Decision("deny", reason)
    adjusted = (_adjusted(decision, tool_decision, use.access, policy) for decision in decisions)
    return max(adjusted, key=_strictness)


def _decide_each_access(use: Use, policy: Policy, disk: Disk) -> Iterator[Decision]:
    access = use.access
    decide_path = decide_listing if access.names_only else decide_read
    for path in access.reads:
        yield decide_path(absolute(path, policy), policy, disk.real)
    for path in access.writes:
        place = absolute(path, policy)
        yield decide_edit(place, policy, disk.real, exists=disk.exists(disk.real(place)))
    if access.script:
        yield _decide_script(access.script, _folder(access, policy, disk), policy, disk)
    if access.unknown:  # the tool may do anything, as an MCP tool may
        name = use.spec.name
        yield Decision("ask", grant=Grant("tool", name), grant_text=f"any call of {name}", rules=(name,))
    if access.url:
        yield decide_fetch(access, policy)


def _decide_script(script: Script, folder: str, policy: Policy, disk: Disk) -> Decision:
    decision = decide_command(script, folder, policy, disk)
    will_ask = decision.verdict == "ask" and policy.mode != "yolo"
    if will_ask and not decision.reason:
        return decision._replace(reason=reason_for_care(script, folder, policy, disk))
    return decision


def _adjusted(decision: Decision, tool_decision: Decision | None, access: Access, policy: Policy) -> Decision:
    """One access's decision, adjusted for the mode, a rule on the whole tool, and the user's earlier answers."""
    if policy.mode == "yolo" and not decision.even_in_yolo:
        return ALLOW
    if tool_decision:
        if tool_decision.verdict == "ask":
            return tool_decision
        # A rule allows the whole tool. That does not override an ask rule. Nor does it apply to a write, since
        # `decide_edit` has already weighed the allow rules.
        if decision.asks_by_default and not access.writes:
            return tool_decision
    if decision.grant in policy.granted:  # the user has already allowed this for the session
        return ALLOW
    return decision


def _strictness(decision: Decision) -> tuple[bool, bool]:
    """A sort key: "ask" is stricter than "allow", and among questions, one that gives a reason ranks higher."""
    return decision.verdict == "ask", bool(decision.reason)


def _folder(access: Access, policy: Policy, disk: Disk) -> str:
    """The real path of the folder in which the call's command would run."""
    return disk.real(absolute(access.folder or ".", policy))


def _why_plan_mode_refuses(access: Access, policy: Policy, disk: Disk) -> str:
    """The reason, or "" if the call is known to do nothing but read."""
    if access.writes or access.unknown:
        return _ONLY_READING
    if not access.script:
        return ""
    # With allow rules and earlier answers removed, only the commands known to be read-only run without asking.
    nothing_allowed = policy._replace(allow=(), granted=frozenset())
    folder = _folder(access, policy, disk)
    script = in_simple_commands(access.script, folder, policy, disk)
    obstacle = next(obstacles(script, folder, nothing_allowed, disk), None)
    if obstacle is None:
        return ""
    if cannot_change_files(script) or script_only_looks(script):
        return f"plan mode runs no command that needs approval: {obstacle.reason}"
    return _ONLY_READING
