"""Changes as a patch that `git apply` takes."""

import hashlib
import re
import zlib
from base64 import b85encode
from collections.abc import Iterator
from difflib import SequenceMatcher
from string import ascii_lowercase, ascii_uppercase

from shortlog_core.changes.log import HUNKS, Load
from shortlog_core.events import FileChange
from shortlog_core.text import common_start
from shortlog_core.tools.file_edits import CONTEXT, MOST_COMPARED, is_binary

_LINK = b"120000"
_LENGTHS = (ascii_uppercase + ascii_lowercase).encode()


def patch_of(change: FileChange, load: Load, prefix: str = "", renamed_from: str = "") -> bytes:
    """`prefix` leads from the repository's top, where git starts a patch's paths, to the project."""
    old_path, path = prefix + (renamed_from or change.path), prefix + change.path
    head = b"diff --git %s %s\n" % (_quoted(f"a/{old_path}"), _quoted(f"b/{path}"))
    if change.after.startswith(HUNKS):
        return head + _names(path, True, True) + load(change.after)
    old_mode, new_mode = _mode(change.before), _mode(change.after)
    if old_mode and new_mode and (old_mode == _LINK) != (new_mode == _LINK):
        return patch_of(change._replace(after=""), load, prefix) + patch_of(change._replace(before=""), load, prefix)
    old, new = load(change.before), load(change.after)
    if not old_mode or not new_mode:
        head += b"%s file mode %s\n" % (b"new" if new_mode else b"deleted", new_mode or old_mode)
    elif old_mode != new_mode:
        head += b"old mode %s\nnew mode %s\n" % (old_mode, new_mode)
    if renamed_from:
        return head + b"similarity index 100%%\nrename from %s\nrename to %s\n" % (_quoted(old_path), _quoted(path))
    if old == new and old_mode and new_mode:
        return head if old_mode != new_mode else b""
    same_mode = b" " + old_mode if old_mode == new_mode else b""
    head += b"index %s..%s%s\n" % (_blob(old, old_mode), _blob(new, new_mode), same_mode)
    if is_binary(old) or is_binary(new):
        return head + b"GIT binary patch\n" + _literal(new) + _literal(old)
    return head + _names(path, bool(old_mode), bool(new_mode)) + b"".join(hunks(old, new)) if old != new else head


def _mode(version: str) -> bytes:
    mode = version.partition(":")[0]
    return _LINK if mode == "link" else (b"100755" if int(mode, 8) & 0o100 else b"100644") if mode else b""


def _blob(data: bytes, mode: bytes) -> bytes:
    return hashlib.sha1(b"blob %d\0%s" % (len(data), data)).hexdigest().encode() if mode else b"0" * 40


def _quoted(path: str) -> bytes:
    name = path.encode(errors="surrogateescape")
    escaped = re.sub(rb'[^ -~]|["\\]', lambda found: b"\\%03o" % found[0][0], name)
    return name if escaped == name else b'"%s"' % escaped


def _names(path: str, was: bool, stays: bool) -> bytes:
    end = b"\t" if " " in path else b""
    old, new = (
        _quoted(f"{side}/{path}") + end if exists else b"/dev/null" for side, exists in (("a", was), ("b", stays))
    )
    return b"--- %s\n+++ %s\n" % (old, new)


def hunks(before: bytes, after: bytes) -> Iterator[bytes]:
    old, new = (re.findall(rb"[^\n]*\n|[^\n]+", data) for data in (before, after))
    start = max(0, common_start(old, new) - CONTEXT)
    if min(len(old), len(new)) - start > MOST_COMPARED:
        groups = [[("replace", 0, len(old), 0, len(new))]]
        start = 0
    else:
        old, new = old[start:], new[start:]
        groups = [list(group) for group in SequenceMatcher(None, old, new).get_grouped_opcodes(CONTEXT)]
    for group in groups:
        (_, old_first, _, new_first, _), (_, _, old_end, _, new_end) = group[0], group[-1]
        spans = ((start + old_first, old_end - old_first), (start + new_first, new_end - new_first))
        yield b"@@ -%d,%d +%d,%d @@\n" % tuple(n for first, size in spans for n in (first + bool(size), size))
        for tag, old_from, old_to, new_from, new_to in group:
            lines = [(b" " if tag == "equal" else b"-") + line for line in old[old_from:old_to]]
            lines += [b"+" + line for line in new[new_from:new_to] if tag != "equal"]
            yield from (line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)


def _literal(data: bytes) -> bytes:
    packed = zlib.compress(data)
    pieces = (packed[at : at + 52] for at in range(0, len(packed), 52))
    lines = (b"%c%s\n" % (_LENGTHS[len(piece) - 1], b85encode(piece, pad=True)) for piece in pieces)
    return b"literal %d\n%s\n" % (len(data), b"".join(lines))
