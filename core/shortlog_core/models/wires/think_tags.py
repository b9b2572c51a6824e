"""Models like DeepSeek-R1 put their reasoning in the reply's text, in a leading <think> block."""

_OPEN = "<think>"
_CLOSE = "</think>"


class ThinkTags:
    """Splits streamed text into the thought and the answer, even if a tag is divided between two pieces."""

    def __init__(self) -> None:
        self.thought = ""
        self.inside = False  # the block has opened, and has not closed
        self._held = ""  # text held back because it may be the start of the opening tag
        self._answering = False  # the block has closed, or there is none, so all further text is the answer

    def feed(self, piece: str) -> str:
        """Takes the next piece of text, and returns the part of it that is the answer."""
        if self._answering:
            return piece
        if self.inside:
            return self._think(piece)
        self._held += piece
        start = self._held.lstrip()
        if start.startswith(_OPEN):
            self.inside = True
            self._held = ""
            return self._think(start.removeprefix(_OPEN))
        may_become_the_tag = _OPEN.startswith(start)  # as "<thi" may
        if may_become_the_tag:
            return ""
        return self.release()

    def _think(self, piece: str) -> str:
        """Adds to the thought, and returns whatever follows its closing tag."""
        search_from = max(0, len(self.thought) - len(_CLOSE))  # the tag may have begun in an earlier piece
        self.thought += piece
        end = self.thought.find(_CLOSE, search_from)
        if end < 0:
            return ""
        answer = self.thought[end + len(_CLOSE) :]
        self.thought = self.thought[:end]
        self.inside = False
        self._answering = True
        return answer

    def release(self) -> str:
        """Stops waiting for an opening tag, and returns the text that was held back."""
        held = self._held
        self._held = ""
        if not self.inside:
            self._answering = True
        return held
