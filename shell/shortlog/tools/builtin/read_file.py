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
from shortlog_core.tools.builtin.read_file import IMAGE_FOLLOWS, has_more_lines, image_kind, piece
from shortlog_core.tools.file_edits import is_binary

_SAMPLE_BYTES = 8000  # enough to tell what kind of file it is


class Read(NamedTuple):
    """The content to give to the model, and a record of which version of the file that content came from."""

    attachment: ev.Attachment
    seen: tuple[ev.Seen, ...]  # empty for a file that is too large to edit


@directly  # wraps this function in a Plan, which is run after the call has been permitted
async def plan(task: Task) -> ev.ToolResult:
    path = task.path("file_path")
    root = task.workspace.root
    name = short_path(path, root)
    stamp = stamp_of(path, name)  # the inode, mtime and size; raises ToolError for a folder, pipe or device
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
    if stamp.size <= limits.READ_BYTES:  # reading a small file is quicker than starting a thread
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
        # An editable file is read whole, so that a later edit can tell by its hash whether it has changed.
        wanted_bytes = limits.EDIT_BYTES if editable else _SAMPLE_BYTES
        data = file.read(wanted_bytes) or b""  # a non-blocking read returns None if no data is ready
        if kind := image_kind(real_path, data):
            _check_image(name, size, takes_images)
            url = f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
            content = ev.Attachment(name, IMAGE_FOLLOWS, image=url)
        elif is_binary(data):
            raise ToolError(f"{name} is binary or UTF-16, not UTF-8 text.")
        else:
            file.seek(0)
            # Take the text from `data` if that is the whole file. A second read might not match the hash of `data`.
            source = io.BytesIO(data) if editable else file
            text = _read_piece(source, name, offset, most_lines or limits.READ_LINES, with_numbers)
            content = ev.Attachment(name, text)
    if not editable:
        return Read(content, seen=())
    read_to_the_end = not has_more_lines(content.text)
    version = ev.Seen(short_path(real_path, root), version_of(data), read=read_to_the_end)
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
    data = file.read(limits.READ_BYTES + 1)  # the extra byte tells `piece` whether the file continues
    if data:
        return piece(data, offset, most_lines, total, with_numbers)
    if offset:
        lines = total or skipped  # `total` is None for a file that is too large to count
        return f"({name} ends after {count(lines, 'line')})"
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
            # The block goes past the last line to skip, so seek back to the end of that line.
            overshoot = block.split(b"\n", maxsplit=lines - skipped)[-1]
            file.seek(-len(overshoot), os.SEEK_CUR)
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
