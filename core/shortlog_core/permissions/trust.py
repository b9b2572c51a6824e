"""Which of a project's settings apply at once ("free"), and which only after the user trusts it ("guarded").

The free settings are an allow-list, so any new setting is guarded by default.
"""

import json

from shortlog_core.values import Json

OWN_FILE = ".shortlog/settings.json"
MCP_FILE = ".mcp.json"  # these two are trusted together
_FREE = {("ui", "compactMode"), ("permissions", "deny"), ("permissions", "ask")}
# A project may freely turn these off. Turning one on needs trust, since it sends text to the fast model.
_FREE_IF_OFF = {
    ("ui", "enableFollowupSuggestions"),
    ("ui", "enableSpeculation"),
    ("experimental", "emitToolUseSummaries"),
}
# The user's answer is stored with the settings that it was about (see `record`). When the older format 1 was written,
# these groups were entirely free, so a format 1 record never lists them.
_FREE_IN_FORMAT_1 = ("ui", "experimental")


def split_by_trust(layer: Json) -> tuple[Json, Json]:
    """Splits a project's settings into the free ones and the guarded ones."""
    groups = {name: value for name, value in layer.items() if isinstance(value, dict)}
    free: Json = {}
    # A top-level value outside any group is always guarded.
    guarded: Json = {name: value for name, value in layer.items() if name not in groups}
    for group, settings in groups.items():
        for key, value in settings.items():
            if _is_free(group, key, value):
                free.setdefault(group, {})[key] = value
            elif value != []:  # an empty list sets nothing, so it is not worth a question
                guarded.setdefault(group, {})[key] = value
    return free, guarded


def _is_free(group: str, key: str, value: object) -> bool:
    if (group, key) in _FREE_IF_OFF:
        return not value
    return (group, key) in _FREE


def record(root: str, guarded: Json, trusted: bool) -> bytes:
    """The user's answer about these settings, as it is stored."""
    return json.dumps({"format": 2, "project": root, "settings": guarded, "trusted": trusted}, sort_keys=True).encode()


def recorded_answer(stored: bytes, root: str, guarded: Json) -> bool | None:
    """Whether the user trusts the settings in `guarded`, according to `stored`, which `record` wrote.

    None if the stored answer is damaged, or was about other settings or another project.
    """
    try:
        answer = json.loads(stored)
        if "format" not in answer:  # format 1 had no such key
            guarded = {key: value for key, value in guarded.items() if key not in _FREE_IN_FORMAT_1}
        # The stored settings are split again, since a newer shortlog may count some of them as free.
        _, asked_about = split_by_trust(answer["settings"])
        if answer["project"] != root or asked_about != guarded:
            return None
        return answer["trusted"] is True
    except (AttributeError, KeyError, TypeError, ValueError):
        return None
