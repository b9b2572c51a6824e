"""A session in a form that can be searched for any text without decoding it again.

Each request, batch, mid-turn message and turn's answers is an item. The index has three parts:

| part     | holds, for each item                                                        |
|----------|-----------------------------------------------------------------------------|
| `texts`  | its text, and then what else it is found by. This is searched in lower case |
| `lines`  | a line of JSON: what the log shows of it                                    |
| `places` | its request's item, and where its text and it end in `texts`                |

So a session that does not match costs only a search of bytes, and of one that does only the matching items are decoded.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

from shortlog_core.session.log_entries import LoggedBatch, LoggedRequest, MidTurnMessage
from shortlog_core.session.mentions import BETWEEN_TEXTS
from shortlog_core.session.stored_log import entry_json, entry_of
from shortlog_core.text import excerpt

_ANSWER = None  # the line of a turn's answers, of which a search shows only the excerpt
_SEPARATOR = BETWEEN_TEXTS.encode()


class _Item(NamedTuple):
    text: str
    line: Any
    label: str = ""


class _Places(NamedTuple):
    request_items: list[int]
    text_ends: list[int]
    item_ends: list[int]
    with_folded_copy: list[bool]


def index_of(requests: Sequence[LoggedRequest]) -> dict[str, bytes]:
    """The index's parts. `requests` come from a LogLines with EveryText, so each excerpt is a whole text."""
    texts = bytearray()
    lines: list[str] = []
    places = _Places([], [], [], [])
    for request in requests:
        request_item = len(lines)
        for item in _items_of(request):
            text = _encoded(item.text)
            folded = _encoded(item.text.casefold())
            needs_copy = folded != text.lower()  # which lowers only ASCII letters
            texts += text
            places.text_ends.append(len(texts))
            texts += _SEPARATOR + _encoded(item.label.casefold()) + _SEPARATOR
            if needs_copy:
                texts += folded + _SEPARATOR
            places.item_ends.append(len(texts))
            places.request_items.append(request_item)
            places.with_folded_copy.append(needs_copy)
            lines.append(json.dumps(item.line, separators=(",", ":")))
    return {"texts": bytes(texts), "lines": "\n".join(lines).encode(), "places": json.dumps(places).encode()}


def _items_of(request: LoggedRequest) -> Iterator[_Item]:
    yield _Item(request.excerpt, (request.text, request.time, request.seconds, request.woken))
    for entry in request.entries:
        if isinstance(entry, LoggedBatch):
            yield _Item(entry.excerpt, entry_json(replace(entry, excerpt="", paths=())), entry.label)
        else:
            yield _Item(entry.excerpt, entry_json(entry))
    yield _Item(request.answer_excerpt, _ANSWER)


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def search_index(part: Callable[[str], bytes], wanted: str) -> list[LoggedRequest]:
    """What a LogLines that searches for the text would give. `part` loads a part of the index."""
    texts = part("texts")
    places = _Places(*json.loads(part("places")))
    needle = _encoded(wanted.casefold())
    excerpts = {}  # by item
    # One item at a time: a lowered copy of a whole session would have to come from the system anew for each.
    for item, (item_start, item_end) in enumerate(pairwise([0, *places.item_ends])):
        start = texts[item_start:item_end].lower().find(needle)
        if start >= 0:
            text = texts[item_start : places.text_ends[item]]
            if not places.with_folded_copy[item]:  # or there may be an earlier match, which only folding shows
                text = _lines_between(text, start, start + len(needle))
            excerpts[item] = _first_excerpt(text.decode(errors="surrogatepass"), wanted)
    if not excerpts:
        return []
    return _requests_with(excerpts, places.request_items, part("lines"))


def _lines_between(text: bytes, start: int, end: int) -> bytes:
    line_start = text.rfind(b"\n", 0, start) + 1
    line_end = text.find(b"\n", end)
    return text[line_start:line_end] if line_end >= 0 else text[line_start:]


def _first_excerpt(texts: str, wanted: str) -> str:
    for text in texts.split(BETWEEN_TEXTS):
        found = excerpt(text, wanted)
        if found:
            return found
    return ""


def _requests_with(excerpts: dict[int, str], request_items: Sequence[int], lines: bytes) -> list[LoggedRequest]:
    needed = sorted({*excerpts, *(request_items[item] for item in excerpts)})
    encoded_lines = lines.split(b"\n")
    decoded_lines = json.loads(b"[%s]" % b",".join([encoded_lines[item] for item in needed]))  # at once, for speed
    requests: list[LoggedRequest] = []
    for item, line in zip(needed, decoded_lines, strict=True):
        found = excerpts.get(item, "")
        if item == request_items[item]:
            text, time, seconds, woken = line
            requests.append(LoggedRequest(text, time, seconds=seconds, woken=woken, is_found=True, excerpt=found))
        elif line is _ANSWER:
            requests[-1].answer = found
            requests[-1].answer_excerpt = found
        else:
            requests[-1].entries.append(_with_excerpt(entry_of(line), found))
    return requests


def _with_excerpt(entry: LoggedBatch | MidTurnMessage, found: str) -> LoggedBatch | MidTurnMessage:
    if isinstance(entry, MidTurnMessage):
        return entry._replace(excerpt=found)
    entry.excerpt = found
    return entry
