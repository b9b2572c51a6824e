"""Saved snapshots, and the head start that reads one in another process."""

import json
import subprocess
import sys
import time

from shortlog.changes import snapshot
from shortlog.changes.versions import Versions
from shortlog.changes.watcher import Watcher
from shortlog_core.file_version import Version

ASK_HEAD_START = """
import sys
from pathlib import Path
from shortlog.changes import snapshot
from shortlog.changes.head_start import HeadStart
from shortlog.changes.versions import Versions, store_folder

root, data = sys.argv[1], Path(sys.argv[2])
saved = snapshot.load(sys.argv[3], Versions(store_folder(data)))
head_start = HeadStart(root, data)
print(*(name for name, folder in saved.folders.items() if head_start.found_unchanged(f"{name}/", folder)))
"""


def test_a_listing_of_release_0_2_loads_and_equals_its_new_form(tmp_path):
    store = Versions(tmp_path)
    old = snapshot.load(
        store.store(json.dumps([5, {"a": [1, 2, 3, 4, 420, "644:ab"]}, {}, 493, False]).encode()), store
    )
    old.digest = ""
    new = snapshot.load(snapshot.save(old, store), store)
    assert dict(new.files) == dict(old.files) == {"a": snapshot.FileState(1, 2, 3, 4, 420, Version("644:ab"))}
    assert new.fingerprint == old.fingerprint


def test_a_head_start_vouches_only_for_unchanged_folders_and_for_none_if_it_fails(world):
    for name in ("changed", "gone", "same"):
        world.file(f"{name}/a.txt", "1")
    time.sleep(0.05)  # a scan does not trust times that are more recent
    watcher = Watcher(str(world.project), world.data)
    watcher.catch_up()
    watcher.save_latest()
    world.file("changed/a.txt", "2")
    (world.project / "gone/a.txt").unlink()
    (world.project / "gone").rmdir()
    command = [sys.executable, "-c", ASK_HEAD_START, world.project, world.data, watcher.mark.digest]
    assert subprocess.check_output(command) == b"same\n"
    snapshot.latest_file(world.data, str(world.project)).write_text("damaged")
    assert subprocess.check_output(command) == b"\n"
