"""The policy, and its decisions on a path or a host. Deny beats ask beats allow."""

import posixpath
from collections.abc import Callable
from typing import Literal, NamedTuple

from shortlog_core.events import Mode
from shortlog_core.permissions import rules
from shortlog_core.permissions.hosts import host_of, nearness
from shortlog_core.permissions.remembering import rule_for_path
from shortlog_core.permissions.rules import Rule, inside
from shortlog_core.secrets import is_secret_file
from shortlog_core.text import short_path
from shortlog_core.tools.spec import Access

RealPath = Callable[[str], str]  # follows symbolic links; the shell passes os.path.realpath

_PROTECTED_FOLDERS = {".git", ".shortlog"}


class Policy(NamedTuple):
    root: str
    home: str
    mode: Mode = "default"
    allow: tuple[Rule, ...] = ()
    ask: tuple[Rule, ...] = ()
    deny: tuple[Rule, ...] = ()
    protected: tuple[str, ...] = ()  # the user's settings and shortlog's own data
    readable: tuple[str, ...] = ()  # folders outside the project that the model is sent to: skills and logs
    granted: frozenset[tuple[str, ...]] = frozenset()  # what `a` allowed
    added: tuple[str, ...] = ()  # other folders that count as the project's

    def owns(self, path: str) -> bool:
        return any(inside(path, folder) for folder in (self.root, *self.added))


class Decision(NamedTuple):
    verdict: Literal["allow", "ask", "deny"]
    reason: str = ""
    grant: tuple[str, ...] = ()  # what `a` would allow; nothing where a rule says to ask
    grant_text: str = ""
    rules: tuple[str, ...] = ()  # what `always` would save


ALLOW = Decision("allow")


def absolute(path: str, policy: Policy, folder: str = "") -> str:
    return posixpath.join(folder or policy.root, policy.home + path[1:] if path[:2] in ("~", "~/") else path)


def may_print(path: str, searched: str, policy: Policy, real: RealPath) -> bool:
    """Whether a search that was allowed at `searched` may show what is in the file `path`."""
    decision = decide_read(path, policy._replace(readable=(*policy.readable, real(searched))), real)
    approved = policy.mode == "yolo" or path == searched or decision.grant in policy.granted
    return decision.verdict == "allow" or (decision.verdict == "ask" and approved)


def may_name(path: str, policy: Policy) -> bool:
    denied = (rule for rule in policy.deny if rule.kind == rules.READ)
    return not any(rules.covers_path(rule, path, policy.root, policy.home, True) for rule in denied)


def by_rules(policy: Policy, covers: Callable[[Rule, bool], bool]) -> Decision | None:
    if rule := next((rule for rule in policy.deny if covers(rule, True)), None):
        return Decision("deny", f"the rule {rule.text} forbids it")
    if rule := next((rule for rule in policy.ask if covers(rule, True)), None):
        return Decision("ask", f"the rule {rule.text} says to ask")
    return ALLOW if any(covers(rule, False) for rule in policy.allow) else None


def by_path_rules(kind: str, path: str, policy: Policy, real: RealPath) -> Decision | None:
    """An allow rule must hold for the real path; a deny or ask rule also counts if it names the link."""

    def covers(rule: Rule, restrictive: bool) -> bool:
        paths = {real(path), posixpath.normpath(path)} if restrictive else {real(path)}
        return rule.kind == kind and any(
            rules.covers_path(rule, p, policy.root, policy.home, restrictive) for p in paths
        )

    return by_rules(policy, covers)


def decide_read(path: str, policy: Policy, real: RealPath) -> Decision:
    if ruled := by_path_rules(rules.READ, path, policy, real):
        return ruled
    target = real(path)
    if is_secret_file(target) or is_secret_file(path):
        reason = "it may hold secrets"
    elif not any(inside(target, folder) for folder in (policy.root, *policy.added, *policy.readable)):
        reason = "it is outside the project"
    else:
        return ALLOW
    saved = tuple(filter(None, [rule_for_path(rules.READ, target)]))
    return Decision("ask", reason, ("read", target), f"reading {short_path(target, policy.root)}", saved)


def decide_fetch(access: Access, policy: Policy) -> Decision:
    host = host_of(access.url)
    if ruled := by_rules(policy, lambda rule, _: rules.covers_host(rule, host.name)):
        return ruled
    near = nearness(access.address or host.name)
    reason = f"it leads to {access.address}, {near}" if access.address else f"it is {near}" if near else ""
    grant = ("host", str(host), access.address)
    return Decision("ask", reason, grant, f"any page at {host}", (f"{rules.FETCH}(domain:{host.name})",))


def decide_edit(path: str, policy: Policy, real: RealPath) -> Decision:
    ruled, readable = (by_path_rules(kind, path, policy, real) for kind in (rules.EDIT, rules.READ))
    if ruled and ruled.verdict == "deny":
        return ruled
    if readable and readable.verdict == "deny":  # an edit's diff and errors would show the file
        return readable
    if ruled and ruled.verdict == "ask":
        return ruled
    target = real(path)
    this_file = (("edit", target), f"editing {short_path(target, policy.root)}")
    parts = {part.lower() for p in (target, posixpath.normpath(path)) for part in short_path(p, policy.root).split("/")}
    if parts & _PROTECTED_FOLDERS or any(inside(target, folder) for folder in policy.protected):
        return Decision("ask", "it can change what runs without asking", *this_file)
    if ruled:
        return ruled
    saved = tuple(filter(None, [rule_for_path(rules.EDIT, target)]))
    if not policy.owns(target):
        return Decision("ask", "it is outside the project", *this_file, saved)
    saved = (f"{rules.EDIT}(./**)",) if inside(target, policy.root) else saved
    return ALLOW if policy.mode == "auto-edit" else Decision("ask", "", ("edit",), "edits inside the project", saved)
