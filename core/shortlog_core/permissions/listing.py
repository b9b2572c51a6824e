"""The rules in force, as /permissions lists them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from shortlog_core.permissions.policy import EDITS, Policy
from shortlog_core.text import count
from shortlog_core.values import Json

USER, PROJECT, SAVED, FLAGS, SESSION = "your settings", "the project's settings", "always", "flags", "this session"
_GRANTS = {
    "prefix": "Bash({} *)",
    "command": "Bash({})",
    "host": "WebFetch({})",
    "read": "Read({})",
    "list": "listing {}",
    "edit": "Edit({})",
}


class ListedRule(NamedTuple):
    kind: str  # allow, ask or deny
    text: str
    source: str
    grant: tuple[str, ...] = ()


def entries(layers: Mapping[str, Iterable[Json]], granted: Iterable[tuple[str, ...]]) -> Iterator[ListedRule]:
    for kind in ("deny", "ask", "allow"):
        for source, some in layers.items():
            yield from (
                ListedRule(kind, text, source) for each in some for text in each.get("permissions", {}).get(kind, ())
            )
    for grant in sorted(granted):
        yield ListedRule("allow", _GRANTS.get(grant[0], "{}").format(grant[1] if grant[1:] else "./**"), SESSION, grant)


def only_saved(listed: Iterable[ListedRule]) -> set[str]:
    """The allow rules that `always` saved, and that the user has not also written."""
    allowing = [entry for entry in listed if entry.kind == "allow" and entry.source != SESSION]
    written = {entry.text for entry in allowing if entry.source != SAVED}
    return {entry.text for entry in allowing} - written


def granted_in_brief(policy: Policy) -> str:
    """What runs unasked in this session beyond what the mode says, for the status line."""
    if policy.mode == "yolo":
        return ""
    # Plan mode refuses the rest, whatever was answered.
    grants = {grant for grant in policy.granted if policy.mode != "plan" or grant[0] in ("read", "list", "host")}
    edits = EDITS in grants and policy.mode == "default"
    others = len(grants - {EDITS})
    if edits and others:
        return f"edits and {others} more allowed"
    if edits:
        return "edits allowed"
    if others:
        return f"{count(others, 'kind of call', 'kinds of call')} allowed"
    return ""
