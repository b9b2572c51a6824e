"""Asking bash for the status of every stage of every pipeline, without changing what a command does.

A DEBUG trap runs before each command, and an EXIT trap after the last. Both write a record into the command's own
output pipe, so the records also say which pipeline printed what. They are taken out before anyone sees the output.
"""

import re
import shlex
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from shortlog_core.bash.output import as_seen
from shortlog_core.bash.script import Pipeline, Script
from shortlog_core.text import common_start

MOST_STEPS = 250  # a loop is traced this far, which bounds the cost; the last pipeline always is
_MOST_RECORDS = 2_000
_KEPT_BYTES = 8_000  # at each end of a pipeline's output
_CANDIDATES = 30
_WOULD_NOTICE = r"\bset +(?:-\w*v|-o verbose)|\btrap +-p|\$-"


def is_needed(script: Script) -> bool:
    several = sum(len(pipeline.stages) for pipeline in script.pipelines) > 1
    return several and not re.search(_WOULD_NOTICE, script.source)


def prelude(script: Script, marker: str, users_own: str | None) -> str:
    """For bash to read through BASH_ENV, which leaves the command's text and line numbers as they are."""

    def record(command: str) -> str:
        # The last argument keeps `$_`. An array is not exported by `set -a`, and 2>&- hides the trap from `set -x`.
        # No variable may be unset, or `set -u` would end the command.
        fields = f'"${{BASHPID-}}.0${{FUNCNAME+${{#FUNCNAME[@]}}}}" "${{PIPESTATUS[*]/%/,}}" {command} "$_"'
        return f"builtin printf '\\036{marker} %s %s;%.160s\\036%.0s' {fields} >&217"

    at_exit = shlex.quote(f"{{ {record(repr(''))}; }} 2>/dev/null")
    steps = [record('"${BASH_COMMAND%%$__shortlog*}"'), f"((++__shortlog[1] < {MOST_STEPS})) || trap -- - DEBUG"]
    if script.subshells and not any(pipeline.background for pipeline in script.pipelines):  # it would change `$!`
        steps.append(f"((${{BASHPID-$$}} == __shortlog[2])) || {{ __shortlog[2]=$BASHPID; trap {at_exit} EXIT; }}")
    before_each = f'{{ {steps[0]}; __shortlog[3]=$_; {"; ".join(steps[1:])}; : "${{__shortlog[3]}}"; }} 2>/dev/null'
    lines = [
        "unset BASH_ENV"
        if users_own is None
        else f'BASH_ENV={shlex.quote(users_own)}; [ -r "$BASH_ENV" ] && . "$BASH_ENV"',
        "exec 217>&1; __shortlog=($'\\n' 0 $$)",
        f"set -T; trap {at_exit} RETURN" if script.subshells else "",
        f"trap {at_exit} EXIT; trap {shlex.quote(before_each)} DEBUG",
    ]
    return "\n".join(lines) + "\n"


class Run(NamedTuple):
    """One time that a pipeline ran."""

    pipeline: Pipeline
    statuses: tuple[int, ...]
    output: str


@dataclass
class _Record:
    shell: str  # the process, and the depth of functions and sourced files in it
    statuses: tuple[int, ...]  # of the pipeline before
    command: str  # the one about to run; "" at the shell's exit
    head: bytes = b""
    tail: bytes = b""

    def add(self, data: bytes) -> None:
        room = _KEPT_BYTES - len(self.head)
        self.head += data[:room]
        self.tail = (self.tail + data[room:])[-_KEPT_BYTES:]


class Trace:
    def __init__(self, marker: str) -> None:
        self._marker = b"\x1e" + marker.encode()
        self._pattern = re.compile(self._marker + rb" (\S+) ([^;]*);([^\x1e]*)\x1e")
        self._records: list[_Record] = []

    def feed(self, data: bytes) -> bytes:
        """Returns the command's own output. A record is one small write, so a read never has half of one."""
        pieces = self._pattern.split(data) if self._marker in data else [data]
        for at in range(0, len(pieces), 4):
            if at and (len(self._records) < _MOST_RECORDS):
                shell, statuses, command = (piece.decode(errors="replace") for piece in pieces[at - 3 : at])
                self._records.append(_Record(shell, tuple(map(int, re.findall(r"\d+", statuses))), command))
            if self._records:
                self._records[-1].add(pieces[at])
        return b"".join(pieces[::4])

    @property
    def complete(self) -> bool:
        return 0 < len(self._records) < MOST_STEPS

    def runs(self, script: Script, exit_code: int) -> list[Run]:
        """In the order in which they ended."""
        finder, runs = _Finder(script), list[Run]()
        running: dict[str, tuple[int, int, int]] = {}  # for each shell: its pipeline, its stage and its first record

        def end(shell: str, statuses: tuple[int, ...], at: int) -> None:
            number, _, first = running.pop(shell)
            run = Run(pipeline := script.pipelines[number], statuses, self._output(first, at))
            # In another trap, bash names the last command once more.
            echo = runs and runs[-1].pipeline is pipeline and runs[-1].statuses == statuses
            if len(statuses) == len(pipeline.stages) and not pipeline.background and not echo:
                runs.append(run)

        seen, previous = set[str](), ""
        for at, record in enumerate(self._records):
            if not record.command and not self.complete and record.shell == self._records[0].shell:
                running = {record.shell: (finder.last(len(record.statuses)), 0, at - 1)}
            place = finder.find(record.command)
            if own := running.get(record.shell):
                if place and place[0] == own[0] and place[1] > own[1]:
                    running[record.shell] = (*place, own[2])
                    continue
                end(record.shell, record.statuses, at)
            elif place and record.shell not in seen and previous in running:
                before, start = script.pipelines[running[previous][0]], script.pipelines[place[0]].start
                if start >= before.end and record.shell.endswith(".0"):  # a subshell that follows it, and inherits
                    end(previous, record.statuses, at)
            seen.add(previous := record.shell)
            if place:
                running[record.shell] = (*place, at)
        if self._records and self._records[0].shell in running:  # `exec`, or an EXIT trap that did nothing
            end(self._records[0].shell, (exit_code,), len(self._records))
        return runs

    def _output(self, first: int, end: int) -> str:
        return as_seen(b"".join(record.head + record.tail for record in self._records[first:end]))


class _Finder:
    """Bash gives a command in its own spelling, so the stage that it is most like is taken, and the next on a tie."""

    def __init__(self, script: Script) -> None:
        self._pipelines = script.pipelines
        self._at = (-1, 0)
        self._places: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for number, pipeline in enumerate(script.pipelines):
            for place, stage in enumerate(pipeline.stages):
                self._places[_first_word(stage.text)].append((number, place))

    def find(self, command: str) -> tuple[int, int] | None:
        if not command or not (places := self._places.get(_first_word(command))):
            return None
        after, wanted = bisect_right(places, self._at), "".join(command.split())

        def likeness(place: tuple[int, int]) -> tuple[int, bool]:
            text = "".join(self._pipelines[place[0]].stages[place[1]].text[:200].split())
            return common_start(text, wanted), wanted.startswith(text)

        self._at = max([*places[after : after + _CANDIDATES], *places[:after][-_CANDIDATES:]], key=likeness)
        return self._at

    def last(self, stages: int) -> int:
        """The pipeline that a script which was too long to trace has most likely ended with."""
        fitting = (at for at, pipeline in enumerate(self._pipelines) if len(pipeline.stages) == stages)
        return max(
            fitting, key=lambda at: (bool(self._pipelines[at].stages[0].text), self._pipelines[at].end), default=0
        )


def _first_word(text: str) -> str:
    found = re.match(r"(?:time +)?(\(\(|[^\s=(]*)", text)
    return found[1] if found else ""
