"""Writing in the locale's encoding, which may lack symbols such as ✓. A missing symbol gets an ASCII stand-in."""

import codecs
import io
import sys

_ERROR_HANDLER = "shortlog.stand_ins"  # the name under which the codec error handler is registered


def _replace_unencodable(error: UnicodeError) -> tuple[str, int]:
    from shortlog_core.screen.symbols import stand_in

    if not isinstance(error, UnicodeEncodeError):
        raise error
    unencodable = error.object[error.start : error.end]
    return "".join(map(stand_in, unencodable)), error.end


def use_stand_ins() -> None:
    """From now on, stdout and stderr write a stand-in for each character that their encoding lacks."""
    codecs.register_error(_ERROR_HANDLER, _replace_unencodable)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=_ERROR_HANDLER)


def encoded(text: str) -> bytes:
    """The text encoded as `sys.stdout` would encode it, for writing to a file descriptor or a pager."""
    return text.encode(sys.stdout.encoding, sys.stdout.errors or "replace")


def encodable(text: str) -> str:
    """The text with a stand-in for each character that stdout's encoding lacks."""
    if text.isascii():
        return text
    return encoded(text).decode(sys.stdout.encoding)
