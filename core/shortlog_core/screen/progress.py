"""What the status line says of a reply that is still streaming."""

import json
import re

from shortlog_core.text import one_line
from shortlog_core.tools.calls.registry import spec_of
from shortlog_core.tools.spec import Use

_LONG_CALL_CHARS = 1_000


def of_call(name: str, start: str, chars: int, root: str) -> str:
    """`Writing src/app.py, 4 kB`. `start` is the beginning of its arguments, which is not JSON yet."""
    if chars < _LONG_CALL_CHARS:
        return "Preparing calls"
    spec, strings = spec_of(name), re.findall(r'"(\w+)"\s*:\s*("(?:[^"\\]|\\["\\/bfnrt]|\\u[\da-fA-F]{4})*")', start)
    use = Use(spec, {key: json.loads(value, strict=False) for key, value in strings})
    if spec.kind == "edit":
        what = f"{spec.verb.running.capitalize()} {one_line(spec.subject(use, root), 60) or 'a file'}"
    else:
        what = f"Preparing a call of {spec.title}"
    return f"{what}, {chars // 1000:,} kB"
