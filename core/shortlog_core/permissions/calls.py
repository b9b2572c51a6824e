"""Whether a call runs, asks or is refused."""

from collections.abc import Iterator

from shortlog_core.permissions import rules
from shortlog_core.permissions.commands import decide_command
from shortlog_core.permissions.parts import parts_that_ask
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
from shortlog_core.tools.spec import Access, Use


def decide(use: Use, policy: Policy, disk: Disk) -> Decision:
    """The strictest of the decisions on each thing that the call would touch."""
    decisions = list(_decide_each_access(use, policy, disk)) or [ALLOW]
    on_the_tool = by_rules(policy, lambda rule: rules.covers_tool(rule, use.spec))
    for decision in (*decisions, on_the_tool):
        if decision and decision.verdict == "deny":
            return decision
    if policy.mode == "plan" and not _only_reads(use.access, policy, disk):
        return Decision("deny", "plan mode allows only reading; describe the change instead")
    settled = (_settled(decision, on_the_tool, use.access, policy) for decision in decisions)
    return max(settled, key=_strictness)


def _decide_each_access(use: Use, policy: Policy, disk: Disk) -> Iterator[Decision]:
    access = use.access
    decide_look = decide_listing if access.names_only else decide_read
    for path in access.reads:
        yield decide_look(absolute(path, policy), policy, disk.real)
    for path in access.writes:
        place = absolute(path, policy)
        yield decide_edit(place, policy, disk.real, exists=disk.exists(disk.real(place)))
    if access.script:
        yield decide_command(access.script, _folder(access, policy, disk), policy, disk)
    if access.unknown:
        name = use.spec.name
        yield Decision("ask", grant=Grant("tool", name), grant_text=f"any call of {name}", rules=(name,))
    if access.url:
        yield decide_fetch(access, policy)


def _settled(decision: Decision, on_the_tool: Decision | None, access: Access, policy: Policy) -> Decision:
    """What remains of a decision after the mode, a rule on every call of the tool, and the user's earlier answers."""
    if policy.mode == "yolo" and not decision.even_in_yolo:
        return ALLOW
    if on_the_tool:
        # Allowing a whole tool does not override an ask rule, and `decide_edit` has already weighed it for an edit.
        can_be_waived = decision.grant and not access.writes
        if on_the_tool.verdict == "ask" or can_be_waived:
            return on_the_tool
    if decision.grant in policy.granted:
        return ALLOW
    return decision


def _strictness(decision: Decision) -> tuple[bool, bool]:
    """A sort key: a question beats none, and a question with a reason beats one without."""
    return decision.verdict == "ask", bool(decision.reason)


def _folder(access: Access, policy: Policy, disk: Disk) -> str:
    return disk.real(absolute(access.folder or ".", policy))


def _only_reads(access: Access, policy: Policy, disk: Disk) -> bool:
    if access.writes or access.unknown:
        return False
    if not access.script:
        return True
    nothing_allowed = policy._replace(allow=(), granted=frozenset())
    return parts_that_ask(access.script, _folder(access, policy, disk), nothing_allowed, disk) == []
