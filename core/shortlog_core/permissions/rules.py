"""Permission rules, and what each covers: `Bash(git *)`, `Read(secrets/**)`, `Edit(*.lock)`, or a tool's name."""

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

BASH = "Bash"
READ = "Read"
EDIT = "Edit"
FETCH = "WebFetch"
FROM_ELSEWHERE = ("~/", "//", "../")  # how a pattern begins that does not start at the project folder

_BY_TOOL_KIND = {"execute": BASH, "read": READ, "edit": EDIT, "fetch": FETCH}
_RULE = r"(?s)(?P<name>[\w*.-]+)(?:\((?P<pattern>.+)\))?"  # name, or name(pattern)
_AROUND_A_HOST = r"^domain: *|^https?://|/.*"
_QUOTING = r"""\\\n|["'\\]"""  # a continued line, a quote or a backslash
_QUOTED = r"""'[^']*'|"[^"]*\""""
_ANY_ARGUMENTS = r"[ :]\*$"
_GLOB_SYNTAX = r"[*?\[\]{}\\]"
_CHOICES = r"(?<!\\)\{(?P<choices>[^{}]*,[^{}]*)\}"  # the innermost {a,b}


class Rule(NamedTuple):
    kind: str  # BASH, READ, EDIT, FETCH or a tool's name
    pattern: str | None  # None covers everything of that kind
    text: str  # as it was written
    saved: bool = False  # by `always`, so it covers no more than its question showed
    resolved: str = ""  # a path's pattern from the real place of its folder, if a link leads there

    @property
    def exact(self) -> bool:
        return self.pattern is not None and "*" not in self.pattern

    @property
    def path_patterns(self) -> list[str]:
        return [pattern for pattern in (self.pattern, self.resolved) if pattern]


def parse_rule(text: str) -> Rule:
    """The rule that `text` spells. Raises ValueError with the reason if it spells none."""
    match = re.fullmatch(_RULE, text.strip())
    if not match:
        raise ValueError(f"{text!r} is not a rule; write a tool's name, Bash(git *), Read(path) or Edit(path)")
    name = match["name"]
    pattern = match["pattern"]
    spec = spec_of(name)
    if pattern and spec.kind == "read" and not spec.rule:
        return Rule(READ, pattern, text)
    own_name = spec.name if spec.known else name.lower()
    kind = spec.rule or own_name
    if pattern in (None, "*"):
        return Rule(kind, pattern=None, text=text)
    if spec.rule in (READ, EDIT):
        path_matcher(pattern)  # raises ValueError for a glob that is not valid
    if spec.rule:
        pattern = pattern.strip()
    return Rule(kind, pattern, text)


def meant_tool(rule: Rule) -> str:
    """The tool whose name the rule misspells, or "". A name like WebSearch is no misspelling, but another agent's."""
    names = [BASH, READ, EDIT, FETCH, "Write", *(tool.name for tool in BUILT_IN)]
    if rule.kind in names or "*" in rule.kind or spec_of(rule.kind).known:
        return ""
    return closest(rule.kind, names, cutoff=0.75)


def cannot_match(rule: Rule) -> bool:
    """Whether the rule has a pattern but nothing to match it with. Only commands, paths and hosts are matched."""
    return rule.pattern is not None and rule.kind not in (BASH, READ, EDIT, FETCH)


def covers_tool(rule: Rule, spec: Spec) -> bool:
    """Whether the rule is about every call of the tool."""
    if rule.pattern is not None:
        return False
    if rule.kind == _BY_TOOL_KIND.get(spec.kind):
        return True
    return is_of_server(spec.name, rule.kind) or _wildcard_matches(rule.kind, spec.name)


def covers_host(rule: Rule, host: Host) -> bool:
    """Whether the rule names the host: by `domain:example.com`, by `domain:*.example.com`, or by a URL.

    A rule with no port holds for every port, unless `always` saved it.
    """
    if rule.kind != FETCH:
        return False
    pattern = re.sub(_AROUND_A_HOST, "", rule.pattern or "*").lower().rstrip(".")
    if _wildcard_matches(pattern, str(host)):
        return True
    return not rule.saved and _wildcard_matches(pattern, host.name)


def covers_command(rule: Rule, words: Sequence[str]) -> bool:
    """Whether the rule matches these words. `*` is any text, and a last ` *` or `:*` any further arguments or none."""
    if rule.kind != BASH:
        return False
    if rule.pattern is None:
        return True
    command = " ".join(map(_as_one_word, words))
    pattern = re.sub(_QUOTED, lambda quoted: _as_one_word(quoted.group()[1:-1]), rule.pattern)
    stem = re.sub(_ANY_ARGUMENTS, "", pattern)
    if _wildcard_matches(stem, command):
        return True
    takes_any_arguments = stem != pattern
    return takes_any_arguments and _wildcard_matches(f"{stem} *", command)


def _as_one_word(text: str) -> str:
    """`text` with its spaces set apart, so that the program "git x" is not `git` with an argument."""
    return text.replace(" ", "\0")


def may_cover_text(rule: Rule, source: str) -> bool:
    """Whether the rule may cover a command that could not be parsed, since all of its words are somewhere in it."""
    if rule.kind != BASH:
        return False
    if "$'" in source:  # escapes can spell any word
        return True
    unquoted = re.sub(_QUOTING, "", source)
    words = re.findall(r"[\w.-]+", rule.pattern or "")
    return all(re.search(rf"(?<!\w){re.escape(word)}", unquoted) for word in words)


def _wildcard_matches(pattern: str, text: str) -> bool:
    literals = map(re.escape, pattern.split("*"))
    return re.fullmatch(".*".join(literals), text, re.DOTALL) is not None


class Anchors(NamedTuple):
    """What a path's pattern is read against."""

    root: str
    home: str
    ignores_case: bool = False  # the disk takes `Secrets` for `secrets`


def with_real_folder(rule: Rule, anchors: Anchors, real: Callable[[str], str], *, restrictive: bool) -> Rule:
    """The rule, with `resolved` set if a link leads to its folder. Paths are judged by where they really lead.

    A link inside the project does not widen an allow rule: a clone can bring one.
    """
    pattern = rule.pattern
    if rule.kind not in (READ, EDIT) or not pattern or rule.saved:
        return rule
    names_a_folder = "/" in pattern.rstrip("/")
    if pattern.startswith(FROM_ELSEWHERE):
        absolute = from_top(pattern, anchors)
    elif restrictive and names_a_folder:
        absolute = posixpath.normpath(f"{anchors.root}/{pattern}")
    else:
        return rule
    parts = absolute.split("/")
    literal_parts = list(takewhile(_is_literal, parts))
    glob_parts = parts[len(literal_parts) :]
    folder = "/".join(literal_parts)
    if not folder or real(folder) == folder:
        return rule
    real_folder = _escaped(_GLOB_SYNTAX, real(folder))
    return rule._replace(resolved="/".join([f"/{real_folder}", *glob_parts]))


def _is_literal(part: str) -> bool:
    return not re.search(r"[*?{\\]", part)


def _escaped(characters: str, text: str) -> str:
    """`text` with a backslash before each match of `characters`."""
    return re.sub(characters, r"\\\g<0>", text)


def from_top(pattern: str, anchors: Anchors) -> str:
    """A pattern that starts with `~/`, `//` or `../`, rewritten to start at the file system's root."""
    if pattern.startswith("~"):
        absolute = anchors.home + pattern.removeprefix("~")
    else:
        absolute = posixpath.normpath(posixpath.join(anchors.root, pattern))
    return "/" + absolute.lstrip("/")


def covers_path(rule: Rule, path: str, anchors: Anchors, *, restrictive: bool) -> bool:
    """Whether the rule's pattern matches an absolute path.

    Patterns are .gitignore's, from the project folder; `~/` starts at home and `//` at the file system's root.

    A `restrictive` rule, to deny or ask, is read widely: `*.pem` and `/etc/**` then also hold outside the project, an
    accent counts whether it is one character or two, and case counts only where it does for the disk.
    """
    if rule.pattern is None:
        return True
    if rule.saved and rule.exact and rule.pattern.startswith("//"):
        return path == rule.pattern.removeprefix("/")  # of a folder, the question showed none of its files

    def spelled(text: str) -> str:
        if not restrictive:
            return text
        if anchors.ignores_case:
            text = text.lower()
        return normalize("NFC", text)

    spelled_anchors = Anchors(spelled(anchors.root), spelled(anchors.home))
    return any(
        _path_matches(spelled(pattern), spelled(path), spelled_anchors, restrictive=restrictive)
        for pattern in rule.path_patterns
    )


def _path_matches(pattern: str, path: str, anchors: Anchors, *, restrictive: bool) -> bool:
    if pattern.startswith(FROM_ELSEWHERE):
        matches = path_matcher(from_top(pattern, anchors))
        return matches(path)
    matches = path_matcher(re.sub(r"^\./", "/", pattern))
    if inside(path, anchors.root):
        if matches(path.removeprefix(anchors.root)):
            return True
        if not pattern.startswith("/"):  # it must not match the folders above the project
            return False
    may_be_absolute = restrictive or pattern.startswith(f"{anchors.root}/")
    return may_be_absolute and matches(path)


@lru_cache(maxsize=256)
def path_matcher(pattern: str) -> Callable[[str], bool]:
    """A test of whether a path matches the glob. `[slug]` may be a set of letters or a name, and matches as either."""
    from pathspec import GitIgnoreSpec

    globs = alternatives(pattern)
    if "\\" not in pattern:
        globs += alternatives(_escaped(r"[\[\]]", pattern))
    return GitIgnoreSpec.from_lines(globs).match_file


def alternatives(pattern: str) -> list[str]:
    """The globs that a pattern with braces stands for: `*.{ts,tsx}` is `*.ts` and `*.tsx`."""
    braces = re.search(_CHOICES, pattern)
    if not braces:
        return [pattern]
    before = pattern[: braces.start()]
    after = pattern[braces.end() :]
    globs = []
    for choice in braces["choices"].split(","):
        globs += alternatives(before + choice + after)
    return globs


def inside(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")
