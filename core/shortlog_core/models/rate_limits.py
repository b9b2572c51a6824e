"""Reading what a provider says of a limit on an account's rate: its span, its size, and when it clears."""

import re
from typing import NamedTuple

_WAITS = (5, 10, 20, 30, 60)  # seconds; the first four outlast a minute, and most limits roll and clear sooner
_DAILY = r"(?i)per.?day|\bdaily\b|\b[RT]PD\b"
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
    if re.search(_QUOTA_OF_A_PLAN, text):
        return False
    # DashScope gives its limit for a minute the code that OpenAI gives to an account with no credit.
    return "error-code#token-limit" in text or (vendor == "dashscope" and "insufficient_quota" in text)


def excess(text: str) -> Excess | None:
    """The figures that Groq and OpenAI give."""
    figures = re.search(_FIGURES, text)
    if not figures:
        return None
    return Excess(limit=int(figures["limit"]), requested=int(figures["requested"]))


def never_fits(status: int | None, text: str) -> bool:
    """Whether the request would be refused even in a minute with no other."""
    if figures := excess(text):
        return figures.requested > figures.limit
    return status == 413


def stated_wait(text: str) -> float | None:
    """The seconds that an error's body asks for: Gemini's `retryDelay`, or Groq's and OpenAI's sentence."""
    wait = re.search(_STATED_WAIT, text)
    if not wait:
        return None
    seconds = float(wait["amount"])
    if wait["unit"] == "ms":
        seconds /= 1000
    return 60 * int(wait["minutes"] or 0) + seconds


def wait_after(attempt: int) -> int:
    """The seconds to wait where the provider does not say."""
    return _WAITS[min(attempt, len(_WAITS)) - 1]
