"""The approval modes."""

from shortlog_core.events import Mode

MODES: tuple[Mode, ...] = ("plan", "default", "auto-edit", "yolo")


def next_mode(mode: Mode, started_in: Mode) -> Mode:
    """A running turn acts on each mode that the key passes through, so `yolo` is there only for those who chose it."""
    cycle = [each for each in MODES if each != "yolo" or started_in == "yolo"]
    return cycle[(MODES.index(mode) + 1) % len(cycle)] if mode in cycle else cycle[0]
