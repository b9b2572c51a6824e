"""What the fast model is told about a batch: little, chosen for meaning, and with no secret in it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from shortlog_core.labels.truncate import truncate
from shortlog_core.secrets import MASK, is_secret_file, mask_secrets
from shortlog_core.session.batch import Batch, Step
from shortlog_core.text import count, printable, short_path

FIELD_CHARS = 300
INTENT_CHARS = 200
TOTAL_CHARS = 4_000


class _Quote(NamedTuple):
    root: str
    secrets: Sequence[str]
    hidden: bool = False

    def __call__(self, text: str, limit: int, tail: int = 0) -> str:
        masked = self.masked(text)
        return truncate(_squeezed(masked.replace(f"{self.root}/", "") if self.root else masked), limit, tail=tail)

    def path(self, path: str) -> str:
        return truncate("/".join(self.masked(short_path(path, self.root)).split("/")[-2:]), 80)

    def masked(self, text: str) -> str:
        return mask_secrets(printable(text), self.secrets)


def evidence(batch: Batch, intent: str = "", secrets: Sequence[str] = ()) -> str:
    quote = _Quote(batch.root, secrets)
    misleads = any(not step.ok or step.spec.falls_short_of_intent(step.use) for step in batch.steps)
    note = "" if misleads else quote(intent, INTENT_CHARS)
    lines = [f"Goal: {note}"] if note else []
    room = TOTAL_CHARS - sum(len(line) + 1 for line in lines) - 50
    steps = sorted(batch.steps, key=lambda step: step.ok)
    for at, step in enumerate(steps):
        entry = _entry(step, quote)
        room -= len(entry) + 1
        if room < 0:
            failed = sum(not step.ok for step in steps[at:])
            lines.append(f"And {count(len(steps) - at, 'more call')}" + (f", {failed} FAILED" if failed else ""))
            break
        lines.append(entry)
    return "\n".join(lines)


def _entry(step: Step, quote: _Quote) -> str:
    hidden = any(is_secret_file(name) and name != "process.env" for name in step.spec.names(step.use))
    line = step.spec.evidence(step.use, quote._replace(hidden=hidden), step.ok)
    if step.result and step.result.status in ("refused", "interrupted"):
        return f"{line}\nNOT DONE: {step.result.status}"
    result = MASK if hidden and step.spec.kind != "edit" else _result(step, quote)
    if not step.ok:
        return f"{line}\nFAILED: {result}"
    return f"{line}\nResult: {result}" if result else line


def _result(step: Step, quote: _Quote) -> str:
    verdict = step.result.verdict if step.result else ""
    if step.ok and step.spec.excerpt == "none":
        return ""
    if verdict and step.spec.kind == "execute" and not verdict.endswith("…"):  # it may be cut in the middle of a secret
        return truncate(quote.masked(verdict), FIELD_CHARS)
    # Lines of a search that come from a file of secrets.
    lines = [line for line in step.output.split("\n") if not is_secret_file(re.split(r":|-\d+-", line[:300])[0])]
    output = "\n".join(lines)
    if step.spec.kind == "delegate":
        return quote(output, 160)
    return (quote(output, 160, tail=90) if step.ok else quote(output, FIELD_CHARS, tail=200)) or "no output"


def _squeezed(text: str) -> str:
    """One line, without rulers or the deep part of paths: they cost tokens and say nothing."""
    text = re.sub(r"(?<![\w:/.])(?:/[\w.@~-]+){2,}/(?=[\w.-]+/[\w.-])", "", text)
    return " ".join(re.sub(r"([^\w\s])\1{3,}", " ", text).split())
