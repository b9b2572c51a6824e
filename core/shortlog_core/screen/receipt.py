"""A receipt, as rows of styled text: one short row when all is well, and otherwise a row for each kind and doubt."""

from collections.abc import Iterator, Sequence

from shortlog_core.checks.code import is_code
from shortlog_core.checks.doubts import doubts
from shortlog_core.events import CheckKind, Receipt, Standing
from shortlog_core.screen.rows import MARKS, Row, Span, coloured_counts
from shortlog_core.session.headers import line_counts
from shortlog_core.text import count, duration, one_line

_DOT = (" · ", "dim")
_RULE = ("── ", "dim")
_INDENT = ("   ", "")
_UNSURE = ("?", "yellow")
_TEXT_CHARS = 60
_NAME_WIDTH = 8
CHECK_NAMES: dict[CheckKind, str] = {
    "test": "tests",
    "types": "types",
    "lint": "lint",
    "build": "build",
    "check": "checks",
}


def receipt_text(receipt: Receipt) -> str:
    return "\n".join(row.text for row in receipt_rows(receipt))


def receipt_rows(receipt: Receipt, *, gap: bool = True, in_full: bool = False) -> list[Row]:
    """The rows of a receipt. With `in_full`, every kind of check has a row of its own."""
    standing = receipt.standing if in_full else _worth_showing(receipt)
    doubt_rows = [_doubt_row(doubt) for doubt in doubts(receipt.claims, receipt.standing)]
    all_is_well = not doubt_rows and all(one.state == "passed" for one in standing)
    if all_is_well and not (in_full and standing):
        rows = [_summary_row(receipt, list(_passes(standing)))]
    else:
        well_first = sorted(standing, key=lambda one: one.state != "passed")
        rows = [*map(_standing_row, well_first), *doubt_rows]
        if receipt.files:
            rows.insert(0, _summary_row(receipt, passes=[]))
    first, *others = rows
    indented = [row._replace(lead=(_INDENT, *row.lead)) for row in others]
    return [first._replace(lead=(_RULE, *first.lead), gap=gap), *indented]


def adds_nothing(receipt: Receipt, earlier: Receipt) -> bool:
    """Whether the receipt tells of no change, no other standing and no new doubt."""
    new_doubts = set(doubts(receipt.claims, receipt.standing)) - set(doubts(earlier.claims, earlier.standing))
    return not receipt.files and receipt.standing == earlier.standing and not new_doubts


def _worth_showing(receipt: Receipt) -> Sequence[Standing]:
    """The standings, without an old lint or build that nobody relies on, where the tests have passed since."""
    tests_passed = any(one.kind == "test" and one.state == "passed" for one in receipt.standing)
    if not tests_passed:
        return receipt.standing
    doubted = {claim.kind for claim in receipt.claims if not claim.backed}
    return [one for one in receipt.standing if not one.changed_in or one.kind in doubted]


def _summary_row(receipt: Receipt, passes: Sequence[list[Span]]) -> Row:
    parts = []
    if receipt.files:
        parts.append([(count(len(receipt.files), "file"), ""), *coloured_counts(line_counts(receipt.files))])
    parts += passes
    if not receipt.standing:
        parts += _without_standing(receipt)
    if not parts:
        parts.append([("no change or check is recorded", "dim")])
    if receipt.seconds >= 1:
        parts.append([(duration(receipt.seconds), "dim")])
    spans = [span for part in parts for span in (_DOT, *part)]
    return Row(lead=(), spans=tuple(spans[1:]))


def _passes(standing: Sequence[Standing]) -> Iterator[list[Span]]:
    """`✓ tests: 590 passed (#4)` for the first kind, and `✓ lint, build` for the others."""
    if not standing:
        return
    first, *others = standing
    outcome = f": {one_line(first.outcome, _TEXT_CHARS)}" if first.outcome else ""
    yield [MARKS["ok"], (f" {CHECK_NAMES[first.kind]}{outcome}", ""), (f" (#{first.batch})", "dim")]
    if others:
        yield [MARKS["ok"], (" " + ", ".join(CHECK_NAMES[one.kind] for one in others), "")]


def _without_standing(receipt: Receipt) -> Iterator[list[Span]]:
    """Either nothing has been checked, or release 0.2.0 stored the receipt, with only the last run of each command."""
    for check in receipt.checks:
        text = ": ".join(one_line(part, _TEXT_CHARS) for part in (check.command, check.outcome) if part)
        yield [MARKS["ok" if check.ok else "failed"], (f" {text}", ""), (f" (#{check.batch})", "dim")]
    if receipt.unchecked_since and receipt.checks:
        yield [(f"not checked since #{receipt.unchecked_since}", "yellow")]
    elif receipt.unchecked_since and any(is_code(file.path) for file in receipt.files):
        yield [("not checked", "yellow")]


def _standing_row(one: Standing) -> Row:
    command = one_line(one.command, _TEXT_CHARS)
    outcome = one_line(one.outcome, _TEXT_CHARS)
    mark = _UNSURE
    if one.state in ("passed", "failed"):
        mark = MARKS["ok" if one.state == "passed" else "failed"]
        spans = [(command, ""), (f"  #{one.batch}", "dim")]
        if outcome:
            spans = [(outcome, "red" if one.state == "failed" else ""), _DOT, *spans]
    else:
        spans = [(_why_unsure(one, command, outcome), "")]
    return Row(lead=(mark, (f" {CHECK_NAMES[one.kind]:<{_NAME_WIDTH}}", "")), spans=tuple(spans))


def _why_unsure(one: Standing, command: str, outcome: str) -> str:
    run = f"{outcome or command} (#{one.batch})"
    if one.state == "partial":
        return f"{run}; only a narrower run has passed since (#{one.passed_in})"
    if one.state == "stale":
        return f"{run}, but {_files(one.changed)} changed in #{one.changed_in}"
    if one.changed_in:
        return f"{run}, but #{one.changed_in} may have changed files"
    return f"{command} (#{one.batch}): {outcome or 'its result was cut off'}"


def _files(paths: Sequence[str]) -> str:
    name = one_line(paths[0].rpartition("/")[2], _TEXT_CHARS) if paths else "code"
    return f"{name} and more" if len(paths) > 1 else name


def _doubt_row(doubt: str) -> Row:
    return Row(lead=(("! ", "bold yellow"),), spans=((doubt, "yellow"),))
