"""A session's steps and the contents of their files as bytes, for blame's cache."""

import json
from collections.abc import Mapping, Sequence, Set
from typing import Any

from shortlog_core import events as ev
from shortlog_core.changes.blame import Origin
from shortlog_core.changes.steps import LoggedStep
from shortlog_core.session.stored_log import event_in, event_text


def encode_origins(origins: Sequence[Origin]) -> bytes:
    return json.dumps([_origin_json(origin) for origin in origins]).encode()


def decode_origins(data: bytes, paths: Set[str]) -> list[Origin]:
    """Only the steps that changed one of the paths."""
    return [_origin_of(value) for value in json.loads(data) if not paths.isdisjoint(value["paths"])]


def _origin_json(origin: Origin) -> ev.Json:
    step = origin.step
    return {
        "paths": [change.path for change in step.changes],
        "session": origin.session,
        "peer": origin.agent,
        "label": origin.label,
        "batch": step.batch,
        "request": step.request,
        "is_hearsay": step.is_hearsay,
        "record": event_text(step.record),
        "command": step.command and event_text(ev.AssistantMessage(parts=(step.command,))),
    }


def _origin_of(value: Any) -> Origin:
    command = value["command"] and event_in(value["command"]).calls[0]
    step = LoggedStep(
        value["batch"], event_in(value["record"]), value["request"], command, is_hearsay=value["is_hearsay"]
    )
    return Origin(value["session"], value["label"], step, value["peer"])


def encode_contents(by_hash: Mapping[str, bytes]) -> bytes:
    """The versions of one file, one after the other, since they compress far better together."""
    sizes = {digest: len(contents) for digest, contents in by_hash.items()}
    return b"".join([json.dumps(sizes).encode(), b"\n", *by_hash.values()])


def decode_contents(data: bytes) -> dict[str, bytes]:
    start = data.index(b"\n") + 1
    by_hash = {}
    for digest, size in json.loads(data[:start]).items():
        by_hash[digest] = data[start : start + size]
        start += size
    return by_hash
