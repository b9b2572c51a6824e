"""Which files are code, meaning that a change to one makes a check's result stale."""

import re
from functools import lru_cache

from shortlog_core import events as ev
from shortlog_core.changes.steps import LoggedStep

_PROSE = r"(?i)\.(?:mdx?|markdown|rst|adoc|txt|log)$|^(?:readme|licen[cs]e|changelog|notice|authors|copying)$"
_TEXT_THAT_IS_CODE = r"(?i)^(?:cmakelists|requirements.*|constraints)\.txt$"
_DATA_OF_TESTS = r"(?:^|/)(?:tests?|testdata|fixtures|golden|__snapshots__)/"  # there, even prose is read by tests
_OUTPUT = r"\.(?:csv|tsv|xml|json|html|png|svg|pdf|out|prof|zip|gz|db|sqlite)$"  # what a program or a test writes
_TEMPORARY = r"(?i)^(?:/private)?/(?:tmp|var/folders|var/tmp|dev)/|[\\/]Temp[\\/]"


@lru_cache(maxsize=4096)  # each receipt asks about every change of the session
def is_code(path: str) -> bool:
    """Whether a check may depend on the file. `path` is relative to the project, or absolute if it is outside."""
    folder, _, name = path.replace("\\", "/").rpartition("/")
    is_prose = re.search(_PROSE, name) and not re.search(_TEXT_THAT_IS_CODE, name)
    if is_prose and not re.search(_DATA_OF_TESTS, path):
        return False
    if re.search(_TEMPORARY, path) or name.startswith(".git"):
        return False
    # A hidden folder at the top, such as .github or .claude, holds the settings of other tools.
    return not re.match(r"\.\w", folder)


def code_changes(step: LoggedStep) -> list[ev.FileChange]:
    return [change for change in source_changes(step) if is_code(change.path) and not _is_output(change, step)]


def _is_output(change: ev.FileChange, step: LoggedStep) -> bool:
    """Whether a command made or removed a file of data, as in `python report.py > out.csv`."""
    return step.record.by == "command" and not change.is_modification and re.search(_OUTPUT, change.path) is not None


def source_changes(step: LoggedStep) -> list[ev.FileChange]:
    """The step's changes to files with stored contents, which leaves out folders and very large files.

    A file that git ignores counts only if an edit or an undo changed it, since commands write to those all the time.
    """
    by_hand = step.record.by in ("edit", "undo")
    return [change for change in step.changes if change.is_plain and (by_hand or not change.ignored)]
