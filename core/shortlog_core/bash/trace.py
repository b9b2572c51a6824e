"""Reading the records that bash writes of a command: the status of every stage of every pipeline.

They come through the command's own output pipe, so they also say which pipeline printed what. They are taken out
before anyone sees the output. `prelude.py` makes bash write them.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from shortlog_core.bash.output import as_seen
from shortlog_core.bash.prelude import BEFORE_COMMAND, MOST_STEPS, PARTLY, WAS_THE_END
from shortlog_core.bash.script import Pipeline, Script
from shortlog_core.text import common_start

_MOST_RECORDS = 2_000
_KEPT_BYTES = 8_000  # at each end of a pipeline's output
_CANDIDATES = 30


class Run(NamedTuple):
    """One time that a pipeline ran."""

    pipeline: Pipeline
    statuses: tuple[int, ...]
    output: str


class Traced(NamedTuple):
    runs: list[Run]  # in the order in which they ended
    complete: bool  # if not, some statuses are unknown


@dataclass
class _Record:
    shell: str  # the process, and the depth of functions and sourced files in it
    statuses: tuple[int, ...]  # of the pipeline before
    command: str  # the one about to run; "" at the shell's exit
    head: bytes = b""
    tail: bytes = b""

    @staticmethod
    def of(text: str) -> "_Record":
        shell, _, rest = text.partition(" ")
        statuses, _, command = rest.partition(BEFORE_COMMAND)
        return _Record(shell, tuple(map(int, re.findall(r"\d+", statuses))), command)

    def add(self, data: bytes) -> None:
        room = _KEPT_BYTES - len(self.head)
        self.head += data[:room]
        self.tail = (self.tail + data[room:])[-_KEPT_BYTES:]


class Trace:
    def __init__(self, marker: str) -> None:
        self._marker = b"\x1e" + marker.encode()
        self._pattern = re.compile(self._marker + rb" ([^\x1e]*)\x1e")
        self._records: list[_Record] = []
        self._partly = False

    def feed(self, data: bytes) -> bytes:
        """Returns the command's own output. A record is one small write, so a read never has half of one."""
        pieces = self._pattern.split(data) if self._marker in data else [data]
        for at in range(0, len(pieces), 2):
            if at and len(self._records) < _MOST_RECORDS:
                self._add(_Record.of(pieces[at - 1].decode(errors="replace")))
            if self._records:
                self._records[-1].add(pieces[at])
        return b"".join(pieces[::2])

    def _add(self, record: _Record) -> None:
        if record.command == PARTLY:
            self._partly = True
        elif record.command != WAS_THE_END:
            self._records.append(record)
        elif last := next((each for each in reversed(self._records) if each.shell == record.shell), None):
            last.command = ""

    @property
    def _cut_off(self) -> bool:
        return len(self._records) >= MOST_STEPS

    def read(self, script: Script, exit_code: int) -> Traced:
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
            if not record.command and self._cut_off and record.shell == self._records[0].shell:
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
        if not self._records:
            return Traced([], complete=False)
        top = self._records[0].shell
        if top in running and len(script.pipelines[running[top][0]].stages) == 1:  # no EXIT trap of ours ran
            end(top, (exit_code,), len(self._records))
        unended = (script.pipelines[number] for number, _, _ in running.values())
        all_ended = all(pipeline.handled or pipeline.background for pipeline in unended)
        return Traced(runs, complete=all_ended and not self._cut_off and not self._partly)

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
