"""The little that the hook needs of an agent's session file while a turn runs."""

from collections.abc import Iterable
from contextlib import suppress

from shortlog_core.formats.peers.claude_text import INTERRUPTION
from shortlog_core.formats.peers.related import parse_record, time_of
from shortlog_core.session.records import MALFORMED


def last_activity(lines_from_the_end: Iterable[bytes]) -> float:
    """When the model last replied or got a call's result; 0 if that is not known."""
    for line in lines_from_the_end:
        with suppress(*MALFORMED):
            record = parse_record(line)
            is_of_claude = record["type"] == "assistant" or "toolUseResult" in record
            is_of_codex = record["type"] == "response_item" and record["payload"].get("role") in (None, "assistant")
            if is_of_claude or is_of_codex:
                return time_of(record)
    return 0.0


def was_interrupted(lines_from_the_end: Iterable[bytes]) -> bool:
    """Whether Claude Code's last turn was cut short, with nothing since."""
    for line in lines_from_the_end:
        with suppress(*MALFORMED):
            record = parse_record(line)
            if record["type"] in ("user", "assistant") and INTERRUPTION.encode() in line:
                return True
            if record["type"] == "assistant":
                return False
    return False
