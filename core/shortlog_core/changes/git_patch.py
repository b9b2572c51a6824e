"""A net change as a patch that `git apply` takes."""

import hashlib
import re
import zlib
from base64 import b85encode
from collections.abc import Iterator
from itertools import groupby
from string import ascii_lowercase, ascii_uppercase

from shortlog_core.changes import line_diff
from shortlog_core.changes.net_diff import FileDiff, NetDiff
from shortlog_core.file_version import ABSENT, Version
from shortlog_core.tools.file_edits import is_binary

_OWNER_EXECUTE_BIT = 0o100
_NO_BLOB = b"0" * 40  # git's object id for a file that does not exist
_NUMBERED_HUNK = re.compile(rb"@@ -\d")
_NEEDS_ESCAPE = re.compile(rb'[^ -~]|["\\]')  # a byte that is not printable ASCII, a quote or a backslash
# A line of a binary patch holds up to 52 bytes, and starts with a letter that says how many: A is 1, and z is 52.
_LENGTH_LETTERS = (ascii_uppercase + ascii_lowercase).encode()


def patch(net: NetDiff, prefix: str) -> Iterator[bytes]:
    """The patch, file by file. Files that a patch cannot hold are added to `net`'s remarks instead.

    `prefix` is the project's path within the repository, such as "sub/", since git's paths start at the top.
    """
    # Another agent's edits of one file may come as several parts, each of which builds on those before it.
    for path, group in groupby(net.files(), key=lambda file: file.change.path):
        parts = list(group)
        if path.startswith("/") or any(part.moved_from.startswith("/") for part in parts):
            net.remark("Left out, as outside the project", path)
        elif any(map(_lacks_line_numbers, parts)):
            net.remark("Left out, as the session's file does not hold the whole change", path)
        else:
            yield from (_patch_of(part, prefix) for part in parts)


def _lacks_line_numbers(file: FileDiff) -> bool:
    """Whether all that is known of another agent's edit is hunks that git cannot place."""
    return file.change.after.is_hunks and not _NUMBERED_HUNK.match(file.hunks)


def _patch_of(file: FileDiff, prefix: str) -> bytes:
    change = file.change
    path = prefix + change.path
    old_path = prefix + (file.moved_from or change.path)
    head = b"diff --git %s %s\n" % (_quoted(f"a/{old_path}"), _quoted(f"b/{path}"))
    if change.after.is_hunks:  # another agent saved only the diff of its edit, so that diff is used as it is
        return head + _name_lines(path, change.before, change.after) + file.hunks
    if change.is_modification and change.before.is_link != change.after.is_link:
        # A file became a symlink, or the reverse. Git writes that as a deletion and a creation.
        deletion = FileDiff(change._replace(after=ABSENT), old=file.old, new=b"")
        creation = FileDiff(change._replace(before=ABSENT), old=b"", new=file.new)
        return _patch_of(deletion, prefix) + _patch_of(creation, prefix)
    modes = _mode_lines(change.before, change.after)
    if file.moved_from:
        move = b"similarity index 100%%\nrename from %s\nrename to %s\n" % (_quoted(old_path), _quoted(path))
        return head + modes + move
    if change.before.content == change.after.content:  # only the mode changed
        if not modes:  # git records only the execute bit, so other mode changes give no patch
            return b""
        return head + modes
    return head + modes + _index_line(file) + _body(file, path)


def _git_mode(version: Version) -> bytes:
    if version.is_link:
        return b"120000"
    return b"100755" if version.permissions & _OWNER_EXECUTE_BIT else b"100644"


def _mode_lines(before: Version, after: Version) -> bytes:
    if not before.exists:
        return b"new file mode %s\n" % _git_mode(after)
    if not after.exists:
        return b"deleted file mode %s\n" % _git_mode(before)
    if _git_mode(before) != _git_mode(after):
        return b"old mode %s\nnew mode %s\n" % (_git_mode(before), _git_mode(after))
    return b""


def _index_line(file: FileDiff) -> bytes:
    before = file.change.before
    after = file.change.after
    old_blob = _blob_id(file.old) if before.exists else _NO_BLOB
    new_blob = _blob_id(file.new) if after.exists else _NO_BLOB
    line = b"index %s..%s" % (old_blob, new_blob)
    if not _mode_lines(before, after):  # git puts an unchanged mode on the index line
        line += b" " + _git_mode(after)
    return line + b"\n"


def _blob_id(data: bytes) -> bytes:
    return hashlib.sha1(b"blob %d\0%s" % (len(data), data)).hexdigest().encode()


def _body(file: FileDiff, path: str) -> bytes:
    if file.old == file.new:  # an empty file was made or deleted
        return b""
    if is_binary(file.old) or is_binary(file.new):
        return b"GIT binary patch\n" + _binary_literal(file.new) + _binary_literal(file.old)
    return _name_lines(path, file.change.before, file.change.after) + b"".join(_hunk_lines(file.old, file.new))


def _quoted(path: str) -> bytes:
    """The path as git writes it: in quotes and with octal escapes, if it has any special or non-ASCII byte."""
    name = path.encode(errors="surrogateescape")
    escaped = _NEEDS_ESCAPE.sub(lambda byte: b"\\%03o" % ord(byte[0]), name)
    return name if escaped == name else b'"%s"' % escaped


def _name_lines(path: str, before: Version, after: Version) -> bytes:
    end = b"\t" if " " in path else b""  # git ends a name that contains a space with a tab
    old = _quoted(f"a/{path}") + end if before.exists else b"/dev/null"
    new = _quoted(f"b/{path}") + end if after.exists else b"/dev/null"
    return b"--- %s\n+++ %s\n" % (old, new)


def _hunk_lines(before: bytes, after: bytes) -> Iterator[bytes]:
    for hunk in line_diff.hunks(before, after):
        yield b"@@ -%s +%s @@\n" % (_span(hunk.old), _span(hunk.new))
        for line in hunk.lines:
            yield line
            if not line.endswith(b"\n"):
                yield b"\n\\ No newline at end of file\n"


def _span(lines: range) -> bytes:
    """A hunk header's `START,COUNT`. Lines count from 1, and an empty range starts at the line before it."""
    first = lines.start + 1 if lines else lines.start
    return b"%d,%d" % (first, len(lines))


def _binary_literal(data: bytes) -> bytes:
    """The `literal` section of a git binary patch: the whole file, compressed with zlib and encoded in base85."""
    packed = zlib.compress(data)
    lines = []
    for start in range(0, len(packed), len(_LENGTH_LETTERS)):
        piece = packed[start : start + len(_LENGTH_LETTERS)]
        lines.append(b"%c%s\n" % (_LENGTH_LETTERS[len(piece) - 1], b85encode(piece, pad=True)))
    return b"literal %d\n%s\n" % (len(data), b"".join(lines))
