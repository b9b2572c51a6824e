"""Describing a batch from its calls alone, without a model: its header, and the targets listed below the header."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from shortlog_core.events import FileChange, NetFile, Status, ToolResult
from shortlog_core.file_version import ABSENT
from shortlog_core.session.batch import Batch, Step
from shortlog_core.text import clip, count, one_line
from shortlog_core.tools.wording import RUN, START, Verb, shown

_HEADER_CHARS = 72
_VERDICT_CHARS = 100
_OUTCOME_CHARS = 120
_MOST_NAMED_FILES = 2
_SENTENCE_BREAK = re.compile(r"(?<=\.) (?=[A-Z])")


class Target(NamedTuple):
    """One file, pattern or command that a batch worked on, with the outcome."""

    subject: str
    facts: tuple[str, ...] = ()  # such as "exit 1" or "3 matches"
    status: Status | None = None  # None while it runs
    plain: bool = False  # true for a read that has not failed, which can share a row with other reads
    call_id: str = ""


def header(batches: Sequence[Batch]) -> str:
    """A summary such as `Read 4 files` or `Edited session.py, ran pytest -q`; `Tool × N` if no tool is known."""
    steps = [step for batch in batches for step in batch.steps]
    if not any(step.spec.known for step in steps):
        return f"Tool × {len(steps)}"
    root = batches[0].root
    running = any(step.result is None for step in steps)
    # The calls are grouped by phrase, such as "edited". Each group maps its subjects to their short names, as in
    # {"src/a.py": "a.py"}, so a subject that occurs twice is counted once.
    names_by_phrase: dict[tuple[str, Verb], dict[str, str]] = {}
    for step in steps:
        verb, name = step.action(root)
        phrase = verb.running if running else _past_phrase(verb, step)
        names_by_phrase.setdefault((phrase, verb), {})[step.subject(root)] = name
    clauses = []
    for (phrase, verb), names in names_by_phrase.items():
        if len(names) == 1:
            (what,) = names.values()
        else:
            what = verb.many.format(len(names))  # such as "4 files"
        clauses.append(f"{phrase} {what}")
    text = ", ".join(clauses)
    return clip(text[0].upper() + text[1:], _HEADER_CHARS)


def _past_phrase(verb: Verb, step: Step) -> str:
    """The verb as it fits the call's result: `edited`, `did not edit`, `stopped editing` or `failed to edit`."""
    result = step.result
    if result is None or step.ok:
        return verb.past
    if result.status == "refused" and not _proposes_plan(step):  # a rejected plan was still proposed
        return f"did not {verb.base}"
    if result.status == "interrupted":
        return f"stopped {verb.running}"
    # A failed edit edited nothing, but a failed command still "ran". The same goes for "steer" tools, which affect only
    # the session: a wait for a job that fails still "waited".
    can_run_and_fail = verb is RUN or verb is START or step.spec.kind == "steer"
    did_run = result.exit_code or result.verdict
    if can_run_and_fail and did_run:
        return verb.past
    return f"failed to {verb.base}"


def _proposes_plan(step: Step) -> bool:
    """Whether the call shows the user a plan to approve. No other call has `prose`, which is Markdown for the user."""
    return bool(step.spec.prose(step.use))


def facts(step: Step, root: str) -> tuple[str, ...]:
    """A call's outcome in short phrases, such as `exit 1`, `1 failed, 11 passed` or `+2 -1`."""
    result = step.result
    if result is None:
        return ()
    if result.status in ("refused", "interrupted"):
        found = [one_line(result.verdict) or result.status, _changed_files(result.changes)]
    else:
        found = [
            f"exit {result.exit_code}" if result.exit_code and not step.ok else "",
            one_line(result.verdict or _error_of(step, result, root), _VERDICT_CHARS),
            line_counts(result.changes) if step.spec.kind == "edit" else _changed_files(result.changes),
        ]
    return tuple(fact for fact in found if fact)


def _error_of(step: Step, result: ToolResult, root: str) -> str:
    """The first sentence of a failed tool's error message. "" if the call succeeded, or was a command that exited."""
    if step.ok or result.exit_code is not None:
        return ""
    first_line = result.output.strip().partition("\n")[0]
    without_subject = first_line.removeprefix(step.subject(root) + " ")  # "a.py has changed" gives "has changed"
    return _SENTENCE_BREAK.split(without_subject)[0].rstrip(".")


def outcome(batch: Batch) -> str:
    """The outcome on a batch's line in the log, such as `exit 1 · 1 failed, 11 passed`.

    It describes the failed calls. If none failed, it describes every call that is not a read or an edit.
    """
    failed = [step for step in batch.steps if not step.ok]
    worth_reporting = failed or [step for step in batch.steps if step.spec.kind not in ("read", "edit")]
    outcomes = []
    for step in worth_reporting:
        # The log's line shows the counts of changed lines separately, so they are left out here.
        text = " · ".join(facts(_without_changes(step), batch.root))
        if text and text not in outcomes:
            outcomes.append(text)
    return clip("; ".join(outcomes), _OUTCOME_CHARS)


def _without_changes(step: Step) -> Step:
    if step.result and step.result.changes:
        return Step(step.call, replace(step.result, changes=()))
    return step


def _changed_files(changes: Sequence[FileChange]) -> str:
    paths = list(dict.fromkeys(change.path for change in changes))
    if not paths:
        return ""
    what = ", ".join(map(shown, paths)) if len(paths) <= _MOST_NAMED_FILES else count(len(paths), "file")
    return f"changed {what} {line_counts(changes)}".rstrip()


def line_counts(changes: Sequence[FileChange | NetFile]) -> str:
    """The total of added and removed lines, such as `+2 -1`. A count of 0 is left out."""
    added = sum(change.added for change in changes)
    removed = sum(change.removed for change in changes)
    return " ".join(f"{sign}{number}" for sign, number in (("+", added), ("-", removed)) if number)


def targets(batches: Sequence[Batch]) -> list[Target]:
    """The batches' targets, in order. Edits to one file are added up, and a file read twice is listed once."""
    found: dict[tuple[str, str], Target] = {}  # by ("read", subject), ("edit", file) or ("call", id)
    edits: dict[str, list[FileChange]] = {}
    for batch in batches:
        for step in batch.steps:
            subject = step.subject(batch.root)
            if step.spec.kind == "read" and step.status in ("ok", None):
                found["read", subject] = Target(subject, status=step.status, plain=True)
            elif step.spec.kind == "edit" and step.result and step.ok:
                for file, change in _edited_files(step.result, subject):
                    edits.setdefault(file, []).append(change)
                    found["edit", file] = _edit_target(file, edits[file])
            else:
                target = Target(subject or step.spec.title, facts(step, batch.root), step.status, call_id=step.call.id)
                found["call", step.call.id] = target
    return list(found.values())


def _edited_files(result: ToolResult, subject: str) -> list[tuple[str, FileChange]]:
    """Each change with its file's name. An edit that changed nothing gets a placeholder change, so it is listed too."""
    if len(result.changes) > 1:
        return [(shown(change.path), change) for change in result.changes]
    if result.changes:
        return [(subject, result.changes[0])]
    return [(subject, FileChange(subject, ABSENT, ABSENT))]


def _edit_target(file: str, changes: Sequence[FileChange]) -> Target:
    target = Target(f"{file} {line_counts(changes)}".rstrip(), status="ok")
    last = changes[-1]
    # `is_deletion` alone would also be true of the placeholder, ABSENT to ABSENT, for an edit that changed nothing.
    if last.before.exists and last.is_deletion:
        return target._replace(facts=("deleted",))
    return target


def numbers(batches: Sequence[Batch]) -> str:
    """The batches' numbers, as `#3` or `#3-5`."""
    first = batches[0].number
    last = batches[-1].number
    return f"#{first}" if first == last else f"#{first}-{last}"
