"""What the calls alone say about a batch: its header, and the targets on the line below."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from shortlog_core.events import FileChange, NetFile, Status
from shortlog_core.session.batch import Batch, Step
from shortlog_core.text import clip, count, one_line
from shortlog_core.tools.wording import RUN, START, Verb, shown

_HEADER_CHARS = 72


class Target(NamedTuple):
    """One thing that a batch touched, and what came of it."""

    subject: str
    facts: tuple[str, ...] = ()
    status: Status | None = None  # None while it runs
    plain: bool = False  # a read that went well: it can share a row with others
    call_id: str = ""


def header(batches: Sequence[Batch]) -> str:
    """`Read 4 files`, `Edited session.py, ran pytest -q`; `Tool × N` for tools it knows nothing about."""
    steps = [step for batch in batches for step in batch.steps]
    if not any(step.spec.known for step in steps):
        return f"Tool × {len(steps)}"
    running = any(step.result is None for step in steps)
    things: dict[tuple[str, Verb], dict[str, str]] = {}
    for step in steps:
        verb, thing = step.action(batches[0].root)
        phrase = verb.running if running else _tense(verb, step)
        things.setdefault((phrase, verb), {})[step.subject(batches[0].root)] = thing
    named = [(phrase, verb, [*names.values()]) for (phrase, verb), names in things.items()]
    text = ", ".join(f"{p} {names[0] if len(names) == 1 else verb.many.format(len(names))}" for p, verb, names in named)
    return clip(text[0].upper() + text[1:], _HEADER_CHARS)


def _tense(verb: Verb, step: Step) -> str:
    status = step.result.status if step.result else "ok"
    if status == "refused" and not step.spec.prose(step.use):  # a plan that is sent back was still proposed
        return f"did not {verb.base}"
    if status == "interrupted":
        return f"stopped {verb.running}"
    ran_and_failed = (
        (verb is RUN or verb is START or step.spec.kind == "steer")
        and step.result is not None
        and bool(step.result.exit_code or step.result.verdict)
    )
    return verb.past if status == "ok" or ran_and_failed else f"failed to {verb.base}"


def facts(step: Step, root: str) -> tuple[str, ...]:
    """What came of a call: `exit 1`, `1 failed, 11 passed`, `+2 -1`."""
    result = step.result
    if result is None:
        return ()
    if result.status in ("refused", "interrupted"):
        return (one_line(result.verdict) or result.status, *_changed(result.changes))
    exit_status = f"exit {result.exit_code}" if result.exit_code and not step.ok else ""
    error = "" if step.ok or result.exit_code is not None else result.output.strip().partition("\n")[0]
    error = error.removeprefix(step.subject(root) + " ")
    verdict = one_line(result.verdict or re.split(r"(?<=\.) (?=[A-Z])", error)[0].rstrip("."), 100)
    own_file = step.spec.kind == "edit"
    changed = (line_counts(result.changes),) if own_file else _changed(result.changes)
    return tuple(fact for fact in (exit_status, verdict, *changed) if fact)


def outcome(batch: Batch) -> str:
    """For a line of the log: what went wrong or, if nothing did, what the commands came to."""
    failed = [step for step in batch.steps if not step.ok]
    telling = failed or [step for step in batch.steps if step.spec.kind not in ("read", "edit")]
    if not telling:
        return ""
    bare = (
        Step(step.call, replace(step.result, changes=())) if step.result and step.result.changes else step
        for step in telling
    )
    return clip("; ".join(dict.fromkeys(" · ".join(said) for step in bare if (said := facts(step, batch.root)))), 120)


def _changed(changes: Sequence[FileChange]) -> tuple[str, ...]:
    paths = [*dict.fromkeys(change.path for change in changes)]
    if not paths:
        return ()
    what = ", ".join(map(shown, paths)) if len(paths) <= 2 else count(len(paths), "file")
    return (f"changed {what} {line_counts(changes)}".rstrip(),)


def line_counts(changes: Sequence[FileChange | NetFile]) -> str:
    added, removed = sum(change.added for change in changes), sum(change.removed for change in changes)
    return " ".join(f"{sign}{number}" for sign, number in (("+", added), ("-", removed)) if number)


def targets(batches: Sequence[Batch]) -> list[Target]:
    """Each thing touched, in order. Edits to one file are added up, and a file read twice is named once."""
    found: dict[object, Target] = {}
    edits: dict[str, list[FileChange]] = {}
    for batch in batches:
        for step in batch.steps:
            name, status = step.subject(batch.root), step.result.status if step.result else None
            if step.spec.kind == "read" and status in ("ok", None):
                found[name] = Target(name, status=status, plain=True)
            elif step.spec.kind == "edit" and step.result and step.ok:
                several = len(step.result.changes) > 1
                for change in step.result.changes or (FileChange(name, "", ""),):
                    file = shown(change.path) if several else name
                    edits.setdefault(file, []).append(change)
                    gone = ("deleted",) if change.before and not change.after else ()
                    found["edit", file] = Target(f"{file} {line_counts(edits[file])}".rstrip(), gone, status)
            else:
                found["call", step.call.id] = Target(
                    name or step.spec.title, facts(step, batch.root), status, call_id=step.call.id
                )
    return list(found.values())


def numbers(batches: Sequence[Batch]) -> str:
    first, last = batches[0].number, batches[-1].number
    return f"#{first}" if first == last else f"#{first}-{last}"
