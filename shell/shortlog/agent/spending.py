"""Keeping a session within its cost budget, which its subagents share."""

from shortlog.agent.approvals import Approvals
from shortlog_core.events import TurnEnded
from shortlog_core.models.catalogue import has_price
from shortlog_core.models.model import Model
from shortlog_core.session.budget import Budget
from shortlog_core.session.usage import Stats


class Spending:
    def __init__(self, max_dollars: float | None, stats: Stats, approvals: Approvals) -> None:
        # Each time the user agrees to go on, another `step` dollars may be spent.
        self._budget = Budget(step=max_dollars, limit=max_dollars) if max_dollars else None
        self._stats = stats
        self._approvals = approvals

    @property
    def exhausted(self) -> bool:
        return self._budget is not None and self._budget.spent(self._stats.cost)

    async def check_budget(self, model: Model) -> TurnEnded | None:
        """Asks the user whether to go on, if the budget is spent or the model's price is unknown.

        Returns the turn's ending if the user declines, or None if the next request may be sent.
        """
        if self._budget is None:
            return None
        async with self._approvals.one_at_a_time:
            # A `stop` is a question to ask before the request. There can be two: unknown price, then budget spent.
            while stop := self._budget.stop(self._stats.cost, model.name, has_price(model)):
                answer = await self._approvals.user.approve(stop.question)
                if not answer.allows:
                    return stop.ending
                self._budget = stop.then  # the budget as the user has just extended it
        return None
