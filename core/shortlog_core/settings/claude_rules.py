"""Turning the permission rules of a Claude Code project into rules that mean the same here."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from shortlog_core.permissions.rules import BASH, EDIT, READ, Rule, cannot_match, meant_tool, parse_rule

_LOOKS_LIKE_A_RULE = r"\s*[\w*.-]+\("  # other text in a list of rules is someone's heading or comment
_PROJECT_FOLDER = r"^/*\$(?:CLAUDE_PROJECT_DIR|\{CLAUDE_PROJECT_DIR\})/"
_ALL_IN_ONE_FOLDER = r"[^/~]+/\*\*"  # such as `secrets/**`
_ABSENT_TOOLS = ("websearch", "powershell")  # nothing here does their work, so a restriction of them always holds
_SKILL_TOOL = "skill"  # here the model reads a skill as a file, which a rule on this tool does not stop


class TranslatedRules(NamedTuple):
    holding: list[str]
    not_holding: list[str]  # as they were written


def translated(texts: Iterable[str], *, restrictive: bool) -> TranslatedRules:
    """One list of rules in our form. `restrictive` is true for deny and ask rules."""
    holding = []
    not_holding = []
    for text in texts:
        try:
            # To Claude Code, `Bash()` is `Bash`.
            rule = parse_rule(text.removesuffix("()") if restrictive else text)
        except ValueError:
            if re.match(_LOOKS_LIKE_A_RULE, text):
                not_holding.append(text)
            continue
        if rule.kind in _ABSENT_TOOLS:
            continue
        if cannot_match(rule) or meant_tool(rule) or rule.kind == _SKILL_TOOL:
            not_holding.append(text)
        else:
            holding.append(_our_text(rule, restrictive))
    return TranslatedRules(list(dict.fromkeys(holding)), not_holding)


def _our_text(rule: Rule, restrictive: bool) -> str:
    if rule.pattern is None:
        return rule.text
    pattern = rule.pattern
    if rule.kind == BASH:
        pattern = re.sub(r"\\([\\()])", r"\1", pattern)  # Claude Code saves these three characters with a backslash
    elif rule.kind in (READ, EDIT):
        pattern = _our_path(pattern, restrictive)
    tool, _, _ = rule.text.strip().partition("(")
    return f"{tool}({pattern})"


def _our_path(pattern: str, restrictive: bool) -> str:
    if restrictive:
        # Claude Code does not fill the variable in, but it is plain what the rule is meant to protect.
        pattern = re.sub(_PROJECT_FOLDER, "/", pattern)
    if pattern.startswith("//"):
        return pattern
    if pattern.startswith("/"):  # there it starts only at the project; here it could also start at the disk's root
        return f".{pattern}"
    if not restrictive:
        return pattern
    # Claude Code denies `./.env` and `secrets/**` in every folder of the project, not just at its top.
    pattern = pattern.removeprefix("./") or "**"
    if re.fullmatch(_ALL_IN_ONE_FOLDER, pattern) and not pattern.startswith(("../", "**/")):
        return f"**/{pattern}"
    return pattern
