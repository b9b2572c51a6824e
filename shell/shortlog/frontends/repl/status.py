"""The status line: what is running, the model, the mode, the context used, the folder and the branch."""

import os
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.utils import get_cwidth

from shortlog.frontends.repl.controller import Repl
from shortlog.settings.git_state import current_branch
from shortlog_core.session.usage import dollars
from shortlog_core.text import clip, duration, one_line

_TICK_SECONDS = 0.125
_TIMER_SLACK_SECONDS = 0.01  # a deadline that passed this recently still needs a redraw
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_SEPARATOR = " · "
_LONGEST_PART = 60
_SHORTEST_CUT = 12
_CELLS_FOR_MODE_AND_HINT = 34
_MODE_STYLES = {"plan": "ansicyan", "default": "dim", "auto-edit": "ansiyellow", "yolo": "ansired"}


class _Part(NamedTuple):
    rank: int  # when the line is too long, the part with the highest rank is dropped first
    style: str
    text: str
    brief: str = ""  # a shorter text, for when the line is too long
    may_be_cut: bool = False  # its start alone is still worth showing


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


def status_line(repl: Repl, width: int, interrupt_keys: str = "Esc") -> StyleAndTextTuples:
    line: StyleAndTextTuples = []
    for part in _fitted(_parts(repl, width, interrupt_keys), width):
        is_first = not line
        line.append(("dim", "  " if is_first else _SEPARATOR))
        line.append((part.style, part.text))
    return line


def _fitted(whole: list[_Part], width: int) -> list[_Part]:
    """Takes the brief texts first, and then cuts or drops parts, the least important first."""
    parts = list(whole)
    for part in sorted(whole, reverse=True):  # tuples compare by their first field, `rank`
        if part.brief and _cells(parts) > width:
            parts[parts.index(part)] = part._replace(text=part.brief)
    while len(parts) > 1 and _cells(parts) > width:
        least = max(parts)
        if least.may_be_cut and len(least.text) > _SHORTEST_CUT:
            parts[parts.index(least)] = least._replace(text=clip(least.text, len(least.text) - 1))
        else:
            parts.remove(least)
    return parts


def _cells(parts: list[_Part]) -> int:
    return sum(get_cwidth(part.text) + len(_SEPARATOR) for part in parts)


def _parts(repl: Repl, width: int, interrupt_keys: str) -> list[_Part]:
    view = repl.view
    parts = [*_session_parts(repl), *_place_parts(repl.config.root)]
    is_doing = view.doing and time.monotonic() >= view.doing_since
    if repl.busy and is_doing and not view.dialog:
        activity = _Part(rank=0, style="ansicyan", text=_activity(view.doing, view.doing_since, width))
        hint = _Part(rank=2, style="dim", text=f"{interrupt_keys} interrupts")
        return [activity, *parts, hint]
    if time.monotonic() < repl.quit_until:
        return [_Part(rank=0, style="ansiyellow", text="Ctrl+C again quits"), *parts]
    return parts


def _activity(doing: str, since: float, width: int) -> str:
    now = time.monotonic()
    spinner = _SPINNER[int(now / _TICK_SECONDS) % len(_SPINNER)]
    # The activity gets up to 2/3 of the width, of which about 8 cells go to the spinner and the elapsed time.
    cells = min(width * 2 // 3, width - _CELLS_FOR_MODE_AND_HINT)
    room = max(12, cells - 8)
    return f"{spinner} {clip(doing, room)} {duration(now - since)}"


def _session_parts(repl: Repl) -> list[_Part]:
    status = repl.agent.status()
    cost = repl.agent.stats.cost
    jobs = repl.agent.history.jobs
    mode: str = status.mode
    if repl.config.options.sandbox:
        mode += " in a sandbox"

    model = one_line(status.model, _LONGEST_PART) or "no model"
    without_provider = model.rpartition("/")[2]
    parts = [
        _Part(rank=4, style="dim", text=model, brief=without_provider, may_be_cut=True),
        _Part(rank=1, style=_MODE_STYLES[status.mode], text=mode),
    ]
    if status.unasked:  # what may run without asking for the rest of this session, such as "edits allowed"
        parts.append(_Part(rank=3, style="ansiyellow", text=status.unasked))
    parts.append(_Part(rank=5, style="dim", text=_context_used(status.tokens, status.window)))
    if cost is not None:
        parts.append(_Part(rank=6, style="dim", text=dollars(cost)))
    if status.effort:
        parts.append(_Part(rank=9, style="dim", text=f"effort {status.effort}"))
    if jobs:
        parts.append(_Part(rank=3, style="dim", text=f"{len(jobs)} in background"))
    if status.name:
        parts.append(_Part(rank=10, style="dim", text=f"[{status.name}]"))
    return parts


@cache  # it would otherwise look at the disk for each frame
def _folder_part(root: str) -> _Part:
    home = os.path.realpath(os.path.expanduser("~"))
    folder = root
    if f"{root}/".startswith(f"{home}/"):
        folder = "~" + root.removeprefix(home)
    folder = one_line(folder)
    return _Part(rank=8, style="dim", text=folder, brief=os.path.basename(folder))


def _place_parts(root: str) -> list[_Part]:
    parts = [_folder_part(root)]
    # HEAD is read for each frame. That takes no timer and no process, and the branch is right whenever it is drawn.
    with suppress(OSError):
        branch = one_line(current_branch(Path(root), may_start_git=False), _LONGEST_PART)
        if branch:
            text = branch if branch.startswith("(detached ") else f"on {branch}"
            parts.append(_Part(rank=7, style="dim", text=text, may_be_cut=True))
    return parts


def _context_used(tokens: int, window: int | None) -> str:
    if window:
        return f"{round(100 * tokens / window)}% context"
    return f"{tokens / 1000:.1f}k tokens"
