"""Keeping a session to its budget. Its subagents share it."""

from shortlog.agent.approvals import Approvals
from shortlog_core.events import TurnEnded
from shortlog_core.models.catalogue import has_price
from shortlog_core.models.model import Model
from shortlog_core.session.budget import Budget
from shortlog_core.session.usage import Stats


class Spending:
    def __init__(self, most: float | None, stats: Stats, approvals: Approvals) -> None:
        self._budget = Budget(step=most, limit=most) if most else None
        self._stats = stats
        self._approvals = approvals

    @property
    def spent(self) -> bool:
        return self._budget is not None and self._budget.spent(self._stats.cost)

    async def stop(self, model: Model) -> TurnEnded | None:
        """Asks the user once the budget is spent. Returns how the turn ends, if no request may be sent."""
        if self._budget is None:
            return None
        async with self._approvals.one_at_a_time:
            while stop := self._budget.stop(self._stats.cost, model.name, has_price(model)):
                answer = await self._approvals.user.approve(stop.question)
                if not answer.allows:
                    return stop.ending
                self._budget = stop.then
        return None
