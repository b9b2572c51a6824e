"""A net change as it is quoted to a model."""

from collections.abc import Callable

from shortlog_core.changes.net_diff import NetDiff
from shortlog_core.changes.paths import names
from shortlog_core.changes.previews import of_file


def quoted_diff(net: NetDiff, may_read: Callable[[str], bool], most_chars: int) -> str:
    """Each file's title and hunks, in about `most_chars`. Of a file that the model may not read, it gets nothing."""
    parts = []
    without_room = set()
    hidden = set()
    room = most_chars
    for file in net.files():
        path = file.change.path
        if not all(may_read(name) for name in (path, file.moved_from) if name):
            hidden.add(path)
        elif room <= 0:
            without_room.add(path)
        else:
            preview = of_file(file)
            text = f"--- {preview.title.strip()}\n{preview.text}".strip()
            parts.append(text if len(text) <= room else f"{text[:room]}\n[The rest of this file's diff is left out.]")
            room -= len(text)
    if without_room:
        parts.append(f"[Also changed, and left out for length: {names(without_room)}]")
    if hidden:
        parts.append(f"[Files that you may not read are left out: {len(hidden)}.]")
    return "\n".join(parts)
