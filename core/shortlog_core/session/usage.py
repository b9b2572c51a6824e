"""Counting a session's requests, tokens, cost and labels, for /stats."""

from collections import Counter
from typing import NamedTuple

from shortlog_core import events as ev

_TITLES: dict[ev.Purpose, str] = {
    "main": "main",
    "tool_use_summary_generation": "labels",
    "subagent": "subagents",
    "compaction": "compaction",
    "suggestion": "suggestions",
    "speculation": "speculation",
    "model_lookup": "model lookup",
    "key_check": "key check",
    "web_fetch": "web pages",
    "commit_subject": "commit subjects",
}


class Account(NamedTuple):
    """The totals of all requests that had the same purpose."""

    requests: int = 0
    failed: int = 0
    usage: ev.Usage = ev.Usage()


def _known_sum(first: float | None, second: float | None) -> float | None:
    """The sum of two costs, where None means unknown. The sum is None only if both are."""
    if first is None and second is None:
        return None
    return (first or 0) + (second or 0)


def total(first: ev.Usage, second: ev.Usage) -> ev.Usage:
    return ev.Usage(
        input=first.input + second.input,
        output=first.output + second.output,
        cached=first.cached + second.cached,
        cost=_known_sum(first.cost, second.cost),
        cache_written=first.cache_written + second.cache_written,
    )


def dollars(amount: float) -> str:
    """An amount such as `$1.50`. Below ten cents it has up to four decimals, as in `$0.0042`."""
    if amount >= 0.1 or amount == 0:
        return f"${amount:,.2f}"
    return f"${amount:.4f}".removesuffix("0").removesuffix("0")  # drop trailing zeros, but keep two decimals


class Stats:
    def __init__(self) -> None:
        self.accounts: dict[ev.Purpose, Account] = {}
        self.labels: Counter[ev.LabelOutcome] = Counter()
        self.last_error = ""
        self.cost: float | None = None  # the total in US dollars of the requests whose price is known
        self.seconds = 0.0

    def apply(self, event: ev.Event) -> None:
        if isinstance(event, ev.Nested):  # a subagent's event
            self.apply(event.event)
        elif isinstance(event, ev.RequestEnded):
            self._count_request(event)
        elif isinstance(event, ev.Label):
            self.labels[event.outcome] += 1
            if event.outcome == "failed":
                self.last_error = f"(labels) {event.reason}"

    def _count_request(self, request: ev.RequestEnded) -> None:
        self.cost = _known_sum(self.cost, request.usage.cost)
        self.seconds += request.seconds
        account = self.accounts.get(request.purpose, Account())
        failed = account.failed
        if request.error:
            failed += 1
            self.last_error = f"({_TITLES[request.purpose]}) {request.error}"
        self.accounts[request.purpose] = Account(account.requests + 1, failed, total(account.usage, request.usage))

    def table(self) -> tuple[tuple[str, ...], ...]:
        rows: list[tuple[str, ...]] = [("", "requests", "failed", "input", "cached", "output", "cost")]
        for purpose, title in _TITLES.items():
            if purpose in self.accounts or title in ("main", "labels"):  # these two rows are shown even if empty
                requests, failed, usage = self.accounts.get(purpose, Account())
                numbers = (f"{number:,}" for number in (requests, failed, usage.input, usage.cached, usage.output))
                cost = "-" if usage.cost is None else f"${usage.cost:.4f}"
                rows.append((title, *numbers, cost))
        return tuple(rows)

    def label_summary(self) -> str:
        labels = self.labels  # a "fast_path" label was made by code, without a request to the model
        summary = (
            f"Labels: {labels['shown'] + labels['fast_path']} shown ({labels['fast_path']} with no request), "
            f"{labels['rejected']} rejected, {labels['failed']} failed"
        )
        if labels["cancelled"]:
            summary += f", {labels['cancelled']} cancelled"
        return summary
