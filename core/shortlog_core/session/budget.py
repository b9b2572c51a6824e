"""--max-budget-usd: when to stop, and what to ask."""

from typing import NamedTuple

from shortlog_core.events import TurnEnded
from shortlog_core.permissions.questions import Preview, Question
from shortlog_core.session.usage import dollars


class Stop(NamedTuple):
    """What to ask before the next request, and what follows from each answer."""

    question: Question
    ending: TurnEnded  # unless the user says to go on
    then: "Budget"  # if they do


class Budget(NamedTuple):
    step: float  # in dollars: how much more each yes allows
    limit: float
    unpriced: frozenset[str] = frozenset()  # models that the user lets run uncounted

    def spent(self, cost: float | None) -> bool:
        return (cost or 0) >= self.limit

    def stop(self, cost: float | None, model: str, priced: bool) -> Stop | None:
        if not priced and model not in self.unpriced:
            why = f"The price of {model} is not known, so --max-budget-usd cannot be kept."
            return _stop("going on without a budget", why, self._replace(unpriced=self.unpriced | {model}))
        if self.spent(cost):
            why = f"The session has cost {dollars(cost or 0)}, and the budget is {dollars(self.limit)}."
            return _stop(f"another {dollars(self.step)}", why, self._replace(limit=(cost or 0) + self.step))
        return None


def _stop(asking: str, why: str, then: Budget) -> Stop:
    return Stop(Question(asking, Preview(why)), TurnEnded(outcome="max_budget", error=f"Stopped. {why}"), then)
