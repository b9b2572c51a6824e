"""The facts about a batch that a label in any language is checked against: its actions, names and numbers."""

import re
from collections.abc import Iterable

from shortlog_core.bash.programs import main_commands
from shortlog_core.labels.claims import Act
from shortlog_core.session.batch import Batch, Step
from shortlog_core.tools.spec import Use

_FILE = (
    r"\w[\w.-]*\w\.[a-z][a-z\d]{0,5}\b"  # login.py
    r"|\b\w\.[a-z]{2,5}\b"  # a.py, but not "e.g."
)
_IDENTIFIER = (
    r"\b[A-Za-z\d]+(?:_[A-Za-z\d]+)+\b"  # next_token
    r"|\b[a-z]{2,}(?:[A-Z][a-z]+)+\b"  # parseToken
    r"|\b(?:[A-Z][a-z]+){3,}\b"  # UserLoginForm, but not GitHub
)
_NAME = f"{_FILE}|{_IDENTIFIER}"
_PRODUCTS = {"node.js", "next.js", "vue.js", "react.js", "express.js", "three.js"}  # these only look like files
_BARE_NUMBER = r"(?<![\w.-])\d+(?![\w-]|\.\d)"  # not part of a name, a date or a version
_TEST_COUNT = r"(\d+) (?:passed|failed)"


def acts(batch: Batch) -> set[Act]:
    """The kinds of act that a label may claim."""
    possible: set[Act] = {"look"}
    if any(step.spec.kind not in ("read", "edit") for step in batch.steps):
        possible.add("run")
    if batch.changes or any(_may_have_changed_something(step) for step in batch.steps):
        possible.add("change")
    return possible


def _may_have_changed_something(step: Step) -> bool:
    """Whether a call may have changed something that `batch.changes` does not show."""
    if step.use.only_looks or step.result is None or step.status == "refused":
        return False
    script = step.use.access.script
    has_several_parts = script is not None and (script.writes or len(main_commands(script)) > 1)
    if has_several_parts or step.commits:  # one part may have worked, whatever came of the others
        return True
    ran_tests = re.search(_TEST_COUNT, step.result.verdict)
    return step.ok and not ran_tests


def edits(batch: Batch) -> list[Use]:
    """The calls that edited or wrote a file."""
    return [step.use for step in batch.steps if step.spec.kind == "edit" and step.ok]


def goal_is_shown(batch: Batch) -> bool:
    """Whether the request gives the assistant's goal, which says why the calls looked where they did.

    It does not if a call failed or did more than look, since a small model would report the goal as achieved.
    """
    return all(step.ok and step.use.only_looks for step in batch.steps)


def calls_text(steps: Iterable[Step]) -> str:
    """The calls' names and arguments, in lower case."""
    calls = []
    for step in steps:
        arguments = " ".join(f"{name} {value}" for name, value in step.use.args.items())
        calls.append(f"{step.call.name} {arguments}")
    return " ".join(calls).lower().replace("\\.", ".")  # a pattern may escape the dot of a name


def verdicts(batch: Batch) -> str:
    """The calls' short outcomes, such as "1 failed, 11 passed" or "no match", joined by commas."""
    return ", ".join(step.result.verdict for step in batch.steps if step.result and step.result.verdict)


def whole_text(batch: Batch) -> str:
    """The calls, their outcomes, their outputs, and the paths and functions changed, as one lower-case string."""
    outputs = " ".join(step.output for step in batch.steps)
    changed = " ".join(change.path for change in batch.changes)
    definitions = " ".join(name for step in batch.steps for name in step.definitions)
    return f"{calls_text(batch.steps)} {verdicts(batch)} {outputs} {changed} {definitions}".lower()


def numbers(batch: Batch) -> set[str]:
    """The numbers a label may use: those in the batch's text, and counts of its calls, changes, tests and lines."""
    # Skip outputs that the fast model was not shown, such as a file's contents: almost any number occurs in them.
    outputs = [step.output for step in batch.steps if _fast_model_sees_output(step)]
    stated = re.findall(r"\d+", " ".join([calls_text(batch.steps), verdicts(batch), *outputs]))
    call_counts = range(len(batch.steps) + 1)  # a label may count only some of the calls, as in "Read 2 files"
    tests = sum(int(number) for number in re.findall(_TEST_COUNT, verdicts(batch)))
    line_counts = [len(output.splitlines()) for output in outputs]
    counted = [*call_counts, len(batch.changes), tests, *line_counts]
    return set(stated) | {str(number) for number in counted}


def _fast_model_sees_output(step: Step) -> bool:
    """Whether the label request quotes the call's output. `excerpt` says which part is quoted after a success."""
    return not step.ok or step.spec.excerpt != "none"


# The names and numbers in a label


def names_in(label: str) -> list[str]:
    """The file names and identifiers in the label, in lower case. A label in any language leaves these untranslated."""
    return _names_matching(_NAME, label)


def files_in(label: str) -> list[str]:
    return _names_matching(_FILE, label)


def _names_matching(pattern: str, label: str) -> list[str]:
    names = [name.lower() for name in re.findall(pattern, label, re.ASCII)]
    return [name for name in names if name not in _PRODUCTS]


def without_names(label: str) -> str:
    return re.sub(_NAME, "_", label, flags=re.ASCII)


def numbers_in(label: str) -> set[str]:
    return set(re.findall(_BARE_NUMBER, label, re.ASCII))
