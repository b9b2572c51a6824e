"""`--show`, `--receipt`, `--diff` and `--summary`. They only read, and lock no file."""

import json
import os
import shutil
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from shortlog import disk
from shortlog.screen.printing import in_colour, lines_of, page, print_markdown, warn
from shortlog.verbs.verbs import Verbs
from shortlog_core.session.numbering import range_text

if TYPE_CHECKING:
    from shortlog.settings.config import Config


def print_batch(verbs: Verbs, number: str) -> None:
    from shortlog.screen.render import Painter

    page(Painter(in_colour()).paint(verbs.show(number), shutil.get_terminal_size().columns))


def print_receipt(verbs: Verbs, config: "Config | None", output_format: str) -> bool:
    """Prints where the session stands. Returns False if a kind of check has failed, or a claim is unbacked."""
    from shortlog_core.checks.verdict import is_in_trouble
    from shortlog_core.formats.receipt import receipt_json
    from shortlog_core.screen.receipt import receipt_rows

    receipts = verbs.receipt(warn, config)
    if output_format == "json":
        print(json.dumps([{"request": request, **receipt_json(receipt)} for request, receipt in receipts.by_request]))
    else:
        page(lines_of(receipt_rows(receipts.whole, gap=False, in_full=True)))
    return not is_in_trouble(receipts.whole)


def print_summary(verbs: Verbs, config: "Config | None") -> None:
    lines, warnings = verbs.summary(config)
    print_markdown(lines)
    for warning in warnings:
        warn(warning)


def print_diff(verbs: Verbs, root: str, batches: range | None, paths: Sequence[str], *, stat: bool) -> None:
    """Prints the session's net change: in colour on a terminal, and otherwise as a patch for `git apply`."""
    from shortlog_core.changes import git_patch, previews

    diff = verbs.diff(batches, paths)
    if stat:
        from shortlog_core.formats.diff import stat_rows

        page(lines_of(stat_rows(diff.net)))
    elif sys.stdout.isatty():
        from shortlog.screen.render import Painter

        file_diffs = previews.of_net_diff(diff.net)
        page(Painter(in_colour()).paint(file_diffs, shutil.get_terminal_size().columns))
    else:
        sys.stdout.buffer.writelines(git_patch.patch(diff.net, _prefix_in_repository(root)))
    for remark in diff.net.remarks:
        warn(remark)
    if not diff.any_change:
        warn(f"{range_text(batches) if batches else 'That session'} changed no file.")
    elif paths and not diff.net.changes:
        warn(f"There is no net change in {', '.join(paths)}.")
    for warning in diff.warnings:
        warn(warning)


def _prefix_in_repository(root: str) -> str:
    """The path from the git repository's top to `root`, such as `packages/app/`; "" if `root` is the top."""
    repository_top = next(disk.up_to_repository(root))
    below_top = os.path.relpath(root, repository_top)
    return "" if below_top == "." else f"{below_top}/"
