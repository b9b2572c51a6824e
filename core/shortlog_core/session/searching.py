"""Finding text in a session's file without decoding all of it."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cache

from shortlog_core.session.records import line_starts

_SEARCHED = line_starts("assistant", "tool_result", "nested", "user", "undone")
_OUTSIDE_BATCHES = line_starts("user", "undone")
(_REPLY, _REQUEST, _LABEL, _BATCH_END, _NEW_FORMAT) = line_starts("assistant", "user", "label", "batch_ended", "format")
_LABELS_FIRST_ID = re.compile(rb'[^\[]*\[("[^"]*")')
_REPLYS_FIRST_ID = re.compile(rb'\{(?:"type":"call",)?"id":("[^"]*")')
_NEVER_ESCAPED = re.compile(r"[ !#-.0-\[\]-~]*")  # printable ASCII, but for `"`, `/` and the backslash
_SHORTEST_PIECE = 3


@cache
def pieces_of(text: str) -> set[bytes]:
    """Lower-case bytes of which a line that mentions the text must hold one.

    In a call's arguments the text is escaped twice, so its longest piece that needs no escape is best.
    """
    piece = max(_NEVER_ESCAPED.findall(text), key=len).lower()
    if len(piece) >= _SHORTEST_PIECE or text.isascii():
        return {(piece or text[0].replace('"', "\\")).encode()}
    pieces = set()
    for form in (text, text.lower(), text.upper(), text.title()):
        for ascii_only in (True, False):
            escaped = json.dumps(form, ensure_ascii=ascii_only)[1:-1]
            escaped_twice = escaped.replace("\\", "\\\\")
            pieces |= {spelling.encode(errors="replace").lower() for spelling in (escaped, escaped_twice)}
    return pieces


def places_of(text: str, data: bytes) -> list[int]:
    """Where in the file the text may be, once for each line and piece."""
    lowered = data.lower()
    places = []
    for piece in pieces_of(text):
        place = lowered.find(piece)
        while place >= 0:
            places.append(place)
            line_end = lowered.find(b"\n", place)
            place = lowered.find(piece, line_end + 1) if line_end >= 0 else -1
    return sorted(places)


def lines_around(data: bytes, places: Iterable[int]) -> Iterator[bytes]:
    """Only the lines that the log needs to show what is at these places. Here a line is known by its start."""
    wanted = {0, _next_line(data, _NEW_FORMAT, start=0)}
    covered_up_to = 0
    for place in places:
        line = _line_at(data, place)
        if data.startswith(_LABEL, line):
            line = _labelled_reply(data, line)
        elif place < covered_up_to or not data.startswith(_SEARCHED, line):
            continue
        wanted |= {line, _last_line(data, _REQUEST, up_to=line)}
        reply = _last_line(data, _REPLY, up_to=line)
        batch_end = _next_line(data, _BATCH_END, start=reply)
        if batch_end and not data.startswith(_OUTSIDE_BATCHES, line):
            covered_up_to = max(covered_up_to, batch_end)
            wanted.update(_lines_of_batch(data, reply, batch_end))
    return (data[start : data.find(b"\n", start) + 1] for start in sorted(wanted))


def _lines_of_batch(data: bytes, reply: int, batch_end: int) -> Iterator[int]:
    line = reply
    while line < batch_end:
        yield line
        line = data.index(b"\n", line) + 1
    yield batch_end
    if first_id := _REPLYS_FIRST_ID.search(data, reply, batch_end):
        yield _next_line(data, _LABEL + b',"call_ids":[' + first_id[1], start=batch_end)


def _labelled_reply(data: bytes, label: int) -> int:
    first_id = _LABELS_FIRST_ID.match(data, label)
    call = data.rfind(b'"id":' + first_id[1], 0, label) if first_id else 0
    return _line_at(data, max(0, call))


# Where there is no such line, these give 0: the file's first line, which is always wanted.


def _line_at(data: bytes, place: int) -> int:
    return data.rfind(b"\n", 0, place) + 1


def _last_line(data: bytes, beginning: bytes, up_to: int) -> int:
    return data.rfind(b"\n" + beginning, 0, up_to + len(beginning)) + 1


def _next_line(data: bytes, beginning: bytes, start: int) -> int:
    return data.find(b"\n" + beginning, start) + 1
