"""--max-budget-usd: when to stop before a request, and what to ask the user then."""

from typing import NamedTuple

from shortlog_core.events import TurnEnded
from shortlog_core.permissions.questions import Preview, Question
from shortlog_core.session.usage import dollars


class Stop(NamedTuple):
    """A pause before the next request: the question for the user, and the result of each answer."""

    question: Question
    ending: TurnEnded  # how the turn ends if the user declines
    then: "Budget"  # the new budget if the user agrees


class Budget(NamedTuple):
    step: float  # how many more dollars are allowed each time the user agrees to go on
    limit: float
    unpriced: frozenset[str] = frozenset()  # models with no known price that the user has agreed to use anyway

    def spent(self, cost: float | None) -> bool:
        """Whether the session's cost has reached the limit. An unknown cost counts as 0."""
        return (cost or 0) >= self.limit

    def stop(self, cost: float | None, model: str, priced: bool) -> Stop | None:
        """The question to ask before the next request to `model`, or None if the request may go ahead."""
        if not priced and model not in self.unpriced:
            why = f"The price of {model} is not known, so --max-budget-usd cannot be kept."
            return _stop("Go on without a budget", why, self._replace(unpriced=self.unpriced | {model}))
        if self.spent(cost):
            why = f"The session has cost {dollars(cost or 0)}, and the budget is {dollars(self.limit)}."
            return _stop(f"Spend another {dollars(self.step)}", why, self._replace(limit=(cost or 0) + self.step))
        return None


def _stop(asking: str, why: str, new_budget: Budget) -> Stop:
    return Stop(
        question=Question(asking, Preview(why)),
        ending=TurnEnded(outcome="max_budget", error=f"Stopped. {why}"),
        then=new_budget,
    )
