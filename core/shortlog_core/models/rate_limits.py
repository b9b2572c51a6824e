"""Reading what a provider says of a limit on an account's rate: its span, its size, and when it clears."""

import re
from typing import NamedTuple

_WAITS = (5, 10, 20, 30, 60)  # seconds; the first four outlast a minute, and most limits roll and clear sooner


class Excess(NamedTuple):
    """In tokens."""

    limit: int
    requested: int


def is_daily(said: str) -> bool:
    return re.search(r"(?i)per.?day|\bdaily\b|\b[RT]PD\b", said) is not None


def is_by_the_minute(said: str, vendor: str) -> bool:
    """DashScope gives its limit for a minute the code that OpenAI gives to an account with no credit."""
    if re.search(r"(?i)per.?min|\b[RT]PM\b", said):
        return True
    if re.search(r"(?i)(?:free|hour|week|month) allocated quota", said):  # a trial's or a plan's
        return False
    return "error-code#token-limit" in said or (vendor == "dashscope" and "insufficient_quota" in said)


def excess(said: str) -> Excess | None:
    """The figures that Groq and OpenAI give."""
    found = re.search(r"Limit:? (\d+),(?: Used:? \d+,)? Requested:? ~?(\d+)", said)
    return Excess(int(found[1]), int(found[2])) if found else None


def never_fits(status: int | None, said: str) -> bool:
    """Whether the request would be refused even in a minute with no other."""
    figures = excess(said)
    return figures.requested > figures.limit if figures else status == 413


def stated_wait(said: str) -> float | None:
    """The seconds that an error's body asks for: Gemini's `retryDelay`, or Groq's and OpenAI's sentence."""
    found = re.search(r"(?:retryDelay\W+|try again in )(?:(\d+)m)?(\d+(?:\.\d+)?)(m?s)\b", said)
    if not found:
        return None
    minutes, amount, unit = found.groups()
    return 60 * int(minutes or 0) + float(amount) / (1000 if unit == "ms" else 1)


def wait_after(attempt: int) -> int:
    """The seconds to wait where the provider does not say."""
    return _WAITS[min(attempt, len(_WAITS)) - 1]
