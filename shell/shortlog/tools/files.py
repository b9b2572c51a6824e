"""`read_file`, `write_file` and `edit`, and `@path`."""

import asyncio
import base64
import os
import stat
from collections.abc import Callable
from typing import BinaryIO, NamedTuple

from shortlog import disk
from shortlog.session.versions import Versions
from shortlog.tools.search import list_directory
from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.bash.output import head_and_tail
from shortlog_core.context.mentions import mentions
from shortlog_core.errors import UserError
from shortlog_core.permissions import policy as permissions
from shortlog_core.text import count, short_path
from shortlog_core.tools import file_edits as edits
from shortlog_core.tools import registry as tools
from shortlog_core.tools.registry import ToolError

_IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_IMAGE_STARTS = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}
_Stamp = tuple[int, int, int] | None


class Change(NamedTuple):
    path: str
    stamp: _Stamp
    before: bytes | None
    after: bytes
    diff: edits.Diff


class Files:
    """One for each agent, since each knows only what it has read itself."""

    def __init__(self, root: str, versions: Versions, takes_images: Callable[[], bool]) -> None:
        self._root = root
        self._versions = versions
        self._takes_images = takes_images
        self._seen: dict[str, tuple[_Stamp, int | None]] = {}

    async def read(self, call_id: str, path: str, args: ev.Json) -> ev.ToolResult:
        name, real = short_path(path, self._root), os.path.realpath(path)
        stamp = _stamp(real, name)
        if stamp is None:
            raise ToolError(f"{name} does not exist. Use glob to find the file.")
        arguments = (real, name, args.get("offset", 0), args.get("limit") or limits.READ_LINES, self._takes_images())
        small = stamp[0] <= limits.READ_CHARS  # read in less time than a thread takes to start
        found = _read(*arguments) if small else await asyncio.to_thread(_read, *arguments)
        self._seen[real] = stamp, _fingerprint(real) if small else None
        return ev.ToolResult(call_id, "ok", found.text, image=found.image)

    def plan(self, tool: str, path: str, args: ev.Json) -> Change:
        name, real = short_path(path, self._root), os.path.realpath(path)
        stamp = _stamp(real, name)
        if max(stamp[0] if stamp else 0, len(args.get("content", ""))) > limits.EDIT_BYTES:
            raise ToolError(f"{name} is larger than the limit of {limits.size(limits.EDIT_BYTES)} for edits.")
        before = None
        if stamp:
            if not os.access(real, os.W_OK):
                raise ToolError(f"{name} is read-only.")
            seen, fingerprint = self._seen.get(real, (stamp, None))
            if seen != stamp and fingerprint != _fingerprint(real):
                raise ToolError(f"{name} has changed since you read it. Read it again first.")
            with open(real, "rb") as file:
                before = file.read()
        if tool == tools.WRITE or not (before or args["old_string"]):
            after = edits.overwritten(before, args["content" if tool == tools.WRITE else "new_string"])
        elif before is None:
            raise ToolError(f"{name} does not exist. Use write_file to create it.")
        else:
            after = edits.apply_edit(
                before, args["old_string"], args["new_string"], bool(args.get("replace_all")), name
            )
        return Change(real, stamp, before, after, edits.diff(before or b"", after))

    def write(self, call_id: str, change: Change) -> ev.ToolResult:
        name = short_path(change.path, self._root)
        if _stamp(change.path, name) != change.stamp or os.path.realpath(change.path) != change.path:
            raise ToolError(f"{name} changed while the edit waited. Read it again first.")
        folders = disk.missing_folders(change.path)
        try:
            before = self._versions.keep(change.path)
            self._versions.store(change.after)
            disk.write_whole(change.path, change.after)
        except OSError as error:
            raise ToolError(f"{name} was not changed: {error.strerror} ({error.filename or name}).") from error
        after = self._versions.keep(change.path)
        self._seen[change.path] = _stamp(change.path, name), hash(change.after)
        _, added, removed = change.diff
        changes = (ev.FileChange(name, before, after, added, removed, folders),) if before != after else ()
        said = f"{'Created' if change.before is None else 'Changed'} {name}: +{added} -{removed} lines."
        return ev.ToolResult(call_id, "ok", said, diff=head_and_tail(change.diff.text), changes=changes)


def _stamp(path: str, name: str) -> _Stamp:
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return None
    if stat.S_ISDIR(status.st_mode):
        raise ToolError(f"{name} is a folder. Use list_directory.")
    if not stat.S_ISREG(status.st_mode):
        raise ToolError(f"{name} is a pipe, socket or device, not a regular file.")
    return status.st_size, status.st_mtime_ns, status.st_ino


def _fingerprint(path: str) -> int:
    """Tells a file that was only touched, as by a formatter with nothing to do, from one that was changed."""
    with _open(path) as file:
        return hash(file.read(limits.EDIT_BYTES))


def _open(path: str) -> BinaryIO:
    """Some files under /proc and /sys look regular and then wait for ever."""
    return open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK))


def _read(path: str, name: str, offset: int, most_lines: int, takes_images: bool) -> ev.Attachment:
    with _open(path) as file:
        start = file.read(8000) or b""
        file.seek(0)
        kind = next((kind for magic, kind in _IMAGE_STARTS.items() if start.startswith(magic)), "")
        if kind and os.path.splitext(path)[1].lower() in _IMAGES:
            if not takes_images:
                raise ToolError(f"{name} is an image, and the current model takes no images.")
            if len(data := file.read(limits.IMAGE_BYTES + 1)) > limits.IMAGE_BYTES:
                raise ToolError(f"{name} is larger than the limit of {limits.size(limits.IMAGE_BYTES)} for images.")
            url = f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
            return ev.Attachment(name, "The image follows.", url)
        if edits.is_binary(start):
            raise ToolError(f"{name} is binary or UTF-16, not UTF-8 text.")
        return ev.Attachment(name, _lines(file, name, offset, most_lines))


def _lines(file: BinaryIO, name: str, offset: int, most_lines: int) -> str:
    skipped = 0
    while skipped < offset and (line := file.readline(limits.MIB)):
        skipped += line.endswith(b"\n")
        if file.tell() > limits.READ_SCAN_BYTES:
            raise ToolError(f"That line is over {limits.size(limits.READ_SCAN_BYTES)} into {name}. Use tail or grep.")
    data = file.read(limits.READ_CHARS + 1) or b""
    if not data:
        return f"({name} ends after {count(skipped, 'line')})" if offset else "(empty file)"
    *lines, rest = data[: limits.READ_CHARS].split(b"\n", most_lines)
    if len(data) <= limits.READ_CHARS and (not rest or len(lines) < most_lines):
        return edits.as_text(data)
    cut = "" if lines else f"Only the first {limits.READ_CHARS:,} bytes of this line are shown. "
    end = offset + max(1, len(lines))
    text = edits.as_text(b"\n".join(lines or [rest]) + b"\n")
    return f"{text}[{cut}Lines {offset + 1}-{end} of more; go on with offset={end}.]"


def attach(typed: str, policy: permissions.Policy, takes_images: bool) -> tuple[ev.Attachment, ...]:
    """The files that a message mentions. An `@word` that names no file is only text."""
    attached: dict[str, ev.Attachment] = {}
    for candidates in mentions(typed):
        name = next((each for each in candidates if os.path.exists(permissions.absolute(each, policy))), None)
        if name is None or name in attached:
            continue
        path = permissions.absolute(name, policy)
        decision = permissions.decide(tools.READ, {"file_path": path}, policy, os.path.realpath)
        if decision.verdict == "deny":
            raise UserError(f"{name} cannot be attached: {decision.reason}.")
        try:
            if os.path.isdir(path):
                attached[name] = ev.Attachment(name, list_directory("", path, policy).output)
            else:
                _stamp(path, name)
                attached[name] = _read(path, name, 0, limits.READ_LINES, takes_images)
        except (ToolError, OSError) as error:
            raise UserError(f"{error} The message was not sent.") from error
    return tuple(attached.values())
