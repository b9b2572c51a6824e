"""The environment variables of the commands that shortlog runs."""

from collections.abc import Mapping

# Nobody is at a command's terminal, so no pager, editor or prompt may wait for input.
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
# A bash script that sources the file "$1", and then prints each exported variable as NAME=value and a NUL.
LIST_EXPORTS = r"""
. "$1" >/dev/null
unset IFS
set +eu
for __name in $(compgen -e); do printf '%s=%s\0' "$__name" "${!__name}"; done
"""
# Bash or LIST_EXPORTS changes these, whatever the sourced file does.
_IGNORED_VARIABLES = ("_", "PWD", "OLDPWD", "SHLVL", "__name")


def exports_in(listed: str, before: Mapping[str, str]) -> dict[str, str | None]:
    """The variables that the sourced file changed, with None for each that it unset.

    `listed` is the output of LIST_EXPORTS, and `before` is the environment in which that script started.
    """
    entries = listed.split("\0")[:-1]  # each ends in a NUL
    after = dict(entry.split("=", maxsplit=1) for entry in entries if "=" in entry)
    if not after:  # the script ended before it could print, which does not mean that everything was unset
        return {}
    names = [name for name in (*before, *after) if name.isidentifier() and name not in _IGNORED_VARIABLES]
    return {name: after.get(name) for name in names if after.get(name) != before.get(name)}


def with_git_attributes(environment: Mapping[str, str], path: str) -> dict[str, str]:
    """The extra variables that make git use `path` as its core.attributesFile.

    Since 2.31, git reads settings from GIT_CONFIG_KEY_n and GIT_CONFIG_VALUE_n. The new setting takes the next free n,
    so the settings already in `environment` are kept.
    """
    count = environment.get("GIT_CONFIG_COUNT", "")
    index = int(count) if count.isdecimal() else 0
    return {
        "GIT_CONFIG_COUNT": str(index + 1),
        f"GIT_CONFIG_KEY_{index}": "core.attributesFile",
        f"GIT_CONFIG_VALUE_{index}": path,
    }
