"""The policy, and its decisions on a path or a host. Deny beats ask beats allow."""

import posixpath
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from shortlog_core.events import Mode
from shortlog_core.permissions import rules
from shortlog_core.permissions.hosts import host_of, nearness
from shortlog_core.permissions.rules import Rule, inside
from shortlog_core.permissions.saved_rules import rule_for_path
from shortlog_core.secrets import is_secret_file
from shortlog_core.text import short_path
from shortlog_core.tools.spec import Access

RealPath = Callable[[str], str]  # follows symbolic links; the shell passes os.path.realpath

_PROTECTED_FOLDERS = {".git", ".shortlog"}
_SECRETS = "it may hold secrets"
EDITS = ("edit",)  # the grant for all edits inside the project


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
    ignores_case: bool = False  # the disk does

    @property
    def anchors(self) -> rules.Anchors:
        return rules.Anchors(self.root, self.home, self.ignores_case)

    def owns(self, path: str) -> bool:
        return any(inside(path, folder) for folder in (self.root, *self.added))


class Decision(NamedTuple):
    verdict: Literal["allow", "ask", "deny"]
    reason: str = ""
    grant: tuple[str, ...] = ()  # what `a` would allow; nothing where a rule says to ask
    grant_text: str = ""
    rules: tuple[str, ...] = ()  # what `always` would save
    even_in_yolo: bool = False  # a deny rule may be at stake


ALLOW = Decision("allow")


def with_rules(
    policy: Policy, allow: Iterable[Rule], ask: Iterable[Rule], deny: Iterable[Rule], real: RealPath
) -> Policy:
    """The policy with these rules in force."""

    def resolved(some: Iterable[Rule], *, restrictive: bool) -> tuple[Rule, ...]:
        return tuple(rules.with_real_folder(rule, policy.anchors, real, restrictive=restrictive) for rule in some)

    return policy._replace(
        allow=resolved(allow, restrictive=False),
        ask=resolved(ask, restrictive=True),
        deny=resolved(deny, restrictive=True),
    )


def absolute(path: str, policy: Policy, folder: str = "") -> str:
    return posixpath.join(folder or policy.root, policy.home + path[1:] if path[:2] in ("~", "~/") else path)


def may_print(path: str, searched: str, policy: Policy, real: RealPath) -> bool:
    """Whether a search that was allowed at `searched` may show what is in the file `path`."""
    decision = decide_read(path, policy._replace(readable=(*policy.readable, real(searched))), real)
    approved = policy.mode == "yolo" or path == searched or decision.grant in policy.granted
    return decision.verdict == "allow" or (decision.verdict == "ask" and approved)


def may_name(path: str, policy: Policy) -> bool:
    denied = (rule for rule in policy.deny if rule.kind == rules.READ)
    return not any(rules.covers_path(rule, path, policy.anchors, restrictive=True) for rule in denied)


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
            rules.covers_path(rule, each, policy.anchors, restrictive=restrictive) for each in paths
        )

    return by_rules(policy, covers)


def decide_read(path: str, policy: Policy, real: RealPath) -> Decision:
    if ruled := by_path_rules(rules.READ, path, policy, real):
        return ruled
    target = real(path)
    if is_secret_file(target) or is_secret_file(path):
        reason = _SECRETS
    elif not any(inside(target, folder) for folder in (policy.root, *policy.added, *policy.readable)):
        reason = "it is outside the project"
    else:
        return ALLOW
    saved = tuple(filter(None, [rule_for_path(rules.READ, target)]))
    return Decision("ask", reason, ("read", target), f"reading {short_path(target, policy.root)}", saved)


def decide_listing(path: str, policy: Policy, real: RealPath) -> Decision:
    """As for reading, but an answer does not allow a search there. No rule can say that."""
    reading = decide_read(path, policy, real)
    if not reading.grant or reading.grant in policy.granted:
        return reading
    target = real(path)
    return Decision("ask", reading.reason, ("list", target), f"listing {short_path(target, policy.root)}")


def decide_fetch(access: Access, policy: Policy) -> Decision:
    host = host_of(access.url)

    def covers(rule: Rule, _: bool) -> bool:
        unshown = rule.saved and access.address  # its question showed a name, and not where that leads
        return rules.covers_host(rule, host) and not unshown

    if ruled := by_rules(policy, covers):
        return ruled
    near = nearness(access.address or host.name)
    grant = ("host", str(host), access.address)
    if access.address:
        return Decision("ask", f"it leads to {access.address}, {near}", grant, f"any page at {host}")
    reason = f"it is {near}" if near else ""
    return Decision("ask", reason, grant, f"any page at {host}", (f"{rules.FETCH}(domain:{host})",))


def decide_edit(path: str, policy: Policy, real: RealPath, *, exists: bool) -> Decision:
    """Whether an edit works, and how many lines it changes, tells of what is in the file. So reading counts too."""
    ruled = by_path_rules(rules.EDIT, path, policy, real)
    reading = decide_read(path, policy, real)
    if ruled and ruled.verdict == "deny":
        return ruled
    if reading.verdict == "deny":
        return reading
    if ruled and ruled.verdict == "ask":
        return ruled
    if exists and reading.verdict == "ask" and not reading.grant:  # a rule says so
        return reading
    target = real(path)
    this_file = (("edit", target), f"editing {short_path(target, policy.root)}")
    saved = tuple(filter(None, [rule_for_path(rules.EDIT, target)]))
    if _is_protected(path, target, policy):
        return Decision("ask", "it can change what runs without asking", *this_file)
    guarded = exists and reading.reason == _SECRETS and reading.grant not in policy.granted
    if guarded and not _allowed_by_name(path, policy, real):
        return Decision("ask", _SECRETS, *this_file, saved)
    if ruled:
        return ruled
    if not policy.owns(target):
        return Decision("ask", "it is outside the project", *this_file, saved)
    if policy.mode == "auto-edit":
        return ALLOW
    if inside(target, policy.root):
        saved = (f"{rules.EDIT}(./**)",)
    return Decision("ask", "", EDITS, "edits inside the project", saved)


def _is_protected(path: str, target: str, policy: Policy) -> bool:
    """In any case, since the disk may ignore it."""
    names = (short_path(each, policy.root).lower() for each in (target, posixpath.normpath(path)))
    parts = {part for name in names for part in name.split("/")}
    own = any(inside(target.lower(), folder.lower()) for folder in policy.protected)
    return own or bool(parts & _PROTECTED_FOLDERS)


def _allowed_by_name(path: str, policy: Policy, real: RealPath) -> bool:
    """Whether an allow rule means this file of secrets, as `Edit(.env)` does and `Edit(./**)` does not."""
    naming = tuple(rule for rule in policy.allow if is_secret_file(rule.pattern or ""))
    return by_path_rules(rules.EDIT, path, policy._replace(allow=naming), real) == ALLOW
