"""Reading the trace of a bash command: records that give the exit status of every stage of every pipeline.

Bash writes the records into the command's own output pipe, so their position also shows which pipeline printed what.
They are removed before anyone sees the output. `traps.py` has their format, and `prelude.py` makes bash write them.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from typing import NamedTuple

from shortlog_core.bash.output import StreamEnds, as_seen
from shortlog_core.bash.script import Pipeline, Script
from shortlog_core.bash.traps import BEFORE_COMMAND, MOST_TRACED_COMMANDS, PARTIAL_TRACE, PREVIOUS_WAS_EXIT
from shortlog_core.text import common_start

_MOST_RECORDS = 2_000
_KEPT_BYTES = 8_000  # of the output between two records, this much of the start and of the end is kept
_CANDIDATES = 30  # a record is compared with at most this many stages on each side of the previous match
_COMPARED_CHARS = 200
_FIRST_WORD = r"(?:time +)?(\(\(|[^\s=(]*)"  # after any `time`: `((`, or the name of a program or a variable


class Run(NamedTuple):
    """One execution of a pipeline. A pipeline in a loop has several."""

    pipeline: Pipeline
    statuses: tuple[int, ...]
    output: str


class Traced(NamedTuple):
    runs: list[Run]  # in the order in which they ended
    complete: bool  # if not, some statuses are unknown


class _Record:
    """What one firing of a trap wrote, and the command's output from there to the next record."""

    def __init__(self, text: str) -> None:
        shell, _, rest = text.partition(" ")
        statuses, _, command = rest.partition(BEFORE_COMMAND)
        self.shell = shell  # such as "4242.0": the process id, and the depth of functions and sourced files
        self.statuses = tuple(int(status) for status in re.findall(r"\d+", statuses))  # of the previous pipeline
        # The command that is about to run, "" at the shell's exit, or a notice such as PARTIAL_TRACE.
        self.command = command
        self.output = StreamEnds(_KEPT_BYTES)

    @property
    def is_exit(self) -> bool:
        return not self.command

    @property
    def is_in_a_function(self) -> bool:
        return not self.shell.endswith(".0")


class Trace:
    """Takes the records out of a command's output as it comes, and reads them once the command has ended."""

    def __init__(self, marker: str) -> None:
        self._marker = b"\x1e" + marker.encode()  # a record starts and ends with 0x1E, the ASCII record separator
        self._pattern = re.compile(self._marker + rb" ([^\x1e]*)\x1e")
        self._records: list[_Record] = []
        self._is_partial = False  # true once bash reports that it no longer traces functions and subshells

    def feed(self, data: bytes) -> bytes:
        """Returns `data` without its records. A record is one small write, so it is never split between two chunks."""
        if self._marker not in data:
            self._add_output(data)
            return data
        pieces = self._pattern.split(data)  # output, a record, output, and so on
        outputs = pieces[::2]
        records = pieces[1::2]
        self._add_output(outputs[0])
        for record, output in zip(records, outputs[1:], strict=True):
            if len(self._records) < _MOST_RECORDS:
                self._add_record(_Record(record.decode(errors="replace")))
            self._add_output(output)
        return b"".join(outputs)

    def _add_output(self, data: bytes) -> None:
        if self._records:
            self._records[-1].output.feed(data)

    def _add_record(self, record: _Record) -> None:
        if record.command == PARTIAL_TRACE:
            self._is_partial = True
        elif record.command == PREVIOUS_WAS_EXIT:
            self._mark_last_record_as_exit(record.shell)
        else:
            self._records.append(record)

    def _mark_last_record_as_exit(self, shell: str) -> None:
        """Turns the shell's latest record into its exit record.

        Bash 3.2 fires the DEBUG trap once more at the start of the EXIT trap, which overwrites PIPESTATUS. So the final
        statuses are in that DEBUG record, and not in the record that the EXIT trap writes next.
        """
        for record in reversed(self._records):
            if record.shell == shell:
                record.command = ""
                return

    def read(self, script: Script, exit_code: int) -> Traced:
        if not self._records:
            return Traced(runs=[], complete=False)
        traced = _Replay(script, self._records).play(exit_code)
        if self._is_partial:
            return traced._replace(complete=False)
        return traced


class _Place(NamedTuple):
    """Where a stage is in its script, as two indexes. Places sort in the order of the source."""

    pipeline: int
    stage: int


class _Underway(NamedTuple):
    """A pipeline that has begun, and whose statuses have not been read yet."""

    place: _Place  # the stage that began most recently
    first_record: int  # the index of the record that began the pipeline


class _Replay:
    """Matches the records to the script's pipelines.

    A record names the command that is about to run, and carries the statuses of the previous pipeline. So it usually
    ends one pipeline and begins the next.
    """

    def __init__(self, script: Script, records: list[_Record]) -> None:
        self._pipelines = script.pipelines
        self._records = records
        self._finder = _Finder(script)
        self._top_shell = records[0].shell
        self._was_cut_off = len(records) >= MOST_TRACED_COMMANDS
        self._seen_shells: set[str] = set()
        self._previous_shell = ""  # the shell in which a pipeline most recently began or ended
        self._underway: dict[str, _Underway] = {}  # by shell
        self._runs: list[Run] = []

    def play(self, exit_code: int) -> Traced:
        for index, record in enumerate(self._records):
            # After a cut-off, the exit record does not belong to the pipeline that was traced last.
            if self._was_cut_off and record.shell == self._top_shell and record.is_exit:
                self._skip_to_last_pipeline(index)
            self._follow(index)

        # If no EXIT trap ran, as after `exec`, no record has the last pipeline's statuses. But if that pipeline is a
        # lone command, its status is the exit code.
        no_exit_trap_ran = self._top_shell in self._underway
        if no_exit_trap_ran and self._pipeline_in(self._top_shell).is_lone_command:
            self._end(self._top_shell, statuses=(exit_code,), end_record=len(self._records))

        unended = [self._pipeline_in(shell) for shell in self._underway]
        # A missing status does not matter in the background, or where `||`, `if` or `while` handles a failure.
        unended_are_harmless = all(pipeline.handled or pipeline.background for pipeline in unended)
        return Traced(self._runs, complete=unended_are_harmless and not self._was_cut_off)

    def _skip_to_last_pipeline(self, index: int) -> None:
        """Guesses which pipeline ran last after tracing stopped, so that the exit record at `index` can end it."""
        place = self._finder.likely_last(stage_count=len(self._records[index].statuses))
        self._underway = {self._top_shell: _Underway(place, first_record=index - 1)}

    def _follow(self, index: int) -> None:
        """Applies the record at `index`, which starts either the next stage of a pipeline or a new pipeline."""
        record = self._records[index]
        place = self._finder.advance_to(record.command)
        underway = self._underway.get(record.shell)
        if underway and place and _is_later_stage(place, underway.place):
            self._underway[record.shell] = underway._replace(place=place)
            return
        if underway:
            self._end(record.shell, record.statuses, end_record=index)
        elif place and self._inherits_statuses(record, place):
            self._end(self._previous_shell, record.statuses, end_record=index)
        self._seen_shells.add(record.shell)
        self._previous_shell = record.shell
        if place:
            self._underway[record.shell] = _Underway(place, first_record=index)

    def _inherits_statuses(self, record: _Record, place: _Place) -> bool:
        """Whether the record is the first of a new subshell, and so has the statuses of the parent's last pipeline."""
        if record.shell in self._seen_shells or record.is_in_a_function:
            return False
        if self._previous_shell not in self._underway:
            return False
        # If the new pipeline lies inside the parent's, as in `x=$(a)`, the parent's pipeline has not ended yet.
        parent_pipeline = self._pipeline_in(self._previous_shell)
        return self._pipelines[place.pipeline].start >= parent_pipeline.end

    def _pipeline_in(self, shell: str) -> Pipeline:
        return self._pipelines[self._underway[shell].place.pipeline]

    def _end(self, shell: str, statuses: tuple[int, ...], end_record: int) -> None:
        """Ends the pipeline that is underway in `shell`, and adds its run if the statuses are credible."""
        pipeline = self._pipeline_in(shell)
        first_record = self._underway.pop(shell).first_record
        if len(statuses) != len(pipeline.stages) or pipeline.background:
            return  # the statuses belong to some other pipeline
        # While another trap runs, BASH_COMMAND still names the last command, so that command is recorded again.
        is_duplicate = self._runs and self._runs[-1].pipeline is pipeline and self._runs[-1].statuses == statuses
        if is_duplicate:
            return
        records = self._records[first_record:end_record]
        output = b"".join(record.output.head + record.output.tail for record in records)
        self._runs.append(Run(pipeline, statuses, as_seen(output)))


def _is_later_stage(place: _Place, earlier: _Place) -> bool:
    return place.pipeline == earlier.pipeline and place.stage > earlier.stage


class _Finder:
    """Finds the stage of the script that a record's command refers to.

    Bash reformats the command, so the most similar stage is taken. On a tie, the next one after the previous match
    wins.
    """

    def __init__(self, script: Script) -> None:
        self._pipelines = script.pipelines
        self._last_found = _Place(pipeline=-1, stage=0)  # sorts before every real place
        self._by_first_word: dict[str, list[_Place]] = defaultdict(list)
        for pipeline_index, pipeline in enumerate(script.pipelines):
            for stage_index, stage in enumerate(pipeline.stages):
                self._by_first_word[_first_word(stage.text)].append(_Place(pipeline_index, stage_index))

    def advance_to(self, command: str) -> _Place | None:
        """The stage most like `command`, or None. The next search starts from that stage."""
        places = self._by_first_word.get(_first_word(command))
        if not command or not places:
            return None
        wanted = _without_spaces(command)

        def likeness(place: _Place) -> tuple[int, bool]:
            """A sort key: the length of the common prefix, then whether the stage's whole text is that prefix."""
            stage = self._pipelines[place.pipeline].stages[place.stage]
            text = _without_spaces(stage.text[:_COMPARED_CHARS])
            return common_start(text, wanted), wanted.startswith(text)

        next_index = bisect_right(places, self._last_found)
        ahead = places[next_index : next_index + _CANDIDATES]
        behind = places[:next_index][-_CANDIDATES:]
        self._last_found = max(ahead + behind, key=likeness)
        return self._last_found

    def likely_last(self, stage_count: int) -> _Place:
        """The first stage of the last pipeline that has `stage_count` stages. Simple commands beat compound ones."""

        def likelihood(index: int) -> tuple[bool, int]:
            pipeline = self._pipelines[index]
            is_compound = not pipeline.stages[0].text
            return not is_compound, pipeline.end

        fitting = [index for index, pipeline in enumerate(self._pipelines) if len(pipeline.stages) == stage_count]
        return _Place(pipeline=max(fitting, key=likelihood, default=0), stage=0)


def _first_word(text: str) -> str:
    match = re.match(_FIRST_WORD, text)
    return match[1] if match else ""


def _without_spaces(text: str) -> str:
    return "".join(text.split())
