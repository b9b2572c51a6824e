"""The status line's text while a tool call is still streaming in."""

import json
import re

from shortlog_core.text import one_line
from shortlog_core.tools.calls.registry import spec_of
from shortlog_core.tools.spec import Use

_LONG_CALL_CHARS = 1_000
_STRING_ARGUMENT = r"""(?x)
    "(\w+)" \s* : \s*                                          # its name
    ( " (?: [^"\\] | \\["\\/bfnrt] | \\u[\da-fA-F]{4} )* " )   # its value: a whole JSON string
"""


def of_call(name: str, start: str, chars: int, root: str) -> str:
    """The status for a call of which `chars` characters have arrived, such as `Writing src/app.py, 4 kB`.

    `start` is the beginning of the call's arguments. It is incomplete JSON, so a regex picks out the finished strings.
    """
    if chars < _LONG_CALL_CHARS:
        return "Preparing calls"
    spec = spec_of(name)
    arguments = {key: json.loads(value, strict=False) for key, value in re.findall(_STRING_ARGUMENT, start)}
    if spec.kind == "edit":
        path = one_line(spec.subject(Use(spec, arguments), root), 60)
        what = f"{spec.verb.running.capitalize()} {path or 'a file'}"
    else:
        what = f"Preparing a call of {spec.title}"
    return f"{what}, {chars // 1000:,} kB"
