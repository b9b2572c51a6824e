"""The status line: what is running and for how long, the model, the approval mode, and the context used."""

import time
from typing import NamedTuple

from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.utils import get_cwidth

from shortlog.frontends.repl.controller import Repl
from shortlog_core.session.usage import dollars
from shortlog_core.text import clip, duration, one_line

_TICK_SECONDS = 0.125
_TIMER_SLACK_SECONDS = 0.01  # a deadline that passed this recently still needs a redraw
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_SEPARATOR = " · "
_MODE_STYLES = {"plan": "ansicyan", "default": "dim", "auto-edit": "ansiyellow", "yolo": "ansired"}


class _Part(NamedTuple):
    rank: int  # when the line is too long, the part with the highest rank is dropped first
    style: str
    text: str


def seconds_to_next_change(repl: Repl) -> float | None:
    """How long until the screen needs redrawing without any event, as for the spinner. None if it never does."""
    if repl.view.has_unprinted:
        return 0.0
    waits = []
    now = time.monotonic()
    label_deadline = repl.view.transcript.deadline()  # when a batch stops waiting for its label, or None
    quit_hint_expiry = repl.quit_until  # when "Ctrl+C again quits" disappears, or 0
    for moment in (label_deadline, quit_hint_expiry):
        if moment and moment > now - _TIMER_SLACK_SECONDS:
            waits.append(moment - now)
    if repl.busy and not repl.view.dialog:  # the spinner is turning
        waits.append(_TICK_SECONDS)
    return min(waits, default=None)


def status_line(repl: Repl, width: int) -> StyleAndTextTuples:
    parts = _parts(repl, width)
    while len(parts) > 1 and _cells(parts) > width:
        parts.remove(max(parts))  # tuples compare by their first field, `rank`
    line: StyleAndTextTuples = []
    for part in parts:
        is_first = not line
        line.append(("dim", "  " if is_first else _SEPARATOR))
        line.append((part.style, part.text))
    return line


def _cells(parts: list[_Part]) -> int:
    return sum(get_cwidth(part.text) + len(_SEPARATOR) for part in parts)


def _parts(repl: Repl, width: int) -> list[_Part]:
    view = repl.view
    parts = _session_parts(repl)
    if repl.busy and view.doing and not view.dialog:
        activity = _Part(rank=0, style="ansicyan", text=_activity(view.doing, view.doing_since, width))
        hint = _Part(rank=6, style="dim", text="Esc interrupts")
        return [activity, *parts, hint]
    if time.monotonic() < repl.quit_until:
        return [_Part(rank=0, style="ansiyellow", text="Ctrl+C again quits"), *parts]
    return parts


def _activity(doing: str, since: float, width: int) -> str:
    now = time.monotonic()
    spinner = _SPINNER[int(now / _TICK_SECONDS) % len(_SPINNER)]
    # The activity gets 2/3 of the width, of which about 8 cells go to the spinner and the elapsed time.
    room = max(12, width * 2 // 3 - 8)
    return f"{spinner} {clip(doing, room)} {duration(now - since)}"


def _session_parts(repl: Repl) -> list[_Part]:
    status = repl.agent.status()
    cost = repl.agent.stats.cost
    jobs = repl.agent.history.jobs
    mode: str = status.mode
    if repl.config.options.sandbox:
        mode += " in a sandbox"

    parts = [
        _Part(rank=3, style="dim", text=one_line(status.model, 40) or "no model"),
        _Part(rank=1, style=_MODE_STYLES[status.mode], text=mode),
    ]
    if status.unasked:  # what may run without asking for the rest of this session, such as "edits allowed"
        parts.append(_Part(rank=2, style="ansiyellow", text=status.unasked))
    parts.append(_Part(rank=4, style="dim", text=_context_used(status.tokens, status.window)))
    if cost is not None:
        parts.append(_Part(rank=4, style="dim", text=dollars(cost)))
    if status.effort:
        parts.append(_Part(rank=5, style="dim", text=f"effort {status.effort}"))
    if jobs:
        parts.append(_Part(rank=2, style="dim", text=f"{len(jobs)} in background"))
    return parts


def _context_used(tokens: int, window: int | None) -> str:
    if window:
        return f"{round(100 * tokens / window)}% context"
    return f"{tokens / 1000:.1f}k tokens"
