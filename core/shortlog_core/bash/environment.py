"""What a command finds in its environment, given that nobody is there to answer it."""

UNATTENDED = {
    **dict.fromkeys(("PAGER", "GIT_PAGER", "MANPAGER"), "cat"),
    **dict.fromkeys(("EDITOR", "VISUAL", "GIT_EDITOR", "GIT_SEQUENCE_EDITOR"), "false"),
    "GIT_TERMINAL_PROMPT": "0",
    "TERM": "dumb",
    "PYTHONUNBUFFERED": "1",  # so that output shows live, and survives a timeout
    "CDPATH": "",  # `cd` must go where the permission check thinks it goes
}
