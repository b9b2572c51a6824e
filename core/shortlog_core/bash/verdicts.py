"""Extracting a verdict, such as "3 failed, 12 passed", from a program's output.

Each pattern is anchored to the start of a line, and matches a format that some known tool prints.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from shortlog_core.bash.tallies import Outcome as Outcome
from shortlog_core.bash.tallies import tallies
from shortlog_core.events import CheckKind
from shortlog_core.text import count, one_line

_VERDICT_CHARS = 100
_LINE_CHARS = 400  # the rest of a line is not searched
_CLEAN = Outcome(failed=False, verdict="no issues")


class ToolSummary(NamedTuple):
    """What a test runner, a linter or a compiler said of its own run."""

    outcome: Outcome
    kind: CheckKind | None = None  # None: a linter, a type checker or a compiler, but there is no telling which
    is_total: bool = True  # False if it was counted from single findings, which other programs print too


class _ReportFormat(NamedTuple):
    """A pattern for the lines in which a linter or compiler reports problems.

    If the pattern has a group, the group holds the number of problems. Otherwise each matching line is one problem.
    """

    pattern: str
    kind: CheckKind | None = None
    noun: str = "error"
    is_final: bool = False  # if this pattern matches, the later ones are not tried


_REPORT_FORMATS = (
    # Final, because the next pattern matches the same line and would count the fixed errors too.
    _ReportFormat(r"^Found \d+ errors? \(\d+ fixed, (\d+) remaining\)", "lint", is_final=True),  # ruff --fix
    _ReportFormat(r"^Found (\d+) errors? in ", "types", is_final=True),  # mypy, tsc
    _ReportFormat(r"^Found (\d+) (?:errors?|diagnostics?)\b"),  # ruff, biome, tsc
    _ReportFormat(r"^(\d+) errors?, \d+ warnings?, \d+ (?:informations?|notes?)", "types"),  # pyright
    _ReportFormat(r"^(\d+) issues?[.:]$", "lint", noun="issue", is_final=True),  # golangci-lint
    _ReportFormat(r"^✖ \d+ problems? \((\d+) errors?", "lint"),  # eslint
    _ReportFormat(r"^Summary: (\d+) error\(s\)", "lint"),  # markdownlint
    _ReportFormat(r"^error: could not compile .* due to (\d+) previous"),  # cargo
    _ReportFormat(r"^(\d+) files? would be reformatted", "lint", noun="unformatted file"),  # ruff format, black
    _ReportFormat(r"^\d+ files? inspected, (\d+) offenses?", "lint", noun="offense"),  # rubocop
    _ReportFormat(r"^\d+ mods/funs, found (\d.*)", "lint", noun="issue"),  # credo
    _ReportFormat(r"^.*\berror (?:TS|CS)\d+:"),  # tsc, dotnet
    _ReportFormat(r"^\S+:\d+(?::\d+)?: (?:fatal )?error\b"),  # mypy, gcc, clang, javac
    _ReportFormat(r"^\S+\.go:\d+:\d+: "),  # go
    _ReportFormat(r"^\S+\.pyi?:\d+:\d+: [A-Z]+\d+ "),  # ruff, flake8
    _ReportFormat(r"^error\[E\d+\]"),  # rustc
    # The rest count single failed tests, for a run whose summary line was cut off.
    _ReportFormat(
        r"^(?:FAILED|ERROR) \S+\.py\b"  # pytest
        r"|^\S+::\S+ (?:FAILED|ERROR)\b(?=[^\n]*%\])",  # pytest -v
        "test",
        noun="failure",
    ),
    _ReportFormat(r"^(?:\S+\.py )?[.sxX]*[FE][.sxXFE]* +\[ *\d+%\]$", "test", noun="failing file"),  # pytest's dots
    _ReportFormat(
        r"^ ?FAIL +\S+"  # jest, vitest
        r"|^(?:FAIL|ERROR): \w+ \("  # unittest
        r"|^ +\d+\) test .*\(\S+\)$"  # ExUnit
        r"|^not ok \d+\b(?!.*# TODO)",  # TAP
        "test",
        noun="failure",
    ),
)
_NO_ISSUES: dict[CheckKind, str] = {
    "lint": r"^(?:All checks passed!|\d+ mods/funs, found no issues)",
    "types": r"^(?:Success: no issues found|0 errors, 0 warnings)",
}
# What a task runner puts before each line of a task: `[lint:go] `, `web:test: `, `apps/api test: `, `app-1  | `.
_TASK_PREFIX = r"^(?:\[[a-z][\w:@/-]*\] |[\w@/-]+:[\w:-]*[a-z]: |\S+/\S+ [\w:-]+: |[\w.-]+-\d+ +\| )"
# How a task runner says that a task failed. It outweighs a summary that an earlier step of the task printed.
_TASK_FAILED = (
    r"^(?:\[\S+\] )?ERROR (task failed)"  # mise
    r'|^error: (script ".*" exited with code \d+)'  # bun
    r"|^task: (Failed to run task .*)"
    r"|^[^\S\n]?(ERR_PNPM_\w+)"
    r"|^\*\* (\w+ FAILED) \*\*"  # xcodebuild
)

# The fatal error messages of common programs. Group 1 is the text to show.
_FATAL_ERRORS = (
    r"^Traceback \(most recent call last\):(?s:.*)^([\w.]+(?:Error|Exception|Exit|Interrupt)\b.*)",  # Python
    r"^(Traceback) \(most recent call last\):",  # the same, with its end cut off
    r"^((?:\w+\.)*\w*(?:Error|Exception)(?: \[\w+\])?: .*)",  # node, Java
    r"^(\*\* \([\w.]+\) .*)",  # Elixir
    r"^((?:fatal|error|panic|ERROR|FATAL)(?:\[\w+\])?: .*)",  # git, cargo, Go, pip
    r"^(thread '.*' .*panicked at .*)",  # Rust
    r"^(?:\S*sh|\(eval\)): ?(?:line \d+: |\d+: )?"  # a shell's name and line, and then its complaint
    r"(.*(?i:not found|no such file|permission denied|syntax error).*)",
    r"^\S+: line \d+: (?!warning: )(.*)",  # bash's complaint about any line of a script
    r"^(?:zsh|\(eval\)):\d+: (.*)",  # zsh's
    r"^((?:rm|rmdir|cp|mv|mkdir|chmod|chown|ln|touch|sed|tar): .*(?i:cannot |can't |failed to |no such file).*)",
    r"^(\S+: No module named .*)",  # python -m
    r"^(npm (?:error|ERR!) .*| ?ELIFECYCLE .*|make(?:\[\d+\])?: \*\*\* .*)",  # npm, pnpm, make
    r"^(?:\[\w+\] |> )?(BUILD FAIL\w+|Build FAILED|Build error occurred|Failed to compile|Segmentation fault)",
    r"^(\S.*?)\.{5,}Failed$",  # pre-commit
    r"^(husky - .* (?:failed|exited).*)",
)


def summaries(output: str) -> list[ToolSummary]:
    """What test runners, linters and compilers said of their own runs in the output. Tests come first."""
    output = re.sub(_TASK_PREFIX, "", _short_lines(output), flags=re.MULTILINE)
    found = [ToolSummary(outcome, "test") for outcome in tallies(output)]
    found += _findings(output)
    for kind, pattern in _NO_ISSUES.items():
        if re.search(pattern, output, re.MULTILINE):
            found.append(ToolSummary(_CLEAN, kind))
    return found


def failed_task(output: str) -> str:
    """A task runner's words for a task that failed, or ""."""
    match = re.search(_TASK_FAILED, output, re.MULTILINE)
    return as_verdict(next(filter(None, match.groups()))) if match else ""


def fatal_error(output: str) -> str:
    """The fatal error message in the output, such as a traceback's last line, or "" if no known format occurs."""
    output = _short_lines(output)
    for pattern in _FATAL_ERRORS:
        match = re.search(pattern, output, re.MULTILINE)
        if match:
            return as_verdict(match[1])
    return ""


def last_line(output: str) -> str:
    _, _, line = output.strip().rpartition("\n")
    return as_verdict(line)


def as_verdict(line: str) -> str:
    return one_line(line, _VERDICT_CHARS)


def _short_lines(output: str) -> str:
    return "\n".join(line[:_LINE_CHARS].rstrip() for line in output.split("\n"))


def _findings(output: str) -> Iterator[ToolSummary]:
    for finding in _REPORT_FORMATS:
        lines = list(re.finditer(finding.pattern, output, re.MULTILINE))
        if not lines:
            continue
        number = sum(map(_number_of_findings, lines))
        outcome = Outcome(failed=True, verdict=count(number, finding.noun)) if number else _CLEAN
        yield ToolSummary(outcome, finding.kind, is_total=bool(lines[0].groups()))
        if finding.is_final:
            return


def _number_of_findings(line: re.Match[str]) -> int:
    if not line.groups():  # the line is itself a finding
        return 1
    return sum(int(number) for number in re.findall(r"\d+", line[1]))  # credo lists several counts on one line
