"""Searching a session's file as raw bytes, so that only the lines around the matches need decoding.

The file has one JSON record per line. Here a "place" is a byte offset, and a line is identified by the offset of its
first byte.
"""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cache

from shortlog_core.session.records import line_starts

# The prefixes by which lines of each record type are recognised.
_SEARCHABLE = line_starts("assistant", "tool_result", "nested", "user", "undone")
_OUTSIDE_BATCHES = line_starts("user", "undone")
# These tell where a turn ends, how a job ended, which turn that began, and which batches were taken back.
_ALWAYS_NEEDED = line_starts("turn_ended", "job_ended", "woken", "undone")
(_REPLY, _REQUEST, _LABEL, _BATCH_END, _NEW_FORMAT) = line_starts("assistant", "user", "label", "batch_ended", "format")
(_JOB_START, _JOB_END) = line_starts("job_started", "job_ended")
_JOB_NUMBER = re.compile(rb',"job":\d+,')
# Each of these two captures a call's id, with its quotes.
_FIRST_CALL_ID_IN_LABEL = re.compile(rb'[^\[]*\[("[^"]*")')
_FIRST_CALL_ID_IN_REPLY = re.compile(rb'\{(?:"type":"call",)?"id":("[^"]*")')
_NEVER_ESCAPED = re.compile(r"[ !#-.0-\[\]-~]*")  # printable ASCII except `"`, `/` and the backslash
_SHORTEST_PIECE = 3  # of non-ASCII text, a shorter ASCII substring is not used for the search


@cache
def pieces_of(text: str) -> set[bytes]:
    """Lower-case byte strings to search for. A line that contains the text contains at least one of them.

    The file has the text JSON-escaped, and inside a call's arguments escaped twice. So the best thing to search for is
    the text's longest substring that JSON never escapes.
    """
    piece = max(_NEVER_ESCAPED.findall(text), key=len).lower()
    if len(piece) >= _SHORTEST_PIECE or text.isascii():
        if not piece:
            # JSON may escape every character of the text. Search for the first character or, if that is a quote, for
            # the backslash that escapes it.
            piece = text[0].replace('"', "\\")
        return {piece.encode()}
    # The text is mostly non-ASCII, and `bytes.lower` folds the case of ASCII letters only. So search for each usual
    # capitalisation of the whole text: with and without \uXXXX escapes, and escaped once or twice.
    pieces = set()
    for form in (text, text.lower(), text.upper(), text.title()):
        for ascii_only in (True, False):
            escaped = json.dumps(form, ensure_ascii=ascii_only)[1:-1]  # without the surrounding quotes
            escaped_twice = escaped.replace("\\", "\\\\")
            pieces |= {spelling.encode(errors="replace").lower() for spelling in (escaped, escaped_twice)}
    return pieces


def places_of(text: str, data: bytes) -> list[int]:
    """The offsets in `data` at which the text may occur: each piece's first occurrence in each line."""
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
    """The lines that the log needs to show the matches at these offsets.

    A match needs the user's request that came before it, and the whole batch that it is in, with the batch's label.
    """
    # The first line and any change of format are always needed, to decode the other lines.
    wanted = {0, _next_line(data, _NEW_FORMAT, start=0)}
    for beginning in _ALWAYS_NEEDED:
        wanted.update(_every_line(data, beginning))
    covered_up_to = 0  # the end of the last batch that was added
    for place in places:
        line_start = _line_at(data, place)
        if data.startswith(_LABEL, line_start):  # a match in a label counts as a match in the labelled reply
            line_start = _labelled_reply(data, line_start)
        elif data.startswith(_JOB_END, line_start):  # and one in a job's last output, as a match in the job's start
            line_start = _start_of_job(data, line_start)
        elif place < covered_up_to or not data.startswith(_SEARCHABLE, line_start):
            continue
        wanted |= {line_start, _previous_line(data, _REQUEST, up_to=line_start)}
        reply = _previous_line(data, _REPLY, up_to=line_start)
        batch_end = _next_line(data, _BATCH_END, start=reply)  # 0 if no batch ends after the reply
        if batch_end and not data.startswith(_OUTSIDE_BATCHES, line_start):
            covered_up_to = max(covered_up_to, batch_end)
            wanted.update(_lines_of_batch(data, reply, batch_end))
    return (data[start : data.find(b"\n", start) + 1] for start in sorted(wanted))


def _lines_of_batch(data: bytes, reply: int, batch_end: int) -> Iterator[int]:
    """The offsets of the lines from the reply to the batch's end, and of the batch's label."""
    line = reply
    while line < batch_end:
        yield line
        line = data.index(b"\n", line) + 1
    yield batch_end
    if first_id := _FIRST_CALL_ID_IN_REPLY.search(data, reply, batch_end):
        yield _next_line(data, _LABEL + b',"call_ids":[' + first_id[1], start=batch_end)


def _every_line(data: bytes, beginning: bytes) -> Iterator[int]:
    line = _next_line(data, beginning, start=0)
    while line:
        yield line
        line = _next_line(data, beginning, start=line)


def _labelled_reply(data: bytes, label: int) -> int:
    """The offset of the reply whose calls are labelled by the line at offset `label`."""
    first_id = _FIRST_CALL_ID_IN_LABEL.match(data, label)
    call = data.rfind(b'"id":' + first_id[1], 0, label) if first_id else 0
    return _line_at(data, max(0, call))  # `rfind` gives -1 if the call is not found


def _start_of_job(data: bytes, job_end: int) -> int:
    """The offset of the line that tells of the start of the job whose end is at offset `job_end`."""
    number = _JOB_NUMBER.match(data, job_end + len(_JOB_END))
    return _previous_line(data, _JOB_START + number[0], up_to=job_end) if number else 0


# The functions below return a line's offset, or 0 if there is no such line (`find` gives -1, and 1 is added). A 0 is
# harmless, because `lines_around` always includes the first line.


def _line_at(data: bytes, place: int) -> int:
    return data.rfind(b"\n", 0, place) + 1


def _previous_line(data: bytes, beginning: bytes, up_to: int) -> int:
    """The last line with this beginning that starts at or before `up_to`."""
    return data.rfind(b"\n" + beginning, 0, up_to + len(beginning)) + 1


def _next_line(data: bytes, beginning: bytes, start: int) -> int:
    return data.find(b"\n" + beginning, start) + 1
