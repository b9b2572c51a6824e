"""Writing in the locale's encoding, which may lack our symbols."""

import codecs
import io
import sys

_STAND_INS = "shortlog.stand_ins"  # the name of our handler for encoding errors


def _stand_ins(error: UnicodeError) -> tuple[str, int]:
    from shortlog_core.screen.symbols import stand_in

    if not isinstance(error, UnicodeEncodeError):
        raise error
    lacking = error.object[error.start : error.end]
    return "".join(map(stand_in, lacking)), error.end


def use_stand_ins() -> None:
    """From now on, stdout and stderr write a stand-in for each character that their encoding lacks."""
    codecs.register_error(_STAND_INS, _stand_ins)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=_STAND_INS)


def encoded(text: str) -> bytes:
    """The bytes that stdout would write, for text that reaches the terminal by another way."""
    return text.encode(sys.stdout.encoding, sys.stdout.errors or "replace")


def encodable(text: str) -> str:
    """The text as stdout would show it."""
    if text.isascii():
        return text
    return encoded(text).decode(sys.stdout.encoding)
