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
FROM_ELSEWHERE = ("~/", "//", "../")  # the prefixes of path patterns that do not start at the project folder

_BY_TOOL_KIND = {"execute": BASH, "read": READ, "edit": EDIT, "fetch": FETCH}
_RULE = r"(?s)(?P<name>[\w*.-]+)(?:\((?P<pattern>.+)\))?"  # name, or name(pattern)
_AROUND_A_HOST = r"^domain: *|^https?://|/.*"  # what is stripped from a pattern to leave the host
_QUOTING = r"""\\\n|["'\\]"""  # a continued line, a quote or a backslash
_QUOTED = r"""'[^']*'|"[^"]*\""""
_ANY_ARGUMENTS = r"[ :]\*$"
_GLOB_SYNTAX = r"[*?\[\]{}\\]"
_CHOICES = r"(?<!\\)\{(?P<choices>[^{}]*,[^{}]*)\}"  # the innermost {a,b}


class Rule(NamedTuple):
    kind: str  # BASH, READ, EDIT, FETCH or a tool's name
    pattern: str | None  # None covers everything of that kind
    text: str  # as it was written
    saved: bool = False  # it came from the answer `always`, so it covers only what that question showed
    resolved: str = ""  # the path pattern with the symlinks in its folder resolved, or "" if it has none

    @property
    def exact(self) -> bool:
        """Whether the rule has a pattern, and that pattern has no `*`."""
        return self.pattern is not None and "*" not in self.pattern

    @property
    def path_patterns(self) -> list[str]:
        return [pattern for pattern in (self.pattern, self.resolved) if pattern]


def parse_rule(text: str) -> Rule:
    """Parses a rule such as `Bash(git *)`. Raises ValueError with the reason if `text` is not a valid rule."""
    match = re.fullmatch(_RULE, text.strip())
    if not match:
        raise ValueError(f"{text!r} is not a rule; write a tool's name, Bash(git *), Read(path) or Edit(path)")
    name = match["name"]
    pattern = match["pattern"]
    spec = spec_of(name)  # `spec.rule` is BASH, READ, EDIT or FETCH for a tool that such rules govern, or else ""
    if pattern and spec.kind == "read" and not spec.rule:  # `Grep(secrets/**)` means `Read(secrets/**)`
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
    """The tool whose name the rule seems to misspell, or "".

    The match must be close, so that another agent's tool, such as WebSearch, is not taken for a typo.
    """
    names = [BASH, READ, EDIT, FETCH, "Write", *(tool.name for tool in BUILT_IN)]
    if rule.kind in names or "*" in rule.kind or spec_of(rule.kind).known:
        return ""
    return closest(rule.kind, names, cutoff=0.75)


def cannot_match(rule: Rule) -> bool:
    """Whether the rule gives a pattern to a tool that takes none. Only commands, paths and hosts can be matched."""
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

    A rule with no port matches every port, unless it was saved by the answer `always`.
    """
    if rule.kind != FETCH:
        return False
    pattern = re.sub(_AROUND_A_HOST, "", rule.pattern or "*").lower().rstrip(".")
    if _wildcard_matches(pattern, str(host)):
        return True
    return not rule.saved and _wildcard_matches(pattern, host.name)


def covers_command(rule: Rule, words: Sequence[str]) -> bool:
    """Whether the rule matches a command with these words.

    `*` matches any text. A final ` *` or `:*` matches any further arguments, or none.
    """
    if rule.kind != BASH:
        return False
    if rule.pattern is None:
        return True
    command = " ".join(map(_as_one_word, words))
    pattern = re.sub(_QUOTED, lambda quoted: _as_one_word(quoted.group()[1:-1]), rule.pattern)
    without_final_star = re.sub(_ANY_ARGUMENTS, "", pattern)
    if _wildcard_matches(without_final_star, command):
        return True
    takes_any_arguments = without_final_star != pattern
    return takes_any_arguments and _wildcard_matches(f"{without_final_star} *", command)


def _as_one_word(text: str) -> str:
    """`text` with NUL in place of each space, so that the single word "git x" does not match `git` with an argument."""
    return text.replace(" ", "\0")


def may_cover_text(rule: Rule, source: str) -> bool:
    """Whether the rule might cover a command that could not be parsed: all of the rule's words occur in `source`."""
    if rule.kind != BASH:
        return False
    if "$'" in source:  # with ANSI-C quoting, escapes can spell any word
        return True
    unquoted = re.sub(_QUOTING, "", source)
    words = re.findall(r"[\w.-]+", rule.pattern or "")
    return all(re.search(rf"(?<!\w){re.escape(word)}", unquoted) for word in words)


def _wildcard_matches(pattern: str, text: str) -> bool:
    literals = map(re.escape, pattern.split("*"))
    return re.fullmatch(".*".join(literals), text, re.DOTALL) is not None


class Anchors(NamedTuple):
    """The folders from which path patterns start: the project's root, and the home folder for `~/`."""

    root: str
    home: str
    ignores_case: bool = False  # the file system is case-insensitive


def with_real_folder(rule: Rule, anchors: Anchors, real: Callable[[str], str], *, restrictive: bool) -> Rule:
    """The rule, with `resolved` set if the folder in its pattern goes through a symlink.

    Paths are checked with symlinks resolved, so patterns must be too. `restrictive` is true for a deny or ask rule. An
    allow rule's pattern inside the project is not resolved, since a cloned repository could widen it with a symlink.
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
    # The extra slash makes `//`, with which a pattern starts at the file system's root.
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

    Patterns have .gitignore syntax and start at the project folder. `~/` starts at the home folder, and `//` at the
    file system's root.

    A `restrictive` rule (deny or ask) matches more widely. `*.pem` and `/etc/**` also match outside the project,
    Unicode is normalised to NFC, and case is ignored if the file system ignores it.
    """
    if rule.pattern is None:
        return True
    if rule.saved and rule.exact and rule.pattern.startswith("//"):
        # Only the path itself: approving a folder did not approve the files in it, as a .gitignore pattern would.
        return path == rule.pattern.removeprefix("/")

    def normalised(text: str) -> str:
        if not restrictive:
            return text
        if anchors.ignores_case:
            text = text.lower()
        return normalize("NFC", text)

    normalised_anchors = Anchors(normalised(anchors.root), normalised(anchors.home))
    return any(
        _path_matches(normalised(pattern), normalised(path), normalised_anchors, restrictive=restrictive)
        for pattern in rule.path_patterns
    )


def _path_matches(pattern: str, path: str, anchors: Anchors, *, restrictive: bool) -> bool:
    if pattern.startswith(FROM_ELSEWHERE):
        matches = path_matcher(from_top(pattern, anchors))
        return matches(path)
    matches = path_matcher(re.sub(r"^\./", "/", pattern))  # in .gitignore syntax, a leading `/` anchors a pattern
    if inside(path, anchors.root):
        if matches(path.removeprefix(anchors.root)):
            return True
        if not pattern.startswith("/"):  # or `src` would match all of a project in /src/app
            return False
    # `/etc/**` normally starts at the project. Here it is also tried from the file system's root.
    may_be_absolute = restrictive or pattern.startswith(f"{anchors.root}/")
    return may_be_absolute and matches(path)


@lru_cache(maxsize=256)
def path_matcher(pattern: str) -> Callable[[str], bool]:
    """A function that says whether a path matches the glob.

    `[slug]` matches both as a character class and literally, since some web frameworks have such file names.
    """
    from pathspec import GitIgnoreSpec

    globs = alternatives(pattern)
    if "\\" not in pattern:
        globs += alternatives(_escaped(r"[\[\]]", pattern))
    return GitIgnoreSpec.from_lines(globs).match_file


def alternatives(pattern: str) -> list[str]:
    """The pattern with its braces expanded: `*.{ts,tsx}` gives `*.ts` and `*.tsx`."""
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
