"""What a command finds in its environment, given that nobody is there to answer it."""

from collections.abc import Mapping

UNATTENDED = {
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "MANPAGER": "cat",
    "EDITOR": "false",
    "VISUAL": "false",
    "GIT_EDITOR": "false",
    "GIT_SEQUENCE_EDITOR": "false",
    "GIT_TERMINAL_PROMPT": "0",
    "TERM": "dumb",
    "PYTHONUNBUFFERED": "1",  # so that output shows live, and survives a timeout
    "CDPATH": "",  # `cd` must go where the permission check thinks it goes
}
# A script that reads the file "$1", and prints the environment that results.
LIST_EXPORTS = r"""
. "$1" >/dev/null
unset IFS
set +eu
for __name in $(compgen -e); do printf '%s=%s\0' "$__name" "${!__name}"; done
"""
_BASHS_OWN = ("_", "PWD", "OLDPWD", "SHLVL", "__name")


def exports_in(listed: str, before: Mapping[str, str]) -> dict[str, str | None]:
    """How what LIST_EXPORTS printed differs from the environment before. None stands for a variable that is gone."""
    entries = listed.split("\0")[:-1]  # each ends in a NUL
    after = dict(entry.split("=", maxsplit=1) for entry in entries if "=" in entry)
    if not after:
        return {}
    names = [name for name in (*before, *after) if name.isidentifier() and name not in _BASHS_OWN]
    return {name: after.get(name) for name in names if after.get(name) != before.get(name)}


def with_git_attributes(environment: Mapping[str, str], path: str) -> dict[str, str]:
    """The variables that add a file of attributes to the settings which git 2.31 takes from its environment."""
    count = environment.get("GIT_CONFIG_COUNT", "")
    index = int(count) if count.isdecimal() else 0
    return {
        "GIT_CONFIG_COUNT": str(index + 1),
        f"GIT_CONFIG_KEY_{index}": "core.attributesFile",
        f"GIT_CONFIG_VALUE_{index}": path,
    }
