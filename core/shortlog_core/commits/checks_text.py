"""Where a kind of check stands, in words for a reader who has no log, and so no use for the batches' numbers."""

from shortlog_core.events import Standing
from shortlog_core.screen.receipt import CHECK_NAMES
from shortlog_core.text import one_line

_TEXT_CHARS = 60


def check_name(one: Standing) -> str:
    return CHECK_NAMES[one.kind].capitalize()


def check_command(one: Standing) -> str:
    return one_line(one.command, _TEXT_CHARS)


def check_mark(one: Standing) -> str:
    return {"passed": "✓", "failed": "✗"}.get(one.state, "?")


def check_result(one: Standing) -> str:
    outcome = one_line(one.outcome, _TEXT_CHARS)
    match one.state:
        case "passed":
            return outcome if "pass" in outcome else "passed"
        case "failed":
            if "command not found" in outcome:
                return f"could not run, {outcome}"
            return outcome if "fail" in outcome else f"failed, {outcome}".removesuffix(", ")
        case "partial":
            return "failed, and only a narrower run has passed since"
        case "stale":
            return "not run since the last change"
        case "unknown":
            return "no result is known for this code"
