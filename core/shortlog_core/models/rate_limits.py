"""Parsing a provider's rate limit error: whether the limit is daily or per minute, its size, and when it clears."""

import re
from typing import NamedTuple

# The seconds to wait before each retry. The waits start short, in case the limit clears soon. The first four total
# 65 seconds, which outlasts a per-minute limit.
_WAITS = (5, 10, 20, 30, 60)
_DAILY = r"(?i)per.?day|\bdaily\b|\b[RT]PD\b"  # RPD, TPD: requests or tokens per day
_BY_THE_MINUTE = r"(?i)per.?min|\b[RT]PM\b"
_QUOTA_OF_A_PLAN = r"(?i)(?:free|hour|week|month) allocated quota"
_FIGURES = r"Limit:? (?P<limit>\d+),(?: Used:? \d+,)? Requested:? ~?(?P<requested>\d+)"
_STATED_WAIT = r"""(?x)
    (?: retryDelay\W+ | try\ again\ in\  )
    (?: (?P<minutes>\d+) m )?
    (?P<amount> \d+ (?:\.\d+)? )
    (?P<unit> ms | s ) \b
"""


class TokenFigures(NamedTuple):
    """The token counts that a rate limit error states."""

    limit: int  # the account's tokens per minute
    requested: int  # the size of the rejected request


def is_daily(text: str) -> bool:
    return re.search(_DAILY, text) is not None


def is_by_the_minute(text: str, vendor: str) -> bool:
    if re.search(_BY_THE_MINUTE, text):
        return True
    # DashScope's per-minute error does not mention minutes. It links to "error-code#token-limit", or has the code
    # "insufficient_quota", which at OpenAI means no credit. A used-up subscription can look the same, so rule that out.
    if re.search(_QUOTA_OF_A_PLAN, text):
        return False
    return "error-code#token-limit" in text or (vendor == "dashscope" and "insufficient_quota" in text)


def token_figures(text: str) -> TokenFigures | None:
    """The figures in a message like Groq's and OpenAI's "Limit 6000, Requested 9000", or None if it has none."""
    figures = re.search(_FIGURES, text)
    if not figures:
        return None
    return TokenFigures(limit=int(figures["limit"]), requested=int(figures["requested"]))


def never_fits(status: int | None, text: str) -> bool:
    """Whether the request alone exceeds the per-minute limit, so that waiting cannot help."""
    if figures := token_figures(text):
        return figures.requested > figures.limit
    return status == 413  # Content Too Large


def stated_wait(text: str) -> float | None:
    """The wait in seconds that an error's text asks for: Gemini's `retryDelay`, or "try again in 1m2.5s"."""
    wait = re.search(_STATED_WAIT, text)
    if not wait:
        return None
    seconds = float(wait["amount"])
    if wait["unit"] == "ms":
        seconds /= 1000
    return 60 * int(wait["minutes"] or 0) + seconds


def default_wait(attempt: int) -> int:
    """The seconds to wait after a failed attempt, if the provider states no wait. The first attempt is number 1."""
    if attempt > len(_WAITS):
        return _WAITS[-1]
    return _WAITS[attempt - 1]
