"""The rules in force, as /permissions lists them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from shortlog_core.values import Json

USER, PROJECT, SAVED, FLAGS, SESSION = "your settings", "the project's settings", "always", "flags", "this session"
_GRANTS = {
    "prefix": "Bash({} *)",
    "command": "Bash({})",
    "host": "WebFetch({})",
    "read": "Read({})",
    "edit": "Edit({})",
}


class Entry(NamedTuple):
    kind: str  # allow, ask or deny
    text: str
    source: str
    grant: tuple[str, ...] = ()


def entries(layers: Mapping[str, Iterable[Json]], granted: Iterable[tuple[str, ...]]) -> Iterator[Entry]:
    for kind in ("deny", "ask", "allow"):
        for source, some in layers.items():
            yield from (
                Entry(kind, text, source) for each in some for text in each.get("permissions", {}).get(kind, ())
            )
    for grant in sorted(granted):
        yield Entry("allow", _GRANTS.get(grant[0], "{}").format(grant[1] if grant[1:] else "./**"), SESSION, grant)
