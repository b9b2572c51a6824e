"""R1-style models put their reasoning in the text, in a leading <think> block."""

_OPEN, _CLOSE = "<think>", "</think>"


class ThinkTags:
    def __init__(self) -> None:
        self.thought = ""
        self.held = ""  # what may yet turn out to be the opening tag
        self.inside = False
        self._past = False

    def feed(self, piece: str) -> str:
        """Returns the part that is the answer."""
        if self._past:
            return piece
        if not self.inside:
            self.held += piece
            start = self.held.lstrip()
            if not start.startswith(_OPEN):
                return "" if _OPEN.startswith(start) else self.release()
            self.inside, self.held, piece = True, "", start.removeprefix(_OPEN)
        searched = max(0, len(self.thought) - len(_CLOSE))
        self.thought += piece
        if (end := self.thought.find(_CLOSE, searched)) < 0:
            return ""
        self.thought, answer = self.thought[:end], self.thought[end + len(_CLOSE) :]
        self.inside, self._past = False, True
        return answer

    def release(self) -> str:
        held, self.held, self._past = self.held, "", not self.inside
        return held
