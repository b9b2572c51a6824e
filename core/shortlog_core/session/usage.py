"""The fold behind /stats."""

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
}


class Account(NamedTuple):
    requests: int = 0
    failed: int = 0
    usage: ev.Usage = ev.Usage()


def total(first: ev.Usage, second: ev.Usage) -> ev.Usage:
    costs = [cost for cost in (first.cost, second.cost) if cost is not None]
    tokens = (first.input + second.input, first.output + second.output, first.cached + second.cached)
    return ev.Usage(*tokens, sum(costs) if costs else None, first.cache_written + second.cache_written)


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 or not amount else f"${amount:.4f}".rstrip("0").ljust(5, "0")


class Stats:
    def __init__(self) -> None:
        self.accounts: dict[ev.Purpose, Account] = {}
        self.labels: Counter[ev.LabelOutcome] = Counter()
        self.last_error = ""
        self.cost: float | None = None  # of the requests whose price is known
        self.seconds = 0.0

    def apply(self, event: ev.Event) -> None:
        if isinstance(event, ev.Nested):
            self.apply(event.event)
        elif isinstance(event, ev.RequestEnded):
            self.cost = self.cost if event.usage.cost is None else (self.cost or 0) + event.usage.cost
            self.seconds += event.seconds
            requests, failed, usage = self.accounts.get(event.purpose, Account())
            self.accounts[event.purpose] = Account(requests + 1, failed + bool(event.error), total(usage, event.usage))
            self.last_error = f"({_TITLES[event.purpose]}) {event.error}" if event.error else self.last_error
        elif isinstance(event, ev.Label):
            self.labels[event.outcome] += 1
            self.last_error = f"(labels) {event.reason}" if event.outcome == "failed" else self.last_error

    def table(self) -> tuple[tuple[str, ...], ...]:
        rows: list[tuple[str, ...]] = [("", "requests", "failed", "input", "cached", "output", "cost")]
        for purpose, title in _TITLES.items():
            if purpose in self.accounts or title in ("main", "labels"):
                requests, failed, usage = self.accounts.get(purpose, Account())
                numbers = (f"{n:,}" for n in (requests, failed, usage.input, usage.cached, usage.output))
                rows.append((title, *numbers, "-" if usage.cost is None else f"${usage.cost:.4f}"))
        return tuple(rows)

    def label_summary(self) -> str:
        labels = self.labels
        return (
            f"Labels: {labels['shown'] + labels['fast_path']} shown ({labels['fast_path']} with no request), "
            f"{labels['rejected']} rejected, {labels['failed']} failed"
        ) + (f", {labels['cancelled']} cancelled" if labels["cancelled"] else "")
