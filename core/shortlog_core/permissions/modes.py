"""The approval modes."""

from shortlog_core.events import Mode

MODES: tuple[Mode, ...] = ("plan", "default", "auto-edit", "yolo")


def next_mode(mode: Mode, started_in: Mode) -> Mode:
    """The mode that Shift+Tab switches to.

    Each mode takes effect at once, even if the user is only cycling past it. So `yolo` is in the cycle only if the run
    started in it.
    """
    cycle = list(MODES)
    if started_in != "yolo":
        cycle.remove("yolo")
    if mode not in cycle[:-1]:  # it is the last one, or is not in the cycle
        return cycle[0]
    return cycle[cycle.index(mode) + 1]
