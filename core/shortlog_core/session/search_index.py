"""A session in a form that can be searched for any text without decoding it again.

Each request, batch, mid-turn message and turn's answers is an item. The index has four parts:

| part      | holds                                                                 |
|-----------|-----------------------------------------------------------------------|
| `folded`  | every item's text and label, case-folded. Only this is searched       |
| `texts`   | every item's text as it was, for the excerpts                         |
| `lines`   | a line of JSON for each item: what the log shows of it                |
| `places`  | for each item, its request's item and where it ends in the first two  |

So a session that does not match costs one search of bytes, and of one that does only the matching items are decoded.
"""

import json
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from shortlog_core.session.log_entries import LoggedBatch, LoggedRequest, MidTurnMessage
from shortlog_core.session.mentions import BETWEEN_TEXTS
from shortlog_core.session.stored_log import entry_json, entry_of
from shortlog_core.text import excerpt

_ANSWER = None  # the line of a turn's answers, of which a search shows only the excerpt


class _Item(NamedTuple):
    text: str
    line: Any
    label: str = ""


def index_of(requests: Sequence[LoggedRequest]) -> dict[str, bytes]:
    """The index's parts. `requests` come from a LogLines with EveryText, so each excerpt is a whole text."""
    folded = bytearray()
    texts = bytearray()
    lines: list[str] = []
    places: dict[str, list[int]] = {"request": [], "folded": [], "texts": []}
    for request in requests:
        request_item = len(lines)
        for item in _items_of(request):
            folded += _encoded(BETWEEN_TEXTS.join((item.text, item.label, "")).casefold())
            texts += _encoded(item.text)
            lines.append(json.dumps(item.line, separators=(",", ":")))
            places["request"].append(request_item)
            places["folded"].append(len(folded))
            places["texts"].append(len(texts))
    return {
        "folded": bytes(folded),
        "texts": bytes(texts),
        "lines": "\n".join(lines).encode(),
        "places": json.dumps(places).encode(),
    }


def _items_of(request: LoggedRequest) -> Iterator[_Item]:
    yield _Item(request.excerpt, {"text": request.text, "time": request.time, "seconds": request.seconds})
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
    folded = part("folded")
    needle = _encoded(wanted.casefold())
    if needle not in folded:
        return []
    places = json.loads(part("places"))
    text_ends = [0, *places["texts"]]
    texts = part("texts")
    lines = part("lines").decode().split("\n")
    found: dict[int, LoggedRequest] = {}
    for item in _matching_items(folded, needle, places["folded"]):
        request_item = places["request"][item]
        if request_item not in found:
            found[request_item] = LoggedRequest(**json.loads(lines[request_item]), is_found=True)
        request = found[request_item]
        text = texts[text_ends[item] : text_ends[item + 1]].decode(errors="surrogatepass")
        words_around = excerpt(text, wanted)
        if item == request_item:
            request.excerpt = words_around
        else:
            _add_match(request, json.loads(lines[item]), words_around)
    return list(found.values())


def _matching_items(folded: bytes, needle: bytes, ends: Sequence[int]) -> Iterator[int]:
    place = folded.find(needle)
    while place >= 0:
        item = bisect_right(ends, place)
        yield item
        place = folded.find(needle, ends[item])


def _add_match(request: LoggedRequest, line: Any, words_around: str) -> None:
    if line is _ANSWER:
        request.answer = words_around
        request.answer_excerpt = words_around
        return
    entry = entry_of(line)
    if isinstance(entry, LoggedBatch):
        entry.excerpt = words_around
        request.entries.append(entry)
    else:
        request.entries.append(MidTurnMessage(entry.text, words_around))
