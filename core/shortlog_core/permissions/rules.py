"""Permission rules: `Bash(git *)`, `Read(secrets/**)`, `Edit(*.lock)`, or a tool's name."""

import posixpath
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple
from unicodedata import normalize

from shortlog_core.permissions.hosts import Host
from shortlog_core.text import closest
from shortlog_core.tools.calls.registry import BUILT_IN, spec_of
from shortlog_core.tools.mcp import is_of_server
from shortlog_core.tools.spec import Spec

BASH, READ, EDIT, FETCH = "Bash", "Read", "Edit", "WebFetch"
FROM_ELSEWHERE = ("~/", "//", "../")  # how a pattern begins that does not start at the project folder
_BY_KIND = {"execute": BASH, "read": READ, "edit": EDIT, "fetch": FETCH}


class Rule(NamedTuple):
    kind: str  # BASH, READ, EDIT or a tool's name
    pattern: str | None
    text: str
    saved: bool = False  # by `always`, so it covers no more than its question showed
    resolved: str = ""  # a path's pattern from the real place of its folder, if a link leads there

    @property
    def exact(self) -> bool:
        return self.pattern is not None and "*" not in self.pattern


def parse_rule(text: str) -> Rule:
    """Raises ValueError with the reason."""
    found = re.fullmatch(r"(?s)([\w*.-]+)(?:\((.+)\))?", text.strip())
    if not found:
        raise ValueError(f"{text!r} is not a rule; write a tool's name, Bash(git *), Read(path) or Edit(path)")
    name, pattern = found.groups()
    spec = spec_of(name)
    if spec.rule:
        if pattern and spec.rule in (READ, EDIT):
            path_matcher(pattern)
        return Rule(spec.rule, None if pattern in ("*", None) else pattern.strip(), text)
    if pattern and spec.kind == "read":
        return Rule(READ, pattern, text)
    return Rule(spec.name if spec.known else name.lower(), None if pattern == "*" else pattern, text)


def meant_tool(rule: Rule) -> str:
    """The name that an unknown one is a near miss for. Others, such as WebSearch, are some other agent's tools."""
    names = [BASH, READ, EDIT, FETCH, "Write", *(tool.name for tool in BUILT_IN)]
    if rule.kind in names or "*" in rule.kind or spec_of(rule.kind).known:
        return ""
    return closest(rule.kind, names, 0.75)


def cannot_match(rule: Rule) -> bool:
    """Only commands, paths and hosts have something for a pattern to match."""
    return rule.pattern is not None and rule.kind not in (BASH, READ, EDIT, FETCH)


def covers_host(rule: Rule, host: Host) -> bool:
    """`domain:example.com`, or `domain:*.example.com` for those under it. A URL stands for its host.

    A rule with no port holds for every port, unless `always` saved it.
    """
    pattern = re.sub(r"^domain: *|^https?://|/.*", "", rule.pattern or "*").lower().rstrip(".")
    names = [str(host)] if rule.saved else [str(host), host.name]
    return rule.kind == FETCH and any(_wildcard(pattern, name) for name in names)


def may_cover_text(rule: Rule, source: str) -> bool:
    """For a command that could not be parsed: whether all of the rule's words are somewhere in it."""
    bare = re.sub(r"""\\\n|["'\\]""", "", source)
    words = re.findall(r"[\w.-]+", rule.pattern or "")
    return rule.kind == BASH and ("$'" in source or all(re.search(rf"(?<!\w){re.escape(w)}", bare) for w in words))


def covers_tool(rule: Rule, spec: Spec) -> bool:
    """Whether the rule is about every call of the tool."""
    named = (
        rule.kind == _BY_KIND.get(spec.kind) or is_of_server(spec.name, rule.kind) or _wildcard(rule.kind, spec.name)
    )
    return rule.pattern is None and named


def covers_command(rule: Rule, words: Sequence[str]) -> bool:
    """`*` stands for any text, and a last ` *` or `:*` for any further arguments or none."""
    if rule.kind != BASH or rule.pattern is None:
        return rule.kind == BASH
    # Spaces inside a word are set apart, so that the program "git x" is not `git` with an argument.
    text = " ".join(word.replace(" ", "\0") for word in words)
    quoted = r"""'([^']*)'|"([^"]*)\""""
    pattern = " ".join(re.sub(quoted, lambda m: (m[1] or m[2] or "").replace(" ", "\0"), rule.pattern).split(" "))
    stem = re.sub(r"[ :]\*$", "", pattern)
    return _wildcard(stem, text) or (stem != pattern and _wildcard(stem + " *", text))


def _wildcard(pattern: str, text: str) -> bool:
    return re.fullmatch(".*".join(map(re.escape, pattern.split("*"))), text, re.S) is not None


class Anchors(NamedTuple):
    """What a path's pattern is read against."""

    root: str
    home: str
    ignores_case: bool = False  # the disk takes `Secrets` for `secrets`


def with_real_folder(rule: Rule, anchors: Anchors, real: Callable[[str], str], *, restrictive: bool) -> Rule:
    """Paths are judged by where they really lead, so the folder in a rule must be too.

    A link inside the project does not widen an allow rule: a clone can bring one.
    """
    pattern = rule.pattern
    if rule.kind not in (READ, EDIT) or not pattern or rule.saved:
        return rule
    if pattern.startswith(FROM_ELSEWHERE):
        full = from_top(pattern, anchors)
    elif restrictive and "/" in pattern.rstrip("/"):
        full = posixpath.normpath(f"{anchors.root}/{pattern}")
    else:
        return rule
    parts = full.split("/")
    plain = list(takewhile(lambda part: not re.search(r"[*?{\\]", part), parts))
    folder = "/".join(plain)
    if not folder or real(folder) == folder:
        return rule
    escaped = re.sub(r"[*?\[\]{}\\]", r"\\\g<0>", real(folder))
    return rule._replace(resolved="/".join([f"/{escaped}", *parts[len(plain) :]]))


def from_top(pattern: str, anchors: Anchors) -> str:
    """A pattern that starts with `~/`, `//` or `../`, from the file system's root."""
    if pattern[0] == "~":
        full = anchors.home + pattern[1:]
    else:
        full = posixpath.normpath(posixpath.join(anchors.root, pattern))
    return "/" + full.lstrip("/")


def covers_path(rule: Rule, path: str, anchors: Anchors, *, restrictive: bool) -> bool:
    """Patterns are .gitignore's, from the project folder; `~/` starts at home and `//` at the file system's root.

    A deny or ask rule is read widely: `*.pem` and `/etc/**` then also hold outside the project, an accent counts
    whether it is one character or two, and case counts only where it does for the disk.
    """
    if rule.pattern is None:
        return True
    if rule.saved and rule.exact and rule.pattern.startswith("//"):
        return path == rule.pattern[1:]  # of a folder, the question showed none of its files

    def spelled(text: str) -> str:
        if not restrictive:
            return text
        return normalize("NFC", text.lower() if anchors.ignores_case else text)

    bases = Anchors(spelled(anchors.root), spelled(anchors.home))
    patterns = filter(None, (rule.pattern, rule.resolved))
    return any(_matches(spelled(pattern), spelled(path), bases, restrictive=restrictive) for pattern in patterns)


def _matches(pattern: str, path: str, anchors: Anchors, *, restrictive: bool) -> bool:
    root = anchors.root
    if pattern.startswith(FROM_ELSEWHERE):
        return path_matcher(from_top(pattern, anchors))(path)
    matches = path_matcher(pattern.removeprefix(".") if pattern.startswith("./") else pattern)
    if inside(path, root) and matches(path[len(root) :]):
        return True
    return (
        (restrictive or pattern.startswith(root + "/"))
        and (pattern[0] == "/" or not inside(path, root))
        and matches(path)
    )


@lru_cache(maxsize=256)
def path_matcher(pattern: str) -> Callable[[str], bool]:
    """`[slug]` may be a set of letters or a name, so it matches as either."""
    from pathspec import GitIgnoreSpec

    names = [] if "\\" in pattern else [re.sub(r"[\[\]]", r"\\\g<0>", pattern)]
    return GitIgnoreSpec.from_lines([each for form in (pattern, *names) for each in alternatives(form)]).match_file


def alternatives(pattern: str) -> list[str]:
    """`*.{ts,tsx}` is `*.ts` and `*.tsx`."""
    braces = re.search(r"(?<!\\)\{([^{}]*,[^{}]*)\}", pattern)
    if not braces:
        return [pattern]
    patterns = (pattern[: braces.start()] + choice + pattern[braces.end() :] for choice in braces[1].split(","))
    return [each for partly in patterns for each in alternatives(partly)]


def inside(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")
