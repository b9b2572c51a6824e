"""Finding text in a session's file without decoding all of it."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cache

from shortlog_core.session.reading import starts

_SEARCHED = starts("assistant", "tool_result", "nested", "user", "undone")
_FIRST_ID = re.compile(rb'[^\[]*\[("[^"]*")')
_FIRST_CALL = re.compile(rb'\{(?:"type":"call",)?"id":("[^"]*")')


def places_of(text: str, whole: bytes) -> list[int]:
    """Where the text may be, once for each line."""
    lowered, found = whole.lower(), []
    for each in pieces_of(text):
        at = lowered.find(each)
        while at >= 0:
            found.append(at)
            at = lowered.find(each, (lowered.find(b"\n", at) + 1) or len(lowered))
    return sorted(found)


@cache
def pieces_of(text: str) -> set[bytes]:
    """In a call's arguments the text is escaped twice, so only a plain piece of it is looked for, if it has one."""
    piece = max(re.findall(r"[ !#-.0-\[\]-~]*", text), key=len).lower().encode()
    if len(piece) >= 3 or text.isascii():
        return {piece or text[0].replace('"', "\\").encode()}
    forms = {text, text.lower(), text.upper(), text.title()}
    spelled = {json.dumps(form, ensure_ascii=escaped)[1:-1] for form in forms for escaped in (True, False)}
    return {form.encode(errors="replace").lower() for each in spelled for form in (each, each.replace("\\", "\\\\"))}


def around(data: bytes, places: Iterable[int]) -> Iterator[bytes]:
    """Of a whole file, only the lines that the log needs to show what is at these places."""
    reply, request, label, ended, changed = (
        b"\n" + s for s in starts("assistant", "user", "label", "batch_ended", "format")
    )
    wanted, reached = {0, data.find(changed) + 1}, 0
    for place in places:
        line = data.rfind(b"\n", 0, place) + 1
        if data.startswith(label, line - 1) and (ids := _FIRST_ID.match(data, line)):
            line = data.rfind(b"\n", 0, max(0, data.rfind(b'"id":' + ids[1], 0, line))) + 1
        elif place < reached or not data.startswith(_SEARCHED, line):
            continue
        wanted |= {line, data.rfind(request, 0, line + len(request)) + 1}
        start = data.rfind(reply, 0, line + len(reply)) + 1
        if not data.startswith(starts("user", "undone"), line) and (end := data.find(ended, start)) > 0:
            reached = max(reached, end)
            wanted |= {found.start() + 1 for found in re.compile(b"\n").finditer(data, start - 1, end + 1)}
            if first := _FIRST_CALL.search(data, start, end):
                wanted.add(data.find(label + b',"call_ids":[' + first[1], end) + 1)
    return (data[start : data.find(b"\n", start) + 1] for start in sorted(wanted))
