"""Whether a call runs, asks or is refused. Deny beats ask beats allow."""

import posixpath
import re
from collections.abc import Callable, Container, Iterator, Sequence
from itertools import chain
from typing import Literal, NamedTuple

from shortlog_core.bash import programs
from shortlog_core.bash.safe import paths_read
from shortlog_core.bash.script import Command, Script
from shortlog_core.bash.syntax import parse
from shortlog_core.events import Mode
from shortlog_core.permissions import rules
from shortlog_core.permissions.hosts import host_of, nearness
from shortlog_core.permissions.places import Disk, Places, matching
from shortlog_core.permissions.remembering import prefix_of, rule_for, rule_for_path
from shortlog_core.permissions.rules import Rule, inside
from shortlog_core.secrets import git_attributes, is_secret_file
from shortlog_core.text import short_path
from shortlog_core.tools.spec import Access, Use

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


def decide(use: Use, policy: Policy, disk: Disk) -> Decision:
    """The strictest of the decisions on each thing that the call would touch."""
    access, name, real = use.access, use.spec.name, disk.real
    parts = [decide_read(absolute(path, policy), policy, real) for path in access.reads]
    parts += [_edit(absolute(path, policy), policy, real) for path in access.writes]
    if access.script:
        parts.append(_shell(access.script, _folder(access, policy, real), policy, disk))
    if access.unknown:
        parts.append(Decision("ask", "", ("tool", name), f"any call of {name}", (name,)))
    if access.url:
        parts.append(_fetch(access, policy))
    whole = _by_rules(policy, lambda rule, _: rules.covers_tool(rule, use.spec))
    if denied := next((each for each in (*parts, whole) if each and each.verdict == "deny"), None):
        return denied
    if policy.mode == "plan" and not _only_reads(access, policy, disk):
        return Decision("deny", "plan mode allows only reading; describe the change instead")
    settled = (_settled(part, whole, access, policy) for part in parts or [ALLOW])
    return max(settled, key=lambda decision: (decision.verdict == "ask", bool(decision.reason)))


def _settled(part: Decision, whole: Decision | None, access: Access, policy: Policy) -> Decision:
    """`whole` is what a rule says of every call of the tool."""
    if policy.mode == "yolo" and part.reason != _UNPARSED:
        return ALLOW
    if whole and (whole.verdict == "ask" or (part.grant and not access.writes)):
        return whole
    return ALLOW if part.grant in policy.granted else part


def _folder(access: Access, policy: Policy, real: RealPath) -> str:
    return real(absolute(access.folder or ".", policy))


def may_print(path: str, searched: str, policy: Policy, real: RealPath) -> bool:
    """Whether a search that was allowed at `searched` may show what is in the file `path`."""
    decision = decide_read(path, policy._replace(readable=(*policy.readable, real(searched))), real)
    approved = policy.mode == "yolo" or path == searched or decision.grant in policy.granted
    return decision.verdict == "allow" or (decision.verdict == "ask" and approved)


def hidden_from_git(script: Script, policy: Policy) -> str:
    """Git attributes that keep secrets and denied files out of its diffs, where the command only looks."""
    looks = [command for command in script.commands if command.program == "git"]
    if not looks or script.writes or not all(map(programs.only_looks, looks)):
        return ""
    asked_for = any(is_secret_file(word) for command in looks for word in command.words)
    denied = (rule.pattern for rule in policy.deny if rule.kind == rules.READ and rule.pattern)
    return git_attributes(policy.mode != "yolo" and not asked_for, denied)


def may_name(path: str, policy: Policy) -> bool:
    denied = (rule for rule in policy.deny if rule.kind == rules.READ)
    return not any(rules.covers_path(rule, path, policy.root, policy.home, True) for rule in denied)


def _by_rules(policy: Policy, covers: Callable[[Rule, bool], bool]) -> Decision | None:
    if rule := next((rule for rule in policy.deny if covers(rule, True)), None):
        return Decision("deny", f"the rule {rule.text} forbids it")
    if rule := next((rule for rule in policy.ask if covers(rule, True)), None):
        return Decision("ask", f"the rule {rule.text} says to ask")
    return ALLOW if any(covers(rule, False) for rule in policy.allow) else None


def _by_path_rules(kind: str, path: str, policy: Policy, real: RealPath) -> Decision | None:
    """An allow rule must hold for the real path; a deny or ask rule also counts if it names the link."""

    def covers(rule: Rule, restrictive: bool) -> bool:
        paths = {real(path), posixpath.normpath(path)} if restrictive else {real(path)}
        return rule.kind == kind and any(
            rules.covers_path(rule, p, policy.root, policy.home, restrictive) for p in paths
        )

    return _by_rules(policy, covers)


def decide_read(path: str, policy: Policy, real: RealPath) -> Decision:
    if ruled := _by_path_rules(rules.READ, path, policy, real):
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


def _fetch(access: Access, policy: Policy) -> Decision:
    host = host_of(access.url)
    if ruled := _by_rules(policy, lambda rule, _: rules.covers_host(rule, host.name)):
        return ruled
    near = nearness(access.address or host.name)
    reason = f"it leads to {access.address}, {near}" if access.address else f"it is {near}" if near else ""
    grant = ("host", str(host), access.address)
    return Decision("ask", reason, grant, f"any page at {host}", (f"{rules.FETCH}(domain:{host.name})",))


def _edit(path: str, policy: Policy, real: RealPath) -> Decision:
    ruled, readable = (_by_path_rules(kind, path, policy, real) for kind in (rules.EDIT, rules.READ))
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


_UNPARSED = "it cannot be checked against the deny rules"


def _shell(script: Script, folder: str, policy: Policy, disk: Disk) -> Decision:
    real, forms = disk.real, set(_forms(script, depth=3))
    restrictions = [
        _by_rules(policy._replace(allow=()), lambda rule, _: any(rules.covers_command(rule, f) for f in forms)),
        *_file_restrictions(Places(script, folder, policy.home, disk), policy._replace(allow=()), real),
    ]
    for verdict in ("deny", "ask"):
        if found := next((each for each in restrictions if each and each.verdict == verdict), None):
            return found
        if script.broken and any(rules.may_cover_text(rule, script.source) for rule in policy.deny):
            return Decision("ask", _UNPARSED)
    exact = ("command", script.source, folder), "this exact command"
    if (asking := _parts_that_ask(script, folder, policy, disk)) is None:
        return Decision("ask", "" if policy.owns(folder) else "it runs outside the project", *exact)
    if not asking:
        secret = _secret_swept(script, folder, policy, disk)
        return Decision("ask", f"it would print {secret}, which may hold secrets", *exact) if secret else ALLOW
    saved = tuple(dict.fromkeys(map(rule_for, asking)))
    saved = saved if all(saved) else ()
    if len(asking) == 1 and programs.is_check(asking[0]) and (prefix := prefix_of(asking[0])):
        return Decision("ask", "", ("prefix", prefix), f"{prefix} with any arguments", saved)
    return Decision("ask", "", *exact, saved)


def _secret_swept(script: Script, folder: str, policy: Policy, disk: Disk) -> str:
    """A file that a recursive read would print, and that could not be read by name without asking."""
    if policy.mode == "yolo" or all(_allowed_by_rule(command, policy) for command in script.commands):
        return ""
    follows_links = any(command.program == "diff" or "xargs" in command.words for command in script.commands)
    for path in Places(script, folder, policy.home, disk).swept():
        if (follows_links or is_secret_file(path)) and decide_read(path, policy, disk.real).verdict != "allow":
            return short_path(posixpath.normpath(path), policy.root)
    return ""


def _forms(script: Script, depth: int) -> Iterator[tuple[str, ...]]:
    """Every way to read the commands that a deny rule should catch: behind `sudo` or a path, and inside `sh -c`."""
    for command in script.commands:
        words = command.words
        yield (*command.assignments, *words)
        wrapped = command.core != words or command.program == "find"
        for start in range(min(len(words), 20) if wrapped else min(len(words), 1)):
            yield words[start:]
            yield from _past_options(posixpath.basename(words[start]), words[start + 1 :])
        if depth and re.fullmatch(r"eval|(?:ba|da|z)?sh", command.program):
            inner = [word for word in command.core[1:] if not word.startswith("-")]
            yield from _forms(parse(" ".join(inner) if command.program == "eval" else "".join(inner[:1])), depth - 1)


def _past_options(program: str, arguments: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """`git -C . push` is a push. Nothing says which options take a value, so each may."""
    yield (program, *arguments)
    for at, word in enumerate(arguments[:20]):
        if not word.startswith(("-", "+")) and not (at and arguments[at - 1].startswith("-")):
            return
        yield (program, *arguments[at + 1 :])


def _file_restrictions(places: Places, policy: Policy, real: RealPath) -> Iterator[Decision | None]:
    """Read and Edit rules hold for the files that a command plainly touches."""
    for kind in (rules.READ, rules.EDIT):
        deny, ask = (
            tuple(rule for rule in some if rule.kind == kind and (rule.pattern or kind == rules.EDIT))
            for some in (policy.deny, policy.ask)
        )
        if deny or ask:
            named = list(places.named() if kind == rules.READ else places.written())
            inner = (f"{path}/\x7f" for path in named if kind == rules.READ)  # a folder counts with its files
            swept = places.swept() if kind == rules.READ else ()
            only = policy._replace(deny=deny, ask=ask)
            yield from filter(None, (_by_path_rules(kind, path, only, real) for path in chain(named, inner, swept)))


def _parts_that_ask(script: Script, folder: str, policy: Policy, disk: Disk) -> list[Command] | None:
    """None if the command cannot be judged by its parts."""
    if not script.understood or script.writes or not policy.owns(folder):
        return None
    # A `cd` may or may not take effect, so paths must be fine from every folder that the shell could be in.
    folders, asking, real = {folder}, [], disk.real

    def readable(words: Sequence[str], globs: Container[str] = ()) -> bool:
        paths = [posixpath.join(at, word) for at in folders for word in words]
        matched = [path for at in folders for word in words if word in globs for path in matching(disk, at, word)]
        like_option = any("/-" in path.removeprefix(policy.root) for path in matched)
        return not like_option and all(decide_read(p, policy, real).verdict == "allow" for p in (*paths, *matched))

    hidden_files = any(rule.kind == rules.READ for rule in (*policy.deny, *policy.ask))
    for number, command in enumerate(script.commands):
        paths = paths_read(script, number, hidden_files)
        trusted_place = command.words[:1] != ("git",) or not any(
            _in_other_repository(at, policy, disk) for at in folders
        )
        looks = paths is not None and trusted_place and readable(paths, command.expanded)
        if not looks and not _allowed_by_rule(command, policy):
            asking.append(command)
        if command.words[:1] in (("cd",), ("pushd",)):
            if paths is None or len(folders) > 16:
                return None
            targets = [posixpath.join(at, paths[0]) for at in folders]
            folders |= {real(form) for target in targets for form in (target, posixpath.normpath(target))}
            if not all(map(policy.owns, folders)):
                return None
    return asking if readable(script.reads) else None


def _in_other_repository(folder: str, policy: Policy, disk: Disk) -> bool:
    """A folder in the project can be a repository of its own, whose config names programs for git to run."""
    while inside(folder, policy.root) and folder != policy.root:
        if any(list(matching(disk, folder, name)) for name in (".git", "HEAD")):
            return True
        folder = posixpath.dirname(folder)
    return folder not in (policy.root, *policy.added)


def _allowed_by_rule(command: Command, policy: Policy) -> bool:
    granted = [Rule(rules.BASH, f"{grant[1]} *", "") for grant in policy.granted if grant[0] == "prefix"]
    words = (*command.assignments, *command.words)
    return any(rules.covers_command(rule, words) for rule in (*policy.allow, *granted))


def _only_reads(access: Access, policy: Policy, disk: Disk) -> bool:
    if access.writes or access.unknown:
        return False
    unaided = policy._replace(allow=(), granted=frozenset())
    return not access.script or _parts_that_ask(access.script, _folder(access, policy, disk.real), unaided, disk) == []
