"""The status line: what is running and for how long, the model, the approval mode, and the context used."""

import time

from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.utils import get_cwidth

from shortlog.agent.agent import Agent
from shortlog_core.text import clip, duration, one_line

TICK_SECONDS = 0.125
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_MODE_STYLES = {"plan": "ansicyan", "default": "dim", "auto-edit": "ansiyellow", "yolo": "ansired"}


def status_line(agent: Agent, doing: str, since: float | None, width: int) -> StyleAndTextTuples:
    """`since` is None when nothing runs, and `doing` is then a hint or nothing."""
    mode, model = agent.approvals.policy.mode, agent.models.known(agent.models.main_name)
    tokens, background = agent.session.conversation.tokens, agent.toolbox.commands.in_background
    used = (
        f"{round(100 * tokens / model.window)}% context" if model and model.window else f"{tokens / 1000:.1f}k tokens"
    )
    # Each with its rank: when the line is too long, the highest goes first.
    parts = [
        (3, "dim", one_line(agent.models.main_name, 40) or "no model"),
        (1, _MODE_STYLES[mode], mode + " in a sandbox" * agent.config.options.sandbox),
        (4, "dim", used),
        (2, "dim", f"{background} in background" if background else ""),
        (5, "dim", "Esc interrupts" if since else ""),
    ]
    if since:
        spinner = _SPINNER[int(time.monotonic() / TICK_SECONDS) % len(_SPINNER)]
        parts.insert(
            0, (0, "ansicyan", f"{spinner} {clip(doing, max(12, width // 2 - 6))} {duration(time.monotonic() - since)}")
        )
    else:
        parts.insert(0, (0, "ansiyellow", doing))
    parts = [part for part in parts if part[2]]
    while len(parts) > 1 and sum(get_cwidth(text) + 3 for _, _, text in parts) > width:
        parts.remove(max(parts))
    return [
        piece for at, (_, style, text) in enumerate(parts) for piece in (("dim", " · " if at else "  "), (style, text))
    ]
