"""The approval modes."""

from shortlog_core.events import Mode

MODES: tuple[Mode, ...] = ("plan", "default", "auto-edit", "yolo")


def next_mode(mode: Mode, started_in: Mode) -> Mode:
    """The mode that the key for modes switches to.

    A running turn acts on each mode that the key passes through, so `yolo` is there only for those who chose it.
    """
    cycle = list(MODES)
    if started_in != "yolo":
        cycle.remove("yolo")
    if mode not in cycle[:-1]:
        return cycle[0]
    return cycle[cycle.index(mode) + 1]
