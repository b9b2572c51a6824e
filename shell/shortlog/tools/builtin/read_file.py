"""`read_file`."""

import asyncio
import base64
import io
import os
from functools import partial
from typing import BinaryIO, NamedTuple

from shortlog.tools.files import stamp_of
from shortlog.tools.task import Task, directly
from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.errors import ToolError
from shortlog_core.session.seen import version_of
from shortlog_core.text import count, short_path
from shortlog_core.tools.builtin.read_file import IMAGE_FOLLOWS, goes_on, image_kind, piece
from shortlog_core.tools.file_edits import is_binary


class Read(NamedTuple):
    found: ev.Attachment
    seen: tuple[ev.Seen, ...]


@directly
async def plan(task: Task) -> ev.ToolResult:
    path, root = task.path("file_path"), task.workspace.root
    stamp = stamp_of(path, short_path(path, root))
    if stamp is None:
        raise ToolError(f"{short_path(path, root)} does not exist. Use glob to find the file.")
    work = partial(read, path, root, task.takes_images, task.args.get("offset", 0), task.args.get("limit"), True)
    small = stamp[0] <= limits.READ_CHARS  # read in less time than a thread takes to start
    found, seen = work() if small else await asyncio.to_thread(work)
    return ev.ToolResult(call_id=task.id, status="ok", output=found.text, image=found.image, seen=seen)


def read(
    path: str, root: str, takes_images: bool, offset: int = 0, most_lines: int | None = None, numbers: bool = False
) -> Read:
    name = short_path(path, root)
    with _open(path) as file:
        editable = os.fstat(file.fileno()).st_size <= limits.EDIT_BYTES
        data = file.read(limits.EDIT_BYTES if editable else 8000) or b""
        seen = (ev.Seen(short_path(os.path.realpath(path), root), version_of(data)),) if editable else ()
        if kind := image_kind(os.path.realpath(path), data):
            if not takes_images:
                raise ToolError(f"{name} is an image, and the current model takes no images.")
            if not editable or len(data) > limits.IMAGE_BYTES:
                raise ToolError(f"{name} is larger than the limit of {limits.size(limits.IMAGE_BYTES)} for images.")
            url = f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
            return Read(ev.Attachment(name, IMAGE_FOLLOWS, url), seen)
        if is_binary(data):
            raise ToolError(f"{name} is binary or UTF-16, not UTF-8 text.")
        file.seek(0)
        lines = _lines(io.BytesIO(data) if editable else file, name, offset, most_lines or limits.READ_LINES, numbers)
        return Read(ev.Attachment(name, lines), tuple(each._replace(read=not goes_on(lines)) for each in seen))


def _open(path: str) -> BinaryIO:
    """Some files under /proc and /sys look regular and then wait for ever."""
    return open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK))


def _lines(file: BinaryIO, name: str, offset: int, most_lines: int, numbers: bool) -> str:
    total = _length(file)
    skipped = _skip(file, offset, name)
    data = file.read(limits.READ_CHARS + 1) or b""
    if not data:
        return f"({name} ends after {count(total or skipped, 'line')})" if offset else "(empty file)"
    return piece(data, offset, most_lines, total, numbers)


def _skip(file: BinaryIO, lines: int, name: str) -> int:
    """Moves past this many lines, a block at a time. Returns how many there were."""
    skipped = 0
    while skipped < lines and (block := file.read(limits.MIB)):
        in_block = block.count(b"\n")
        if skipped + in_block >= lines:
            rest = block.split(b"\n", lines - skipped)[-1]
            file.seek(-len(rest), os.SEEK_CUR)
            return lines
        skipped += in_block
        if file.tell() > limits.READ_SCAN_BYTES:
            raise ToolError(f"That line is over {limits.size(limits.READ_SCAN_BYTES)} into {name}. Use tail or grep.")
    return skipped


def _length(file: BinaryIO) -> int | None:
    """In lines; None if it is too large to count."""
    lines, last = 0, b"\n"
    while file.tell() <= limits.READ_SCAN_BYTES and (block := file.read(limits.MIB)):
        lines, last = lines + block.count(b"\n"), block[-1:]
    counted = file.tell() <= limits.READ_SCAN_BYTES
    file.seek(0)
    return lines + (last != b"\n") if counted else None
