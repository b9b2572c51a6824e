"""Parsing a provider's rate limit error: whether the limit is daily or per minute, its size, and when it clears."""

import re
from typing import NamedTuple

_WAITS = (5, 10, 20, 30, 60)  # seconds; the first four add up to over a minute, and most limits clear sooner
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


class Excess(NamedTuple):
    """The tokens that an account may send in a minute, and those that a request asked for."""

    limit: int
    requested: int


def is_daily(text: str) -> bool:
    return re.search(_DAILY, text) is not None


def is_by_the_minute(text: str, vendor: str) -> bool:
    if re.search(_BY_THE_MINUTE, text):
        return True
    if re.search(_QUOTA_OF_A_PLAN, text):  # a subscription's quota, which must not match the DashScope test below
        return False
    # DashScope reports its per-minute limit as "insufficient_quota", which at OpenAI means that the credit is used up.
    return "error-code#token-limit" in text or (vendor == "dashscope" and "insufficient_quota" in text)


def excess(text: str) -> Excess | None:
    """The figures in a message like Groq's and OpenAI's "Limit 6000, Requested 9000", or None if it has none."""
    figures = re.search(_FIGURES, text)
    if not figures:
        return None
    return Excess(limit=int(figures["limit"]), requested=int(figures["requested"]))


def never_fits(status: int | None, text: str) -> bool:
    """Whether the request alone exceeds the per-minute limit, so that waiting cannot help."""
    if figures := excess(text):
        return figures.requested > figures.limit
    return status == 413


def stated_wait(text: str) -> float | None:
    """The seconds to wait that an error's body gives, as Gemini's `retryDelay` or as "try again in 1m2.5s"."""
    wait = re.search(_STATED_WAIT, text)
    if not wait:
        return None
    seconds = float(wait["amount"])
    if wait["unit"] == "ms":
        seconds /= 1000
    return 60 * int(wait["minutes"] or 0) + seconds


def wait_after(attempt: int) -> int:
    """The seconds to wait after this failed attempt (from 1), if the provider gives no figure."""
    return _WAITS[min(attempt, len(_WAITS)) - 1]
