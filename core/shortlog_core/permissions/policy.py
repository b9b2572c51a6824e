"""The permission policy, and its decisions on a path or a host. A deny rule beats an ask rule, which beats allow."""

import posixpath
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from shortlog_core.events import Mode
from shortlog_core.permissions import rules
from shortlog_core.permissions.hosts import host_of, nearness
from shortlog_core.permissions.rules import Rule, inside
from shortlog_core.permissions.saved_rules import rules_for_path
from shortlog_core.secrets import is_secret_file
from shortlog_core.text import short_path
from shortlog_core.tools.spec import Access

RealPath = Callable[[str], str]  # follows symbolic links; the shell passes os.path.realpath

_PROTECTED_FOLDERS = {".git", ".shortlog", ".claude"}
_WORKTREES = "/.claude/worktrees/"  # Claude Code keeps ordinary checkouts there
_REASON_SECRETS = "it may hold secrets"
_REASON_OUTSIDE = "it is outside the project"


class Grant(NamedTuple):
    """A permission for the rest of the session, which the user gives by answering `a` to a question."""

    kind: Literal["read", "list", "edit", "command", "prefix", "host", "tool"]
    subject: str = ""  # the path, the command or its first words, the host, or the tool's name
    place: str = ""  # a command's folder, or the private address that a host leads to


EDITS = Grant("edit")  # all edits inside the project


class Policy(NamedTuple):
    """Everything that decides whether a call may run, except the state of the file system."""

    root: str
    home: str
    mode: Mode = "default"
    allow: tuple[Rule, ...] = ()
    ask: tuple[Rule, ...] = ()
    deny: tuple[Rule, ...] = ()
    protected: tuple[str, ...] = ()  # the user's settings and shortlog's own data
    readable: tuple[str, ...] = ()  # folders outside the project that may be read without asking: skills and logs
    granted: frozenset[Grant] = frozenset()
    added: tuple[str, ...] = ()  # folders from --add-dir, which count as part of the project
    ignores_case: bool = False  # the file system is case-insensitive

    @property
    def anchors(self) -> rules.Anchors:
        return rules.Anchors(self.root, self.home, self.ignores_case)

    def owns(self, path: str) -> bool:
        """Whether the path is inside the project or an added folder."""
        return any(inside(path, folder) for folder in (self.root, *self.added))


class Decision(NamedTuple):
    verdict: Literal["allow", "ask", "deny"]
    reason: str = ""
    grant: Grant | None = None  # what the answer `a` would allow; None if `a` is not offered, as under an ask rule
    grant_text: str = ""  # the grant, in the words that the question shows
    rules: tuple[str, ...] = ()  # the allow rules that the answer `always` would save
    even_in_yolo: bool = False  # ask even in yolo mode, since the call might break a deny rule

    @property
    def asks_by_default(self) -> bool:
        """Whether the call asks only because nothing allows it. Unlike an ask rule's question, this offers a grant."""
        return self.grant is not None


ALLOW = Decision("allow")


def with_rules(
    policy: Policy, allow: Iterable[Rule], ask: Iterable[Rule], deny: Iterable[Rule], real: RealPath
) -> Policy:
    """The policy with these rules in force."""

    def resolved(written: Iterable[Rule], *, restrictive: bool) -> tuple[Rule, ...]:
        return tuple(rules.with_real_folder(rule, policy.anchors, real, restrictive=restrictive) for rule in written)

    return policy._replace(
        allow=resolved(allow, restrictive=False),
        ask=resolved(ask, restrictive=True),
        deny=resolved(deny, restrictive=True),
    )


def absolute(path: str, policy: Policy, folder: str = "") -> str:
    """`path` made absolute. A relative path starts at `folder`, or else at the project's root."""
    if path == "~" or path.startswith("~/"):
        path = policy.home + path.removeprefix("~")
    return posixpath.join(folder or policy.root, path)


def may_print(path: str, searched: str, policy: Policy, real: RealPath) -> bool:
    """Whether a search may show the contents of the file `path`. `searched` is the file or folder being searched.

    The search has already been allowed, so `searched` counts as readable even if it is outside the project.
    """
    widened = policy._replace(readable=(*policy.readable, real(searched)))
    decision = decide_read(path, widened, real)
    if decision.verdict == "ask":  # no question is asked here, so the user must have consented already
        return policy.mode == "yolo" or path == searched or decision.grant in policy.granted
    return decision.verdict == "allow"


def may_name(path: str, policy: Policy) -> bool:
    """Whether a listing may show the file's name."""
    denying = (rule for rule in policy.deny if rule.kind == rules.READ)
    return not any(rules.covers_path(rule, path, policy.anchors, restrictive=True) for rule in denying)


def restriction(policy: Policy, covers: Callable[[Rule], bool]) -> Decision | None:
    """The decision of the first deny or ask rule for which `covers` is true, or None if there is none."""
    for rule in policy.deny:
        if covers(rule):
            return Decision("deny", f"the rule {rule.text} forbids it")
    for rule in policy.ask:
        if covers(rule):
            return Decision("ask", f"the rule {rule.text} says to ask")
    return None


def by_rules(policy: Policy, covers: Callable[[Rule], bool]) -> Decision | None:
    """The decision of the strictest rule for which `covers` is true, or None if there is none."""
    restricted = restriction(policy, covers)
    if restricted:
        return restricted
    if any(covers(rule) for rule in policy.allow):
        return ALLOW
    return None


def path_restriction(kind: str, path: str, policy: Policy, real: RealPath) -> Decision | None:
    """The decision of a deny or ask rule that matches the path, either as written or with symlinks resolved."""

    def covers(rule: Rule) -> bool:
        if rule.kind != kind:
            return False
        forms = {real(path), posixpath.normpath(path)}
        return any(rules.covers_path(rule, form, policy.anchors, restrictive=True) for form in forms)

    return restriction(policy, covers)


def _matching_allow_rules(kind: str, target: str, policy: Policy) -> list[Rule]:
    """The allow rules of this kind that match `target`, a path whose symlinks are resolved."""
    of_kind = (rule for rule in policy.allow if rule.kind == kind)
    return [rule for rule in of_kind if rules.covers_path(rule, target, policy.anchors, restrictive=False)]


def decide_read(path: str, policy: Policy, real: RealPath) -> Decision:
    restricted = path_restriction(rules.READ, path, policy, real)
    if restricted:
        return restricted
    target = real(path)
    if _matching_allow_rules(rules.READ, target, policy):
        return ALLOW
    if is_secret_file(target) or is_secret_file(path):
        reason = _REASON_SECRETS
    elif policy.owns(target) or any(inside(target, folder) for folder in policy.readable):
        return ALLOW
    else:
        reason = _REASON_OUTSIDE
    return Decision(
        "ask",
        reason,
        grant=Grant("read", target),
        grant_text=f"reading {short_path(target, policy.root)}",
        rules=rules_for_path(rules.READ, target),
    )


def decide_listing(path: str, policy: Policy, real: RealPath) -> Decision:
    """The decision on listing the names in a folder.

    Allowing a listing must not allow reading the files. No rule can express that, so `always` is not offered.
    """
    reading = decide_read(path, policy, real)
    if not reading.asks_by_default:  # reading is allowed, or a rule restricts it; the same then holds for listing
        return reading
    if reading.grant in policy.granted:  # the user has allowed reading the folder, which includes listing it
        return reading
    target = real(path)
    grant_text = f"listing {short_path(target, policy.root)}"
    return Decision("ask", reading.reason, grant=Grant("list", target), grant_text=grant_text)


def decide_fetch(access: Access, policy: Policy) -> Decision:
    """The decision on fetching a URL. `access.address` is set once the host has resolved to a private IP address."""
    host = host_of(access.url)

    def covers(rule: Rule) -> bool:
        # A saved rule does not cover a private address: the user who answered `always` saw only the host's name.
        if rule.saved and access.address:
            return False
        return rules.covers_host(rule, host)

    rule_decision = by_rules(policy, covers)
    if rule_decision:
        return rule_decision
    asking = Decision("ask", grant=Grant("host", str(host), place=access.address), grant_text=f"any page at {host}")
    if access.address:
        return asking._replace(reason=f"it leads to {access.address}, {nearness(access.address)}")
    private_kind = nearness(host.name)
    reason = f"it is {private_kind}" if private_kind else ""
    return asking._replace(reason=reason, rules=(f"{rules.FETCH}(domain:{host})",))


def decide_edit(path: str, policy: Policy, real: RealPath, *, exists: bool) -> Decision:
    """The decision on changing a file.

    Whether an edit works, and how many lines it changes, reveals something of the file's contents. So the rules on
    reading apply too.
    """
    restricted = path_restriction(rules.EDIT, path, policy, real)
    reading = decide_read(path, policy, real)
    if restricted and restricted.verdict == "deny":
        return restricted
    if reading.verdict == "deny":
        return reading
    if restricted:
        return restricted
    # A file that does not exist yet has no contents to reveal.
    rule_asks_before_reading = reading.verdict == "ask" and not reading.asks_by_default
    if exists and rule_asks_before_reading:
        return reading
    holds_secrets = exists and reading.reason == _REASON_SECRETS and reading.grant not in policy.granted
    return _decide_unrestricted_edit(path, real(path), policy, holds_secrets=holds_secrets)


def _decide_unrestricted_edit(path: str, target: str, policy: Policy, *, holds_secrets: bool) -> Decision:
    """The decision on an edit that no deny or ask rule covers. `target` is `path` with symlinks resolved."""
    ask_for_this_file = Decision(
        "ask",
        grant=Grant("edit", target),
        grant_text=f"editing {short_path(target, policy.root)}",
        rules=rules_for_path(rules.EDIT, target),
    )
    if _is_protected(path, target, policy):  # no allow rule applies here, so `always` has none to save
        return ask_for_this_file._replace(reason="it can change what runs without asking", rules=())
    allowing = _matching_allow_rules(rules.EDIT, target, policy)
    if holds_secrets and not any(map(_names_secrets, allowing)):
        return ask_for_this_file._replace(reason=_REASON_SECRETS)
    if allowing:
        return ALLOW
    if not policy.owns(target):
        return ask_for_this_file._replace(reason=_REASON_OUTSIDE)
    if policy.mode == "auto-edit":
        return ALLOW
    ask_for_all_edits = ask_for_this_file._replace(grant=EDITS, grant_text="all edits in this project")
    if inside(target, policy.root):
        return ask_for_all_edits._replace(rules=(f"{rules.EDIT}(./**)",))
    return ask_for_all_edits  # `./**` would not cover an added folder, so `always` saves a rule for this file only


def _is_protected(path: str, target: str, policy: Policy) -> bool:
    """Whether the file is git's or an agent's own. Case is ignored, since the file system may ignore it too."""
    for form in (target, posixpath.normpath(path)):
        name = f"/{short_path(form, policy.root)}".lower()
        parts = name.replace(_WORKTREES, "/").split("/")
        if _PROTECTED_FOLDERS.intersection(parts):
            return True
    return any(inside(target.lower(), folder.lower()) for folder in policy.protected)


def _names_secrets(rule: Rule) -> bool:
    """Whether the rule explicitly names a secret file, as `Edit(.env)` does and `Edit(./**)` does not."""
    return is_secret_file(rule.pattern or "")
