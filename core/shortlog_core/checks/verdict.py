"""Holding the claims of a closing message against where the checks stand."""

from collections.abc import Sequence

from shortlog_core import events as ev
from shortlog_core.checks.claims import SaidClaim

# A run of any of these kinds also backs a claim of the first: tests that pass have compiled.
_BACKED_BY: dict[ev.CheckKind, tuple[ev.CheckKind, ...]] = {
    "test": ("test", "check"),
    "types": ("types", "build", "check"),
    "lint": ("lint", "check"),
    "build": ("build", "types", "test", "check"),
    "check": ("check", "test", "types", "lint", "build"),
}


def is_backed(said: SaidClaim, standing: Sequence[ev.Standing]) -> bool:
    """Whether nothing in the log gives cause to doubt the claim."""
    relevant = [one for one in standing if one.kind in _BACKED_BY[said.kind]]
    if said.kind == "check" and said.breadth == "some":  # "All green"
        return any(map(_is_fresh, relevant))
    if said.kind == "check":  # "All checks pass"
        return not any(one.state in ("failed", "partial") for one in relevant) and not _tests_are_stale(relevant)
    own = next((one for one in relevant if one.kind == said.kind), None)
    if own and own.state in ("failed", "partial"):
        return _holds_despite(own, said) or any(_is_fresh(one) and one.batch > own.batch for one in relevant)
    return any(map(_is_fresh, relevant))


def _is_fresh(one: ev.Standing) -> bool:
    return one.state in ("passed", "unknown")


def _holds_despite(failure: ev.Standing, said: SaidClaim) -> bool:
    """Whether the claim may be about another run than the failed one, which has passed on the present code."""
    if failure.state == "partial":
        return said.breadth != "all"
    return said.breadth == "some" and failure.since > 0


def _tests_are_stale(standing: Sequence[ev.Standing]) -> bool:
    """Whether the tests are stale or, where none have run, all that has run is."""
    tests = [one for one in standing if one.kind == "test"]
    return all(one.state == "stale" for one in tests or standing)


def still_unbacked(by_turn: Sequence[Sequence[ev.Claim]], standing: Sequence[ev.Standing]) -> tuple[ev.Claim, ...]:
    """The claims that were unbacked when they were made, and that no later run or claim of their kind has settled."""
    latest: dict[ev.CheckKind, list[ev.Claim]] = {}
    for claims in by_turn:
        for kind in {claim.kind for claim in claims}:
            latest[kind] = [claim for claim in claims if claim.kind == kind and not claim.backed]
    unbacked = [claim for kind in _BACKED_BY for claim in latest.get(kind, ())]
    return tuple(
        claim for claim in unbacked if not is_backed(SaidClaim(claim.text, claim.kind, breadth="all"), standing)
    )


def is_in_trouble(receipt: ev.Receipt) -> bool:
    """Whether a kind of check has failed, or a claim is unbacked."""
    return any(one.state == "failed" for one in receipt.standing) or any(not claim.backed for claim in receipt.claims)
