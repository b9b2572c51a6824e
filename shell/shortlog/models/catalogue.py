"""litellm's catalogue of models, read without importing litellm."""

import json
import mmap
import os
from functools import cache
from importlib.util import find_spec

from shortlog_core.events import Json
from shortlog_core.models.errors import ModelError

_MOST_ENTRY_BYTES = 32_768


def _path() -> str:
    spec = find_spec("litellm")
    if spec is None or spec.origin is None:
        raise ModelError("setup", "litellm is not installed, and shortlog needs its catalogue. Install shortlog again.")
    return os.path.join(os.path.dirname(spec.origin), "model_prices_and_context_window_backup.json")


@cache
def entry(name: str) -> Json:
    """The catalogue's entry under this name, or {} if it has none.

    Parsing all 5 MB would take 60 ms and 20 MiB, so this searches the bytes for `"NAME": {` and parses only that
    object. A test checks that litellm's file is still formatted that way.
    """
    key = b"%s: " % json.dumps(name).encode()
    with open(_path(), "rb") as file, mmap.mmap(file.fileno(), length=0, access=mmap.ACCESS_READ) as text:
        start = text.find(key + b"{")
        if start < 0:
            return {}
        following = text[start + len(key) : start + _MOST_ENTRY_BYTES].decode(errors="replace")
    facts, _ = json.JSONDecoder().raw_decode(following)  # parses one object, and ignores the text after it
    return dict(facts)


def everything() -> Json:
    with open(_path(), "rb") as file:
        entries: Json = json.load(file)
    return entries
