"""Codex's `exec` tool, which runs a script of JavaScript that makes further tool calls.

Codex records each of those calls when it ends. A command that is still running, or a poll of one, shows only in the
script's source and output.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from shortlog_core import events as ev
from shortlog_core.formats.peers.content import text_of
from shortlog_core.formats.peers.timeline import PeerReply

_COMMAND = re.compile(r"""\bcmd"?\s*:\s*("(?:[^"\\]|\\.)*")""")
_POLLED_PROCESS = re.compile(r"""\bsession_id"?\s*:\s*(\d+)""")


@dataclass
class ScriptCall:
    reply: PeerReply
    their_id: str  # Codex's id for the call
    unfinished: list[str]  # the commands in its source that Codex has not reported as ended
    polls: list[str] = field(default_factory=list)  # the ids that we gave its polls


def commands_in(source: str) -> list[str]:
    """The commands that the script gives as plain strings."""
    commands = []
    for literal in _COMMAND.findall(source):
        with suppress(ValueError):  # JavaScript has escapes that JSON lacks
            commands.append(json.loads(literal))
    return commands


def processes_polled_in(source: str) -> list[str]:
    return list(dict.fromkeys(_POLLED_PROCESS.findall(source)))


def printed_by_running(output: object) -> dict[str, str]:
    """For each process that the script's output shows as still running, what the process has printed."""
    return {
        str(result["session_id"]): result.get("output", "") for result in _results(output) if "session_id" in result
    }


def _results(output: object) -> Iterator[ev.Json]:
    """The results of commands that the script printed whole, as JSON."""
    for line in text_of(output).split("\n"):
        if line.startswith('{"chunk_id"'):
            with suppress(ValueError):
                yield json.loads(line)
