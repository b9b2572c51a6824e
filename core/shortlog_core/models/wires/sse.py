"""Reading a stream of server-sent events, which may arrive cut at any byte."""

from shortlog_core.models.errors import ModelError

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_MOST_EVENT_BYTES = 16 * 2**20


class ServerEvents:
    """Gives each event's data. Its other fields are dropped, since every wire repeats the event's name in its data."""

    def __init__(self) -> None:
        self._line = bytearray()  # the line that has not ended yet
        self._data = bytearray()  # the data of the event that has not ended yet, with a newline after each line
        self._ended_in_cr = False

    def feed(self, piece: bytes) -> list[str]:
        """The data of the events that this piece completes. Raises ModelError if an event never seems to end."""
        completes_crlf = self._ended_in_cr and piece.startswith(b"\n")
        self._ended_in_cr = piece.endswith(b"\r")
        if completes_crlf:
            piece = piece[1:]
        events = []
        for part in piece.splitlines(keepends=True):
            self._line += part
            if part.endswith((b"\n", b"\r")):
                data = self._end_line()
                if data:
                    events.append(data)
        if len(self._line) + len(self._data) > _MOST_EVENT_BYTES:
            raise ModelError("transient", "an event of the reply is too large")
        return events

    def _end_line(self) -> str:
        """The event's data if the line is blank, which ends an event, and otherwise ""."""
        line = self._line.rstrip(b"\r\n").removeprefix(_BYTE_ORDER_MARK)
        self._line.clear()
        if line:
            field, _, value = line.partition(b":")
            if field == b"data":
                self._data += value.removeprefix(b" ") + b"\n"
            return ""
        data = self._data.removesuffix(b"\n").decode(errors="replace")
        self._data.clear()
        return data
