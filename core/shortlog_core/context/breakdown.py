"""What fills the context window, for /context."""

import json
from collections import Counter

from shortlog_core import events as ev
from shortlog_core.context.conversation import Conversation, Exchange, Summary, size
from shortlog_core.screen.blocks import Block, Note, Preview, Table


def breakdown(conversation: Conversation, window: int | None) -> list[Block]:
    briefing, shown = conversation.briefing, list[Block]()
    if not briefing.system:
        return [Note("Nothing has been sent yet.")]
    chars = Counter({"system prompt": len(briefing.system), "tools": len(json.dumps(briefing.tools))})
    for entry in conversation.entries:
        if isinstance(entry, Exchange):
            chars["replies and calls"] += (own := size(Exchange(entry.reply)))
            chars["tool output"] += size(entry) - own
        elif isinstance(entry, Summary):
            chars["summary"] += size(entry)
            shown.append(Preview(entry.text, title="The summary in use"))
        else:
            chars["notes from shortlog" if isinstance(entry, ev.Told) else "your messages"] += size(entry)
    tokens, whole = conversation.tokens, chars.total()
    rows = [(name, f"{round(tokens * part / whole):,}", f"{part / whole:.0%}") for name, part in chars.items() if part]
    room = f"of a window of {window:,} ({tokens / window:.0%})" if window else "in a window of unknown size"
    total = Note(f"{tokens:,} tokens {room}. The shares are estimated from length. /compact shrinks it.")
    return [Table((("", "tokens", "share"), *rows)), total, *shown]
