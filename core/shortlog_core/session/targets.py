"""What a batch worked on, and how that went: its targets, and the facts that stand beside a header or label."""

from collections.abc import Sequence
from typing import NamedTuple

from shortlog_core.events import FileChange, Status, ToolResult
from shortlog_core.file_version import ABSENT
from shortlog_core.session.batch import Batch, Step
from shortlog_core.session.headers import line_counts
from shortlog_core.text import clip, one_line
from shortlog_core.tools import error_wording
from shortlog_core.tools.wording import file_name, listed, shown, tells_of_failure

_VERDICT_CHARS = 100
_OUTCOME_CHARS = 120
_MOST_NAMED_FILES = 2


class Target(NamedTuple):
    """One file, pattern or command that a batch worked on, with the outcome."""

    subject: str
    facts: tuple[str, ...] = ()  # such as "exit 1" or "3 matches"
    status: Status | None = None  # None while it runs
    plain: bool = False  # true for a read that has not failed, which can share a row with other reads
    call_id: str = ""


def facts(step: Step, root: str) -> tuple[str, ...]:
    """A call's outcome in short phrases, such as `exit 1`, `1 failed, 11 passed` or `+2 -1`."""
    if step.result is None:
        return ()
    changes = step.result.changes
    changed = line_counts(changes)
    if step.spec.kind != "edit":
        paths = dict.fromkeys(shown(change.path) for change in changes)
        changed = f"{changed_in_words(list(paths))} {changed}".strip()
    return tuple(fact for fact in (*_ending(step, root), changed) if fact)


def _ending(step: Step, root: str) -> list[str]:
    """How a call ended, in no more than two phrases."""
    result = step.result
    if result is None or step.is_bookkeeping:
        return []
    if result.status == "refused" and error_wording.is_tagged(result.output):  # by the agent itself, not by the user
        return ["cancelled"]
    if result.status in ("refused", "interrupted"):
        return [one_line(result.verdict) or result.status]
    verdict = one_line(result.verdict or _error_of(step, result, root), _VERDICT_CHARS)
    phrases = [verdict] if verdict else []
    if result.exit_code and not step.ok and not tells_of_failure(verdict):
        phrases.insert(0, f"exit {result.exit_code}")
    return phrases


def _error_of(step: Step, result: ToolResult, root: str) -> str:
    """The cause of a tool's failure. "" if the call succeeded, or was a command that exited."""
    if step.ok or result.exit_code is not None:
        return ""
    cause = error_wording.cause(result.output)
    if root:
        cause = cause.replace(f"{root}/", "")
    return cause.removeprefix(step.subject(root) + " ")  # "a.py has changed" gives "has changed"


def outcome(batch: Batch) -> str:
    """The outcome on a batch's line in the log, such as `1 failed, 11 passed`.

    It describes the calls that went wrong or, if none did, the commands and the like.
    """
    went_wrong = [step for step in batch.steps if not step.ok]
    worth_reporting = went_wrong or [step for step in batch.steps if step.spec.kind not in ("read", "edit", "delegate")]
    endings: list[str] = []
    for step in worth_reporting:
        ending = " · ".join(_ending(step, batch.root))
        is_a_count = ending[:1].isdigit()  # two runs with "1 failed" each must not read as one failure
        if ending and (is_a_count or ending not in endings):
            endings.append(ending)
    return clip("; ".join(endings), _OUTCOME_CHARS)


def changed_besides_edits(batch: Batch) -> list[str]:
    """The names of the files that the batch's commands and subagents changed."""
    results = [step.result for step in batch.steps if step.result and step.spec.kind != "edit"]
    paths = dict.fromkeys(change.path for result in results for change in result.changes)
    return [file_name(path) for path in paths]


def changed_in_words(files: Sequence[str]) -> str:
    if not files:
        return ""
    return f"changed {listed(files, _MOST_NAMED_FILES)}"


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
                target = Target(subject or step.spec.title, facts(step, batch.root), step.mark, call_id=step.call.id)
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
