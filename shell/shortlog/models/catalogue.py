"""litellm's catalogue of models, read without importing litellm."""

import json
import mmap
import os
from functools import cache
from importlib.util import find_spec

from shortlog_core.events import Json
from shortlog_core.models.errors import ModelError


def _path() -> str:
    spec = find_spec("litellm")
    if spec is None or spec.origin is None:
        raise ModelError("setup", "litellm is not installed, and shortlog needs its catalogue. Install shortlog again.")
    return os.path.join(os.path.dirname(spec.origin), "model_prices_and_context_window_backup.json")


@cache
def entry(name: str) -> Json:
    """Parsing all 5 MB would take 60 ms and 20 MiB, so it is searched for. A test holds litellm to this layout."""
    opening = b"%s: " % json.dumps(name).encode()
    with open(_path(), "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        if (start := text.find(opening + b"{")) < 0:
            return {}
        following = text[start + len(opening) : start + 32_768].decode(errors="replace")
    found: Json = json.JSONDecoder().raw_decode(following)[0]
    return found


def everything() -> Json:
    with open(_path(), "rb") as file:
        entries: Json = json.load(file)
    return entries
