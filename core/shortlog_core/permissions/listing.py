"""The rules in force, as /permissions lists them."""

import posixpath
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from shortlog_core.permissions.policy import EDITS, Grant, Policy
from shortlog_core.text import one_line
from shortlog_core.tools import wording
from shortlog_core.values import Json

# Where a rule comes from, as shown to the user.
USER = "your settings"
PROJECT = "the project's settings"
SAVED = "always"  # saved when the user answered `always` to a question
FLAGS = "flags"
SESSION = "this session"

# A grant is what the user has allowed for this session. Each kind of grant is shown in the form of a rule.
_GRANT_FORMATS = {
    "prefix": "Bash({} *)",
    "command": "Bash({})",
    "host": "WebFetch({})",
    "read": "Read({})",
    "list": "listing {}",
    "edit": "Edit({})",
    "tool": "{}",
}
_GRANTS_THAT_ONLY_READ = ("read", "list", "host")
_VERBS = {"read": "reading", "list": "listing", "edit": "editing"}  # for the grants that are about a path
_MOST_NAMED = 2
_NAME_CHARS = 20


class ListedRule(NamedTuple):
    kind: str  # allow, ask or deny
    text: str
    source: str
    grant: Grant | None = None  # only for SESSION: what the user's answer allowed


def entries(layers: Mapping[str, Iterable[Json]], granted: Iterable[Grant]) -> Iterator[ListedRule]:
    """Every rule in force, the strictest kind first. `layers` maps each source, such as USER, to its settings."""
    for kind in ("deny", "ask", "allow"):
        for source, source_layers in layers.items():
            for layer in source_layers:
                texts = layer.get("permissions", {}).get(kind, ())
                yield from (ListedRule(kind, text, source) for text in texts)
    for grant in sorted(granted):
        subject = "./**" if grant == EDITS else grant.subject  # EDITS allows all edits inside the project
        yield ListedRule("allow", _GRANT_FORMATS[grant.kind].format(subject), SESSION, grant)


def only_saved(listed: Iterable[ListedRule]) -> set[str]:
    """The allow rules that come only from the answer `always`, and not also from a settings file or a flag."""
    allowing = [entry for entry in listed if entry.kind == "allow" and entry.source != SESSION]
    from_settings_or_flags = {entry.text for entry in allowing if entry.source != SAVED}
    return {entry.text for entry in allowing} - from_settings_or_flags


def granted_in_brief(policy: Policy) -> str:
    """A phrase for the status line, such as "edits allowed": what the user's answers allow on top of the mode."""
    if policy.mode == "yolo":
        return ""
    grants = set(policy.granted)
    if policy.mode == "plan":  # plan mode refuses all but reading, whatever was allowed earlier
        grants = {grant for grant in grants if grant.kind in _GRANTS_THAT_ONLY_READ}
    names = [_brief_name(grant) for grant in sorted(grants - {EDITS})]
    if EDITS in grants and policy.mode == "default":  # auto-edit mode allows edits anyway
        names.insert(0, "edits")
    if not names:
        return ""
    return f"{wording.listed(names, _MOST_NAMED)} allowed"


def _brief_name(grant: Grant) -> str:
    if grant.kind in _VERBS:
        return f"{_VERBS[grant.kind]} {one_line(posixpath.basename(grant.subject) or '/', _NAME_CHARS)}"
    return one_line(grant.subject, _NAME_CHARS)
