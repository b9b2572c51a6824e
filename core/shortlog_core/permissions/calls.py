"""Whether a call runs, asks or is refused."""

from shortlog_core.permissions import rules
from shortlog_core.permissions.commands import decide_command, parts_that_ask
from shortlog_core.permissions.places import Disk
from shortlog_core.permissions.policy import (
    ALLOW,
    Decision,
    Policy,
    RealPath,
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
    access, name, real = use.access, use.spec.name, disk.real
    judge = decide_listing if access.names_only else decide_read
    parts = [judge(absolute(path, policy), policy, real) for path in access.reads]
    for path in access.writes:
        place = absolute(path, policy)
        parts.append(decide_edit(place, policy, real, exists=disk.exists(real(place))))
    if access.script:
        parts.append(decide_command(access.script, _folder(access, policy, real), policy, disk))
    if access.unknown:
        parts.append(Decision("ask", "", ("tool", name), f"any call of {name}", (name,)))
    if access.url:
        parts.append(decide_fetch(access, policy))
    whole = by_rules(policy, lambda rule, _: rules.covers_tool(rule, use.spec))
    if denied := next((each for each in (*parts, whole) if each and each.verdict == "deny"), None):
        return denied
    if policy.mode == "plan" and not _only_reads(access, policy, disk):
        return Decision("deny", "plan mode allows only reading; describe the change instead")
    settled = (_settled(part, whole, access, policy) for part in parts or [ALLOW])
    return max(settled, key=lambda decision: (decision.verdict == "ask", bool(decision.reason)))


def _settled(part: Decision, whole: Decision | None, access: Access, policy: Policy) -> Decision:
    """`whole` is what a rule says of every call of the tool."""
    if policy.mode == "yolo" and not part.even_in_yolo:
        return ALLOW
    if whole and (whole.verdict == "ask" or (part.grant and not access.writes)):
        return whole
    return ALLOW if part.grant in policy.granted else part


def _folder(access: Access, policy: Policy, real: RealPath) -> str:
    return real(absolute(access.folder or ".", policy))


def _only_reads(access: Access, policy: Policy, disk: Disk) -> bool:
    if access.writes or access.unknown:
        return False
    unaided = policy._replace(allow=(), granted=frozenset())
    return not access.script or parts_that_ask(access.script, _folder(access, policy, disk.real), unaided, disk) == []
