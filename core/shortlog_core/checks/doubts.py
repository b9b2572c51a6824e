"""The words for an unbacked claim, for the user and for the model."""

from collections.abc import Sequence

from shortlog_core import events as ev
from shortlog_core.text import one_line

_CLAIM_CHARS = 120
_NOUNS: dict[ev.CheckKind, str] = {
    "test": "test",
    "types": "type check",
    "lint": "lint",
    "build": "build",
    "check": "check",
}


def doubts(claims: Sequence[ev.Claim], standing: Sequence[ev.Standing]) -> list[str]:
    """What to tell the user of the first unbacked claim of each kind. Kinds that share a sentence are told together."""
    reasons_by_text: dict[str, list[str]] = {}
    for claim in _first_unbacked(claims):
        reasons_by_text.setdefault(claim.text, []).append(_reason(claim, _cause(claim, standing)))
    return [
        f'The answer says "{one_line(text, _CLAIM_CHARS)}". {" ".join(dict.fromkeys(reasons))}'
        for text, reasons in reasons_by_text.items()
    ]


def sending_back(claims: Sequence[ev.Claim], standing: Sequence[ev.Standing]) -> list[ev.Stored]:
    """A notice for the user and a message for the model. There are none if every claim is backed."""
    unbacked = _first_unbacked(claims)
    if not unbacked:
        return []
    lines = [f'You wrote "{claim.text}", but {_for_model(claim, _cause(claim, standing))}.' for claim in unbacked]
    told = "\n".join(["[From shortlog:]", *lines, "Run the check now, or correct your answer."])
    notice = f"{' '.join(doubts(claims, standing))} Sent back to the model."
    return [ev.Notice(text=notice, level="warning"), ev.Told(text=told)]


def _first_unbacked(claims: Sequence[ev.Claim]) -> list[ev.Claim]:
    first: dict[ev.CheckKind, ev.Claim] = {}
    for claim in claims:
        if not claim.backed:
            first.setdefault(claim.kind, claim)
    return list(first.values())


def _cause(claim: ev.Claim, standing: Sequence[ev.Standing]) -> ev.Standing | None:
    """The standing that speaks against the claim. None if no such check has run."""
    relevant = [one for one in standing if claim.kind in (one.kind, "check")]
    worst_first = (one for state in ("failed", "partial", "stale") for one in relevant if one.state == state)
    return next(worst_first, None)


def _reason(claim: ev.Claim, cause: ev.Standing | None) -> str:
    if cause is None:
        return f"No {_NOUNS[claim.kind]} has run."
    if cause.state == "stale":
        return f"No run since #{cause.changed_in} shows that."
    if cause.state == "partial":
        return f"Only a part has passed since #{cause.batch} failed."
    return f"The run in #{cause.batch} failed."


def _for_model(claim: ev.Claim, cause: ev.Standing | None) -> str:
    """Like `_reason`, but with commands and files, since the model does not know the batches' numbers."""
    if cause is None:
        return f"no {_NOUNS[claim.kind]} has run in this session"
    if cause.state == "stale":
        return f"{', '.join(cause.changed)} changed after `{cause.command}` last ran"
    outcome = f" ({cause.outcome})" if cause.outcome else ""
    return f"`{cause.command}` failed{outcome}, and no run as broad has passed since"
