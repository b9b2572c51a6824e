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
OUTSIDE_PREFIXES = ("~/", "//", "../")  # the prefixes of path patterns that do not start at the project folder

_BY_TOOL_KIND = {"execute": BASH, "read": READ, "edit": EDIT, "fetch": FETCH}
_RULE = r"(?s)(?P<name>[\w*.-]+)(?:\((?P<pattern>.+)\))?"  # name, or name(pattern)
_AROUND_A_HOST = r"^domain: *|^https?://|/.*"  # what is stripped from a pattern to leave the host
_QUOTING = r"""\\\n|["'\\]"""  # a continued line, a quote or a backslash
_QUOTED = r"""'[^']*'|"[^"]*\""""
_ANY_ARGUMENTS = r"[ :]\*$"  # the end of `git *` or `git:*`
_GLOB_SYNTAX = r"[*?\[\]{}\\]"
_BRACE_CHOICES = r"(?<!\\)\{(?P<choices>[^{}]*,[^{}]*)\}"  # the innermost {a,b}


class Rule(NamedTuple):
    kind: str  # BASH, READ, EDIT, FETCH or a tool's name
    pattern: str | None  # None covers everything of that kind
    text: str  # as it was written
    saved: bool = False  # it came from the answer `always`, so it covers only what that question showed
    resolved: str = ""  # if the pattern's folder goes through a symlink: the same pattern with the real folder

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
    spec = spec_of(name)
    standard_kind = spec.rule  # BASH, READ, EDIT or FETCH, or "" for a tool whose rules go by its own name
    if pattern and spec.kind == "read" and not standard_kind:  # `Grep(secrets/**)` means `Read(secrets/**)`
        return Rule(READ, pattern, text)
    tool_name = spec.name if spec.known else name.lower()
    kind = standard_kind or tool_name
    if pattern in (None, "*"):
        return Rule(kind, pattern=None, text=text)
    if standard_kind in (READ, EDIT):
        path_matcher(pattern)  # called only to raise ValueError if the glob is not valid
    if standard_kind:
        pattern = pattern.strip()
    return Rule(kind, pattern, text)


def meant_tool(rule: Rule) -> str:
    """If the rule's tool name looks like a typo, the name that was probably meant. Otherwise "".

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
    names_its_mcp_server = is_of_server(spec.name, rule.kind)  # `mcp__docs` covers `mcp__docs__search`
    return names_its_mcp_server or _wildcard_matches(rule.kind, spec.name)


def covers_host(rule: Rule, host: Host) -> bool:
    """Whether the rule names the host: by `domain:example.com`, by `domain:*.example.com`, or by a URL.

    A rule with no port matches every port, unless it was saved by the answer `always`.
    """
    if rule.kind != FETCH:
        return False
    pattern = re.sub(_AROUND_A_HOST, "", rule.pattern or "*").lower().rstrip(".")
    if _wildcard_matches(pattern, str(host)):  # "name:port", or just the name for a usual port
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
    # A quoted part of the pattern, as in `git commit -m 'a b'`, loses its quotes and becomes one word.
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
    if rule.kind not in (READ, EDIT) or not pattern:
        return rule
    if rule.saved:  # its path was already resolved when the user approved it
        return rule
    names_a_folder = "/" in pattern.rstrip("/")
    if pattern.startswith(OUTSIDE_PREFIXES):
        absolute = absolute_pattern(pattern, anchors)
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
    # In a rule, an absolute pattern starts with `//`, hence the extra slash.
    return rule._replace(resolved="/".join([f"/{real_folder}", *glob_parts]))


def _is_literal(part: str) -> bool:
    return not re.search(r"[*?{\\]", part)


def _escaped(characters: str, text: str) -> str:
    """`text` with a backslash before each match of `characters`."""
    return re.sub(characters, r"\\\g<0>", text)


def absolute_pattern(pattern: str, anchors: Anchors) -> str:
    """The pattern with a leading `~/`, `//` or `../` expanded: `~/.ssh/**` gives `/home/me/.ssh/**`."""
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
        # A .gitignore pattern for a folder would match the files in it too, but the user approved only this one path.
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
    if pattern.startswith(OUTSIDE_PREFIXES):
        matches = path_matcher(absolute_pattern(pattern, anchors))
        return matches(path)
    matches = path_matcher(re.sub(r"^\./", "/", pattern))  # in .gitignore syntax, a leading `/` anchors a pattern
    if inside(path, anchors.root):
        if matches(path.removeprefix(anchors.root)):
            return True
        # Do not go on to try the absolute path: the pattern `src` would match every file of a project in /src/app.
        if not pattern.startswith("/"):
            return False
    # A deny or ask rule is also tried on the absolute path, so that `/etc/**` covers the real /etc. So is any pattern
    # that spells out the project's own path.
    try_absolute_path = restrictive or pattern.startswith(f"{anchors.root}/")
    return try_absolute_path and matches(path)


@lru_cache(maxsize=256)
def path_matcher(pattern: str) -> Callable[[str], bool]:
    """A function that says whether a path matches the glob.

    `[slug]` matches both as a character class and literally, since some web frameworks have such file names.
    """
    from pathspec import GitIgnoreSpec

    globs = alternatives(pattern)
    if "\\" not in pattern:  # a pattern with escapes of its own must not be escaped again
        globs += alternatives(_escaped(r"[\[\]]", pattern))
    return GitIgnoreSpec.from_lines(globs).match_file


def alternatives(pattern: str) -> list[str]:
    """The pattern with its braces expanded: `*.{ts,tsx}` gives `*.ts` and `*.tsx`."""
    braces = re.search(_BRACE_CHOICES, pattern)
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
