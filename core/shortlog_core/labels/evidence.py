"""The evidence: the short description of a batch, with secrets masked, from which the fast model writes a label."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from shortlog_core import limits
from shortlog_core.labels.edits import edit_evidence
from shortlog_core.labels.facts import goal_is_shown
from shortlog_core.labels.truncate import truncate
from shortlog_core.secrets import MASK, is_secret_file, mask_secrets
from shortlog_core.session.batch import Batch, Step
from shortlog_core.session.headers import header
from shortlog_core.text import count, printable, short_path
from shortlog_core.tools.spec import FileSpec

TOTAL_CHARS = 4_000
INTENT_CHARS = 200
FIELD_CHARS = 300
_PATH_CHARS = 80
_OUTPUT_CHARS = 160  # for a successful call's output; a failed call's gets FIELD_CHARS
_OUTPUT_TAIL_CHARS = 90
_FAILURE_TAIL_CHARS = 200
_LAST_LINE_CHARS = 50  # kept free for the line that counts the calls which did not fit

_AFTER_MATCHED_FILE = r":|-\d+-"  # grep writes "FILE:" before a match, and "FILE-12-" before a line near one
_DEEP_FOLDERS = r"""(?x)
    (?<![\w:/.])            # at the start of an absolute path, and not in a URL
    (?:/[\w.@~-]+){2,} /    # two folders or more
    (?=[\w.-]+/[\w.-])      # before the last folder and the name
"""
_RULER = r"([^\w\s])\1{3,}"  # like "===="


class _Quote(NamedTuple):
    """Masks and shortens a call's text for the evidence. It implements the `Quote` protocol that tool specs use."""

    root: str
    secrets: Sequence[str]
    hidden: bool = False  # tells a tool's spec to quote no content, as the call touches a secrets file like .env

    def __call__(self, text: str, limit: int, tail: int = 0) -> str:
        text = self.masked(text)
        if self.root:
            text = text.replace(f"{self.root}/", "")
        return truncate(_squeezed(text), limit, tail=tail)

    def path(self, path: str) -> str:
        parts = self.masked(short_path(path, self.root)).split("/")
        folder_and_name = "/".join(parts[-2:])
        return truncate(folder_and_name, _PATH_CHARS)

    def masked(self, text: str) -> str:
        return mask_secrets(printable(text), self.secrets)


def evidence(batch: Batch, intent: str = "", secrets: Sequence[str] = ()) -> str:
    """The draft, the goal and an entry for each call, failures first, in at most TOTAL_CHARS characters.

    `intent` is the assistant's latest text, which is given as the goal. `secrets` are values to mask.
    """
    quote = _Quote(batch.root, secrets)
    lines = [line for line in (_draft(batch, quote), _goal(batch, intent, quote)) if line]
    room = TOTAL_CHARS - _LAST_LINE_CHARS - sum(len(line) + 1 for line in lines)
    steps = sorted(batch.steps, key=lambda step: step.ok)  # False sorts first
    for index, step in enumerate(steps):
        entry = _entry(step, quote)
        room -= len(entry) + 1
        if room < 0:
            lines.append(_left_out(steps[index:]))
            break
        lines.append(entry)
    return "\n".join(lines)


def _draft(batch: Batch, quote: _Quote) -> str:
    """The "Draft:" line, which is the batch's header.

    A call for which the header might hold a part of a secret is told by the first line of its entry instead.
    """
    plain: list[Step] = []
    parts = []
    for step in batch.steps:
        if _may_leak_in_header(step, quote):
            parts.append(_entry(step, quote).partition("\n")[0])
        else:
            plain.append(step)
    if plain:
        parts.insert(0, quote.masked(header([replace(batch, steps=tuple(plain))])))
    return f"Draft: {truncate('; '.join(parts), FIELD_CHARS)}"


def _may_leak_in_header(step: Step, quote: _Quote) -> bool:
    """A header cuts what it quotes, and half a secret matches no pattern. So its sources are checked whole."""
    if len(step.call.arguments) > limits.COMMAND_CHARS:  # looking for secrets would take seconds
        return True
    sources = [f"{name}={value}" for name, value in step.use.args.items()]
    sources += [commit.subject for commit in step.commits]  # these may come from git's output
    whole = printable(" ".join(sources))
    only_names_a_file = isinstance(step.spec, FileSpec) and step.spec.kind == "read"
    return (_touches_secrets(step) and not only_names_a_file) or quote.masked(whole) != whole


def _goal(batch: Batch, intent: str, quote: _Quote) -> str:
    if not goal_is_shown(batch):
        return ""
    quoted = quote(intent, INTENT_CHARS)
    return f"Goal: {quoted}" if quoted else ""


def _left_out(steps: Sequence[Step]) -> str:
    line = f"And {count(len(steps), 'more call')}"
    failed = [step for step in steps if not step.ok]
    if failed:
        line += f", {len(failed)} FAILED"
    return line


def _entry(step: Step, quote: _Quote) -> str:
    """A line that describes the call, followed by a line for its result if there is anything to say."""
    touches_secrets = _touches_secrets(step)
    quote = quote._replace(hidden=touches_secrets)
    if step.spec.kind == "edit":
        line = edit_evidence(step.use, quote, worked=step.ok)
    else:
        line = step.spec.evidence(step.use, quote)
    if step.result and step.result.status in ("refused", "interrupted"):
        return f"{line}\nNOT DONE: {step.result.status}"
    may_print_secrets = touches_secrets and step.spec.kind != "edit"  # an edit's result quotes nothing from the file
    result = MASK if may_print_secrets else _result(step, quote)
    if not step.ok:
        return f"{line}\nFAILED: {result}"
    if result:
        return f"{line}\nResult: {result}"
    return line


def _touches_secrets(step: Step) -> bool:
    possible_files = step.spec.names(step.use)
    # JavaScript's `process.env` only looks like a .env file.
    return any(is_secret_file(name) for name in possible_files if name != "process.env")


def _result(step: Step, quote: _Quote) -> str:
    if step.ok and step.spec.excerpt == "none":  # this tool's output is not worth quoting
        return ""
    verdict = step.result.verdict if step.result else ""  # a short outcome, like "1 failed, 11 passed"
    # A truncated verdict may end in part of a secret, which masking would not recognise.
    is_cut = verdict.endswith("…")
    if step.spec.kind == "execute" and verdict and not is_cut:
        return truncate(quote.masked(verdict), FIELD_CHARS)
    output = "\n".join(line for line in step.output.split("\n") if not _is_match_in_secret_file(line))
    if step.spec.kind == "delegate":  # a subagent's report, of which only the start is quoted
        return quote(output, _OUTPUT_CHARS)
    if step.ok:
        excerpt = quote(output, _OUTPUT_CHARS, tail=_OUTPUT_TAIL_CHARS)
    else:
        excerpt = quote(output, FIELD_CHARS, tail=_FAILURE_TAIL_CHARS)
    return excerpt or "no output"


def _is_match_in_secret_file(line: str) -> bool:
    """Whether the line is grep's output from a file of secrets, such as ".env:TOKEN=abc"."""
    file = re.split(_AFTER_MATCHED_FILE, line[:FIELD_CHARS])[0]
    return is_secret_file(file)


def _squeezed(text: str) -> str:
    """The text on one line, without rulers like "====" or the leading folders of long paths, which waste tokens."""
    text = re.sub(_DEEP_FOLDERS, "", text)
    text = re.sub(_RULER, " ", text)
    return " ".join(text.split())
