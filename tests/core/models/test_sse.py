import pytest

from shortlog_core.models.errors import ModelError
from shortlog_core.models.wires.sse import ServerEvents

STREAM = "\ufeffdata: é\u2028x\n\n: ping\n\nevent: a\ndata:one\ndata:  two\nid: 3\n\ndata\n\ndata: unfinished\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("size", [1, 2, 3, 7, 1000])
def test_events_are_the_same_wherever_the_stream_is_cut(line_end, size):
    stream = STREAM.replace("\n", line_end).encode()
    events = ServerEvents()
    found = [data for start in range(0, len(stream), size) for data in events.feed(stream[start : start + size])]
    assert found == ["é\u2028x", "one\n two"]


@pytest.mark.parametrize("piece", [b"x" * 2**20, b"data: " + b"x" * 2**20 + b"\n"], ids=["one line", "many lines"])
def test_an_endless_event_is_given_up(piece):
    events = ServerEvents()
    with pytest.raises(ModelError, match="too large"):
        for _ in range(20):
            events.feed(piece)
