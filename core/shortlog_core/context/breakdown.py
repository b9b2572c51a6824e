"""What fills the context window, for /context."""

import json
from collections import Counter

from shortlog_core import events as ev
from shortlog_core.context.conversation import Conversation
from shortlog_core.context.entries import Exchange, Summary, reply_size, size
from shortlog_core.screen.blocks import Block, Note, Preview, Table


def breakdown(conversation: Conversation, window: int | None) -> list[Block]:
    # The briefing (system prompt and tool list) is set by the first request.
    if not conversation.briefing.system:
        return [Note("Nothing has been sent yet.")]
    blocks: list[Block] = [_table(conversation), _total(conversation.tokens, window)]
    for entry in conversation.entries:
        if isinstance(entry, Summary):
            blocks.append(Preview(entry.text, title="The summary in use"))
    return blocks


def _table(conversation: Conversation) -> Table:
    """Tokens by kind of content. Only the total is known, so each kind's tokens are estimated from its characters."""
    chars_by_kind = _chars_by_kind(conversation)
    all_chars = chars_by_kind.total()
    rows = [("", "tokens", "share")]
    for kind, chars in chars_by_kind.items():
        if chars:
            tokens = round(conversation.tokens * chars / all_chars)
            rows.append((kind, f"{tokens:,}", f"{chars / all_chars:.0%}"))
    return Table(tuple(rows))


def _chars_by_kind(conversation: Conversation) -> Counter[str]:
    briefing = conversation.briefing
    chars = Counter({"system prompt": len(briefing.system), "tools": len(json.dumps(briefing.tools))})
    for entry in conversation.entries:
        if isinstance(entry, Exchange):  # a reply together with its tool results
            chars["replies and calls"] += reply_size(entry.reply)
            chars["tool output"] += size(entry) - reply_size(entry.reply)
        elif isinstance(entry, Summary):
            chars["summary"] += size(entry)
        elif isinstance(entry, ev.Told):  # a message to the model from shortlog itself
            chars["notes from shortlog"] += size(entry)
        else:
            chars["your messages"] += size(entry)
    return chars


def _total(tokens: int, window: int | None) -> Note:
    room = "in a window of unknown size"
    if window:
        room = f"of a window of {window:,} ({tokens / window:.0%})"
    return Note(f"{tokens:,} tokens {room}. The shares are estimated from length. /compact shrinks it.")
