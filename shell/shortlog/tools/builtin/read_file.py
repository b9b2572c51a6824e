"""The effect of `read_file`: reading an image, or a piece of a text file of any size."""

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

_SAMPLE_BYTES = 8000  # enough to tell what kind of file it is


class Read(NamedTuple):
    """What was read, and the version of the file that the model then knows."""

    attachment: ev.Attachment
    seen: tuple[ev.Seen, ...]  # empty for a file that is too large to edit


@directly  # nothing to prepare: the body runs once the call is allowed
async def plan(task: Task) -> ev.ToolResult:
    path = task.path("file_path")
    root = task.workspace.root
    name = short_path(path, root)
    stamp = stamp_of(path, name)
    if stamp is None:
        raise ToolError(f"{name} does not exist. Use glob to find the file.")
    read_piece = partial(
        read,
        path,
        root,
        task.takes_images,
        offset=task.args.get("offset", 0),
        most_lines=task.args.get("limit"),
        with_numbers=True,
    )
    size = stamp.size
    if size <= limits.READ_BYTES:  # reading a small file is quicker than starting a thread
        content, seen = read_piece()
    else:
        content, seen = await asyncio.to_thread(read_piece)
    return ev.ToolResult(call_id=task.id, status="ok", output=content.text, image=content.image, seen=seen)


def read(
    path: str,
    root: str,
    takes_images: bool,
    *,
    offset: int = 0,
    most_lines: int | None = None,
    with_numbers: bool = False,
) -> Read:
    """Reads an image, or up to `most_lines` lines of text after the first `offset`. Other files raise ToolError."""
    name = short_path(path, root)
    real_path = os.path.realpath(path)
    with _open(path) as file:
        size = os.fstat(file.fileno()).st_size
        editable = size <= limits.EDIT_BYTES
        # A non-blocking read returns None if no data is ready.
        data = file.read(limits.EDIT_BYTES if editable else _SAMPLE_BYTES) or b""
        if kind := image_kind(real_path, data):
            _check_image(name, size, takes_images)
            url = f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
            content = ev.Attachment(name, IMAGE_FOLLOWS, image=url)
        elif is_binary(data):
            raise ToolError(f"{name} is binary or UTF-16, not UTF-8 text.")
        else:
            file.seek(0)
            # Reuse the bytes that are hashed below, in case the file changes meanwhile.
            source = io.BytesIO(data) if editable else file
            text = _read_piece(source, name, offset, most_lines or limits.READ_LINES, with_numbers)
            content = ev.Attachment(name, text)
    if not editable:
        return Read(content, seen=())
    # The file counts as read only if this piece reaches its end.
    version = ev.Seen(short_path(real_path, root), version_of(data), read=not goes_on(content.text))
    return Read(content, seen=(version,))


def _check_image(name: str, size: int, takes_images: bool) -> None:
    if not takes_images:
        raise ToolError(f"{name} is an image, and the current model takes no images.")
    if size > limits.IMAGE_BYTES:
        raise ToolError(f"{name} is larger than the limit of {limits.size(limits.IMAGE_BYTES)} for images.")


def _open(path: str) -> BinaryIO:
    """Opens without blocking: some files under /proc and /sys look regular and then wait for ever."""
    return open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK))


def _read_piece(file: BinaryIO, name: str, offset: int, most_lines: int, with_numbers: bool) -> str:
    total = _count_lines(file)
    file.seek(0)
    skipped = _skip(file, offset, name)
    data = file.read(limits.READ_BYTES + 1)
    if data:
        return piece(data, offset, most_lines, total, with_numbers)
    if offset:
        return f"({name} ends after {count(total or skipped, 'line')})"
    return "(empty file)"


def _skip(file: BinaryIO, lines: int, name: str) -> int:
    """Moves past this many lines, a block at a time. Returns the number skipped, which is less if the file ends."""
    skipped = 0
    while skipped < lines:
        block = file.read(limits.MIB)
        if not block:
            break
        in_block = block.count(b"\n")
        if skipped + in_block >= lines:
            rest = block.split(b"\n", maxsplit=lines - skipped)[-1]
            file.seek(-len(rest), os.SEEK_CUR)
            return lines
        skipped += in_block
        if file.tell() > limits.READ_SCAN_BYTES:
            raise ToolError(f"That line is over {limits.size(limits.READ_SCAN_BYTES)} into {name}. Use tail or grep.")
    return skipped


def _count_lines(file: BinaryIO) -> int | None:
    """The number of lines in the file, or None if it is too large to count."""
    lines = 0
    ends_with_newline = True
    while block := file.read(limits.MIB):
        if file.tell() > limits.READ_SCAN_BYTES:
            return None
        lines += block.count(b"\n")
        ends_with_newline = block.endswith(b"\n")
    return lines if ends_with_newline else lines + 1
