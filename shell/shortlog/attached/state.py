"""What the hook remembers of a session from one run to the next."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from shortlog import disk


class HookState:
    def __init__(self) -> None:
        self.root = ""  # the folder that the session began in
        self.turn_id = ""  # the agent's id for the latest turn
        self.running: list[str] = []  # the ids of the commands that have had no "after", the oldest first
        self.lingering: list[str] = []  # those that were still running when the last turn ended
        self.editing: dict[
            str, Any
        ] = {}  # for each edit that has had no "after" (a refused one never does), its FilesBefore
        self.mark: list[Any] = []  # the last snapshot, as `Watcher.mark` gave it
        self.tidied_at = 0.0  # when the store was last pruned and checked
        self.too_large = ""  # why the project gets no snapshots
        self.problems: list[str] = []  # for the next receipt
        self.told_undo = 0  # the number of the last undo that the model was told of


def state_file(annex: Path) -> Path:
    return annex.with_suffix(".state")


def too_large_file(data: Path, root: str) -> Path:
    """It says why the project gets no snapshots, so that not every session has to wait to find that out."""
    return disk.attached_folder(data, root).with_suffix(".too-large")


@contextmanager
def locked_state(annex: Path) -> Iterator[HookState]:
    """The hooks of parallel calls take turns. The state is saved even if the block fails."""
    path = state_file(annex)
    disk.private_folder(path.parent)
    lock = os.open(annex.with_suffix(".lock"), os.O_RDWR | os.O_CREAT, 0o600)
    state = HookState()
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            with suppress(FileNotFoundError):
                vars(state).update(json.loads(path.read_bytes()))
        except (ValueError, TypeError):
            state.problems.append("the hook's notes on this session were damaged, and it has started afresh")
        try:
            yield state
        finally:
            disk.write_private(path, json.dumps(vars(state)).encode())
    finally:
        os.close(lock)
