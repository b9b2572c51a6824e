"""What a command finds in its environment, given that nobody is there to answer it."""

UNATTENDED = {
    **dict.fromkeys(("PAGER", "GIT_PAGER", "MANPAGER"), "cat"),
    **dict.fromkeys(("EDITOR", "VISUAL", "GIT_EDITOR", "GIT_SEQUENCE_EDITOR"), "false"),
    "GIT_TERMINAL_PROMPT": "0",
    "TERM": "dumb",
    "PYTHONUNBUFFERED": "1",  # so that output shows live, and survives a timeout
    "CDPATH": "",  # `cd` must go where the permission check thinks it goes
}


def with_git_setting(environment: dict[str, str], key: str, value: str) -> dict[str, str]:
    """The variables that add one to the settings which git takes from its environment."""
    given = environment.get("GIT_CONFIG_COUNT", "")
    at = int(given) if given.isdecimal() else 0
    return {"GIT_CONFIG_COUNT": str(at + 1), f"GIT_CONFIG_KEY_{at}": key, f"GIT_CONFIG_VALUE_{at}": value}
