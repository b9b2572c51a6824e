"""The status line's text while a tool call is still streaming in."""

import json
import re

from shortlog_core.text import one_line
from shortlog_core.tools.calls.registry import spec_of
from shortlog_core.tools.spec import Use

_LONG_CALL_CHARS = 1_000  # a shorter call gets only a generic status
_STRING_ARGUMENT = r"""(?x)
    "(\w+)" \s* : \s*                                          # its name
    ( " (?: [^"\\] | \\["\\/bfnrt] | \\u[\da-fA-F]{4} )* " )   # its value: a whole JSON string
"""


def of_call(name: str, partial_json: str, chars: int, root: str) -> str:
    """The status for a call of which `chars` characters have arrived, such as `Writing src/app.py, 4 kB`.

    `name` is the tool's name. `partial_json` is the beginning of the call's arguments. It cannot be parsed yet, so a
    regex picks out the string arguments that are complete.
    """
    if chars < _LONG_CALL_CHARS:
        return "Preparing calls"
    spec = spec_of(name)
    arguments = {key: json.loads(value, strict=False) for key, value in re.findall(_STRING_ARGUMENT, partial_json)}
    if spec.kind == "edit":
        path = one_line(spec.subject(Use(spec, arguments), root), 60)
        what = f"{spec.verb.running.capitalize()} {path or 'a file'}"
    else:
        what = f"Preparing a call of {spec.title}"
    return f"{what}, {chars // 1000:,} kB"
