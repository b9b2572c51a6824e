"""Holding the claims of a closing message against where the checks stand."""

from collections.abc import Sequence

from shortlog_core import events as ev
from shortlog_core.checks.claims import SaidClaim

_FAILING = ("failed", "partial")
_GIVES_NO_CAUSE_FOR_DOUBT = ("passed", "unknown")
# If a kind has never run, a run of one of these other kinds backs a claim about it.
_STAND_INS: dict[ev.CheckKind, tuple[ev.CheckKind, ...]] = {"types": ("build",), "build": ("types", "test")}


def is_backed(said: SaidClaim, standing: Sequence[ev.Standing]) -> bool:
    """Whether nothing in the log gives cause to doubt the claim."""
    if said.kind == "check":
        return _all_is_well(said, standing)
    own = next((one for one in standing if one.kind == said.kind), None)
    if own and own.state in _FAILING:
        return _holds_despite(own, said)
    kinds = [said.kind, "check"]  # a run of the kind "check" may have covered any other
    if own is None:
        kinds += _STAND_INS.get(said.kind, ())
    return any(one.state in _GIVES_NO_CAUSE_FOR_DOUBT for one in standing if one.kind in kinds)


def _all_is_well(said: SaidClaim, standing: Sequence[ev.Standing]) -> bool:
    """Whether "All checks pass" holds, or a vague "All green", which may be about only the latest runs."""
    tests = [one for one in standing if one.kind == "test"]
    if said.breadth == "vague":
        latest = sorted(standing, key=lambda one: one.batch)[-1:]
        must_not_fail = tests + latest
        one_must_be_current = latest
    else:
        must_not_fail = list(standing)
        one_must_be_current = tests or list(standing)
    if any(one.state in _FAILING and not _holds_despite(one, said) for one in must_not_fail):
        return False
    return any(one.state != "stale" for one in one_must_be_current)


def _holds_despite(failure: ev.Standing, said: SaidClaim) -> bool:
    """Whether the claim may be about another run than the failed one, which has passed on the present code."""
    if failure.state == "partial":
        return said.breadth != "all"
    return said.breadth in ("some", "vague") and failure.passed_in > 0


def still_unbacked(by_turn: Sequence[Sequence[ev.Claim]], standing: Sequence[ev.Standing]) -> tuple[ev.Claim, ...]:
    """The claims that were unbacked when they were made, and that no later run or claim of their kind has settled."""
    latest: dict[ev.CheckKind, list[ev.Claim]] = {}
    for claims in by_turn:
        for kind in dict.fromkeys(claim.kind for claim in claims):
            latest[kind] = [claim for claim in claims if claim.kind == kind and not claim.backed]
    unbacked = [claim for claims in latest.values() for claim in claims]
    return tuple(claim for claim in unbacked if not is_backed(SaidClaim(claim.text, claim.kind, "all"), standing))


def is_in_trouble(receipt: ev.Receipt) -> bool:
    """Whether a kind of check has failed, or a claim is unbacked."""
    return any(one.state == "failed" for one in receipt.standing) or any(not claim.backed for claim in receipt.claims)
