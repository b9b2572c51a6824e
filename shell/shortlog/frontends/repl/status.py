"""The status line: what is running and for how long, the model, the approval mode, and the context used."""

import time

from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.utils import get_cwidth

from shortlog.frontends.repl.controller import Repl
from shortlog_core.session.usage import dollars
from shortlog_core.text import clip, duration, one_line

TICK_SECONDS = 0.125
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_MODE_STYLES = {"plan": "ansicyan", "default": "dim", "auto-edit": "ansiyellow", "yolo": "ansired"}


def next_frame(repl: Repl) -> float | None:
    """Seconds until the screen changes by itself. At rest it never does."""
    if repl.view.behind:
        return 0.0
    now = time.monotonic()
    waits = [at - now for at in (repl.view.transcript.deadline(), repl.quit_until) if at and at > now - 0.01]
    return min([*waits, TICK_SECONDS] if repl.busy and not repl.view.dialog else waits, default=None)


def status_line(repl: Repl, width: int) -> StyleAndTextTuples:
    status, view, background = repl.agent.status(), repl.view, len(repl.agent.history.jobs)
    since = view.since if repl.busy and view.doing and not view.dialog else None
    doing = view.doing if since else "Ctrl+C again quits" if time.monotonic() < repl.quit_until else ""
    mode, tokens, window = status.mode, status.tokens, status.window
    cost = repl.agent.stats.cost
    used = f"{round(100 * tokens / window)}% context" if window else f"{tokens / 1000:.1f}k tokens"
    # Each with its rank: when the line is too long, the highest goes first.
    parts = [
        (3, "dim", one_line(status.model, 40) or "no model"),
        (1, _MODE_STYLES[mode], f"{mode} in a sandbox" if repl.config.options.sandbox else mode),
        (2, "ansiyellow", status.unasked),
        (4, "dim", used),
        (4, "dim", "" if cost is None else dollars(cost)),
        (5, "dim", f"effort {status.effort}" if status.effort else ""),
        (2, "dim", f"{background} in background" if background else ""),
        (6, "dim", "Esc interrupts" if since else ""),
    ]
    if since:
        doing = clip(doing, max(12, width * 2 // 3 - 8))
        spinner = _SPINNER[int(time.monotonic() / TICK_SECONDS) % len(_SPINNER)]
        parts.insert(0, (0, "ansicyan", f"{spinner} {doing} {duration(time.monotonic() - since)}"))
    else:
        parts.insert(0, (0, "ansiyellow", doing))
    parts = [part for part in parts if part[2]]
    while len(parts) > 1 and sum(get_cwidth(text) + 3 for _, _, text in parts) > width:
        parts.remove(max(parts))
    return [
        piece for at, (_, style, text) in enumerate(parts) for piece in (("dim", " · " if at else "  "), (style, text))
    ]
