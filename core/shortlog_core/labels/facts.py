"""What a batch can bear out, in no language: its kinds of act, its names and its numbers."""

import re

from shortlog_core.labels.claims import Act
from shortlog_core.session.batch import Batch, Step

FILE = r"\w[\w.-]*\w\.[a-z][a-z\d]{0,5}\b|\b\w\.[a-z]{2,5}\b"
_NAME = rf"{FILE}|\b[A-Za-z\d]+(?:_[A-Za-z\d]+)+\b|\b[a-z]{{2,}}(?:[A-Z][a-z]+)+\b|\b(?:[A-Z][a-z]+){{3,}}\b"
_PRODUCTS = {"node.js", "next.js", "vue.js", "react.js", "express.js", "three.js"}


def acts(batch: Batch) -> set[Act]:
    possible: set[Act] = {"look"}
    if any(step.spec.kind not in ("read", "edit") for step in batch.steps):
        possible.add("run")
    if batch.changes or any(step.ok and not step.use.only_looks and not _is_check(step) for step in batch.steps):
        possible.add("change")
    return possible


def given(*steps: Step) -> str:
    """The calls' names and arguments, in lower case."""
    return " ".join(f"{s.call.name} " + " ".join(f"{k} {v}" for k, v in s.use.args.items()) for s in steps).lower()


def verdicts(batch: Batch) -> str:
    return ", ".join(step.result.verdict for step in batch.steps if step.result and step.result.verdict)


def text_of(batch: Batch) -> str:
    outputs = " ".join(step.output for step in batch.steps)
    changed = " ".join(change.path for change in batch.changes)
    return f"{given(*batch.steps)} {verdicts(batch)} {outputs} {changed}".lower()


def names_in(label: str, pattern: str = _NAME) -> list[str]:
    """Files and identifiers, which are spelled alike in every language."""
    return [name.lower() for name in re.findall(pattern, label, re.ASCII) if name.lower() not in _PRODUCTS]


def without_names(label: str) -> str:
    return re.sub(_NAME, "_", label, flags=re.ASCII)


def numbers_in(text: str) -> set[str]:
    return set(re.findall(r"(?<![\w.-])\d+(?![\w-]|\.\d)", text, re.ASCII))


def numbers(batch: Batch) -> set[str]:
    """Those that it states, and those that come of counting it. A file's lines would supply any number."""
    outputs = [step.output for step in batch.steps if step.spec.excerpt != "none" or not step.ok]
    stated = re.findall(r"\d+", " ".join([given(*batch.steps), verdicts(batch), *outputs]))
    tested = sum(int(number) for number in re.findall(r"(\d+) (?:passed|failed)", verdicts(batch)))
    counted = [*range(len(batch.steps) + 1), len(batch.changes), tested, *(len(text.splitlines()) for text in outputs)]
    return {*stated, *map(str, counted)}


def _is_check(step: Step) -> bool:
    return bool(step.result and re.search(r"\d+ (?:passed|failed)", step.result.verdict))
