"""`/summary`: a session on one screen, as Markdown for a pull request."""

import re
from collections.abc import Iterator, Sequence

from shortlog_core import events as ev
from shortlog_core.changes.deltas import Delta, deltas_of, still_standing
from shortlog_core.changes.net_diff import NetDiff
from shortlog_core.changes.stat import FileStat, file_stats, total_of
from shortlog_core.commits.checks_text import check_command, check_mark, check_name, check_result
from shortlog_core.commits.work_log import WorkLog
from shortlog_core.formats.markdown import as_code, as_paragraph, escaped, with_code_kept
from shortlog_core.text import count

_MOST_REQUESTS = 6
_MOST_TITLES = 8  # in all; each request has at least one
_MOST_FILES = 10
_MOST_CAVEATS = 4
_FENCED_CODE = r"(?ms)^ *```.*?(?:^ *```|\Z)"
_SENTENCE_BREAK = r"\n\s*\n|\n(?=\s*(?:[-*#|>]|\d+\. ))|(?<=[.!?])\s+(?=[A-Z`*])"
_LIST_MARK = r"^[\s>#*+-]*(?:\d+\. )?"
# What the model did not or could not do, or asks the reader to mind.
_CAVEAT = r"""(?ix)
      \b(?:I|we) (?:['’]ve | \ (?:also|still))?
        \ (?: \w+n['’]t | (?:\w+\ )?not | cannot | only | left | skipped | assumed )\b
    | \b(?: untested | unverified | pre-?existing | caveats? | limitations? | beware | breaking )\b
    | (?:\bnot|n['’]t) \ (?:yet\ |been\ )* (?:run|tested|checked|verified|covered|handled|supported|updated)\b
    | \b(?: still\ (?:fails?|failing|needs?) | you(?:['’]ll|\ will|\ may|\ might)\ (?:need|want) )\b
    | ^(?: note | warning | however | one\ thing )\b
"""
_ABOUT_CHECKS = r"(?i)\b(?:run|ran|(?:un)?test|check|(?:un)?verif)"


def summary_lines(log: WorkLog, net: NetDiff) -> list[str]:
    files = file_stats(net)
    in_net = {path for file in files for path in (file.path, file.moved_from)}
    deltas = [delta for delta in still_standing(deltas_of(log.changes.steps())) if delta.path in in_net]
    turns = sorted({delta.step.turn for delta in deltas}) or list(log.requests)
    standing = log.standing()
    sections = {
        "What was asked": list(_requests(log, turns, deltas)),
        "What changed": list(_files(files, log)),
        "Checks": list(_checks(standing)),
        "Caveats, in the model's words": list(_caveats(log, deltas, standing)),
    }
    lines = []
    for heading, section in sections.items():
        if section:
            lines += [f"### {heading}", "", *section, ""]
    return lines[:-1]


def _requests(log: WorkLog, turns: Sequence[int], deltas: Sequence[Delta]) -> Iterator[str]:
    """Each request whose work is still there, with the subjects of its commits or else the batches that did it."""
    titles = log.titles()
    subjects: dict[int, str] = {}
    for commit in log.commits:
        subjects |= dict.fromkeys(commit.batches, log.masked(commit.subject))
    most_titles = max(1, _MOST_TITLES // max(1, len(turns)))
    for turn in turns[:_MOST_REQUESTS]:
        request = as_paragraph(with_code_kept(log.requests.get(turn) or "(not recorded)"))
        batches = [delta.batch for delta in deltas if delta.step.turn == turn]
        done = dict.fromkeys(subjects.get(batch) or titles.get(batch, "") for batch in batches)
        shown = [as_paragraph(with_code_kept(title)) for title in done if title]
        if len(shown) == 1 and batches[0] in subjects:  # the user has approved those words, so they lead
            yield from (f"- {shown[0]}", f"  - Asked: {request}")
            continue
        if len(shown) > most_titles:
            shown[most_titles - 1] += f", and {count(len(shown) - most_titles, 'more step')}"
        yield f"- {request}"
        yield from (f"  - {title}" for title in shown[:most_titles])
    if len(turns) > _MOST_REQUESTS:
        yield f"- and {count(len(turns) - _MOST_REQUESTS, 'later request')}"


def _files(files: Sequence[FileStat], log: WorkLog) -> Iterator[str]:
    if not files:
        yield "No file."
        return
    biggest = set(sorted(files, key=lambda file: file.added + file.removed, reverse=True)[:_MOST_FILES])
    for file in files:
        if file in biggest:
            names = " → ".join(as_code(log.masked(path)) for path in (file.moved_from, file.path) if path)
            yield f"- {names} {file.counts_and_note}".rstrip()
    if len(files) > _MOST_FILES:
        yield f"- and {len(files) - _MOST_FILES:,} more; in all, {total_of(files)}"


def _checks(standing: Sequence[ev.Standing]) -> Iterator[str]:
    if not standing:
        yield "None was run."
    for one in standing:
        yield f"- {check_mark(one)} {check_name(one)}: {escaped(check_result(one))} ({as_code(check_command(one))})"


def _caveats(log: WorkLog, deltas: Sequence[Delta], standing: Sequence[ev.Standing]) -> Iterator[str]:
    """The latest caveats in the answers about the changes that stand, or about the checks' last runs."""
    checked_in = {one.batch for one in standing}
    of_interest = checked_in | {delta.batch for delta in deltas}
    answers = [answer for answer in log.answers if not of_interest.isdisjoint(answer.batches)]
    lines = {}
    for answer in answers or log.answers[-1:]:
        has_checked_since = max(checked_in, default=0) >= answer.batches.stop
        for caveat in caveats_in(answer.text):
            may_be_outdated = has_checked_since and re.search(_ABOUT_CHECKS, caveat)
            remark = " *(said before the last checks)*" if may_be_outdated else ""
            lines[caveat] = f"> - {as_paragraph(with_code_kept(caveat))}{remark}"
    yield from list(lines.values())[-_MOST_CAVEATS:]


def caveats_in(answer: str) -> Iterator[str]:
    """The sentences of a closing message that limit what it claims. They are read as English."""
    for sentence in re.split(_SENTENCE_BREAK, re.sub(_FENCED_CODE, "", answer)):
        words = re.sub(_LIST_MARK, "", " ".join(sentence.replace("**", "").split()))
        is_heading = words.endswith(":") or sentence.lstrip().startswith("#")
        if re.search(_CAVEAT, words) and not is_heading:
            yield words
