r"""The bash code of the traps that trace a command. Each function here returns a piece of it.

The DEBUG trap writes a record before each command, and the EXIT trap writes one after the last:

    \036MARKER 4242.0 0, 1,::echo done\036

After the marker come the shell (its process id, a dot, and its depth of function calls), the exit statuses of the
pipeline that has just ended, and the command that is about to run. `trace.py` reads the records.
"""

import shlex
from collections.abc import Sequence

from shortlog_core.bash.script import Script

MOST_TRACED_COMMANDS = 250  # tracing stops after this many commands, which bounds its cost in a loop
# Separates a record's statuses from its command. Bash joins the statuses with the first character of IFS, which could
# be any character, so a one-character separator would be ambiguous.
BEFORE_COMMAND = "::"

# Special values that a record may have in place of a command:
PARTIAL_TRACE = "#partly"  # from here on, functions and subshells are not traced
# Bash 3.2 only: the shell's previous record was written inside the EXIT trap, and has the true final statuses.
PREVIOUS_WAS_EXIT = "#end"

# The traps keep their state in one bash array: under `set -a`, plain variables would be exported, but arrays are not.
# Every element has a value from the start, since reading an unset one is an error under `set -u`.
_SEPARATORS = "$__shortlog"  # element 0: newline and \036, which must not occur inside a record
_COMMAND_COUNT = "__shortlog[1]"  # how often the DEBUG trap has run
_LAST_LEVEL = "__shortlog[2]"  # the value of _THIS_LEVEL when the DEBUG trap last ran
_LAST_ARGUMENT = "__shortlog[3]"  # the traced command's `$_`, saved while the trap runs
_SUBSHELL_START = "__shortlog[4]"  # the value of _COMMAND_COUNT when this subshell began
_ENDING = "__shortlog[5]"  # what the exit record has in place of a command: "" or PREVIOUS_WAS_EXIT
EXIT_TRAP_STATE = "__shortlog[6]"  # our EXIT trap is `on`, `off` (it may be set again) or `never` (it may not)
PRELUDE_FILE = "__shortlog[7]"  # the path of the startup file that holds this code

_RECORDS_FD = 217  # the file descriptor for records: a copy of the original stdout, at an unlikely number
_RECORD_CHARS = 240  # so that a record is one small write
_THIS_LEVEL = "${BASHPID-$BASH_SUBSHELL}"  # identifies a subshell: its process id or, in bash 3.2, its depth
_FUNCTION_DEPTH = "0${FUNCNAME+${#FUNCNAME[@]}}"  # "0" outside any function, and otherwise "01", "02" and so on
_STATUSES = "${PIPESTATUS[*]/%/,}"  # each with a comma after it
NEXT_COMMAND = "${BASH_COMMAND%%[" + _SEPARATORS + "]*}"  # the command about to run, cut at the first of _SEPARATORS

# A prefix: the command after it runs only under `set -T`, which makes functions and subshells inherit traps.
_IF_TRAPS_ARE_INHERITED = "[[ ! -o functrace ]] ||"
_STOP_INHERITING_TRAPS = f"{_IF_TRAPS_ARE_INHERITED} {{ set +T; trap - RETURN; }}"
# A `case` pattern for `trap … RETURN` or `trap … DEBUG`, in upper or lower case.
_SETS_RETURN_OR_DEBUG = "*trap*[Rr][Ee][Tt][Uu][Rr][Nn]* | *trap*[Dd][Ee][Bb][Uu][Gg]*"


def setup() -> list[str]:
    """Bash lines that open the file descriptor for records and initialise the state array."""
    state = [
        r"$'\n\036'",  # _SEPARATORS
        "0",  # _COMMAND_COUNT
        _THIS_LEVEL,  # _LAST_LEVEL
        "''",  # _LAST_ARGUMENT
        "0",  # _SUBSHELL_START
        "''",  # _ENDING
        "on",  # EXIT_TRAP_STATE
        '"$BASH_SOURCE"',  # PRELUDE_FILE
    ]
    return [
        f"exec {_RECORDS_FD}>&1",
        f"__shortlog=({' '.join(state)})",
        f"((BASH_VERSINFO >= 4)) || {_ENDING}='{PREVIOUS_WAS_EXIT}'",
    ]


def debug_steps(
    script: Script, marker: str, *, extra_steps: Sequence[str] = (), extra_at_the_limit: Sequence[str] = ()
) -> list[str]:
    """The commands that make up the DEBUG trap.

    An old bash needs more: `extra_steps` run at every firing, and `extra_at_the_limit` when tracing stops.
    """
    steps = [write_record(marker, NEXT_COMMAND), f"{_LAST_ARGUMENT}=$_"]
    # At the limit, the DEBUG trap removes itself. From then on the EXIT trap's own record has the final statuses, even
    # in bash 3.2, so _ENDING is cleared.
    at_the_limit = ["trap -- - DEBUG", f"{_ENDING}="]
    if script.subshells:
        steps.append(_on_entering_a_subshell(script, marker))
        steps.append(_before_the_commands_own_trap(marker))
        at_the_limit.append(_STOP_INHERITING_TRAPS)
    steps.extend(extra_steps)
    at_the_limit.extend(extra_at_the_limit)
    steps.append(f"((++{_COMMAND_COUNT} < {MOST_TRACED_COMMANDS})) || {group(*at_the_limit)}")
    steps.append(f': "{value_of(_LAST_ARGUMENT)}"')  # `:` does nothing, but its argument becomes `$_` again
    return steps


def _on_entering_a_subshell(script: Script, marker: str) -> str:
    """Bash code that detects a new subshell and sets the EXIT trap in it, since subshells do not inherit that trap."""
    steps = [f"{_LAST_LEVEL}={_THIS_LEVEL}", f"{_SUBSHELL_START}={value_of(_COMMAND_COUNT)}"]
    # The subshell may be a background job, where an EXIT trap would change the process id that `$!` gives.
    if any(pipeline.background for pipeline in script.pipelines):
        steps.append(f"{EXIT_TRAP_STATE}=never")
    else:
        steps.append(turn_exit_trap_on(marker))
    return f"(({_THIS_LEVEL} == {_LAST_LEVEL})) || {group(*steps)}"


def _before_the_commands_own_trap(marker: str) -> str:
    """Bash code that turns `set -T` off when the traced script is about to set a RETURN or DEBUG trap of its own.

    Under `set -T`, the script's trap would fire inside functions, which it does not do in plain bash.
    """
    report_partial_trace = f"{_IF_TRAPS_ARE_INHERITED} {write_record(marker, PARTIAL_TRACE)}"
    our_own_code = "*__shortlog*"
    back_off = f"{report_partial_trace}; {_STOP_INHERITING_TRAPS}"
    return f"case $BASH_COMMAND in {our_own_code}) ;; {_SETS_RETURN_OR_DEBUG}) {back_off};; esac"


def set_ending_trap(marker: str, kind: str) -> str:
    """The command that sets the EXIT or the RETURN trap, which writes the last record of a shell or a function."""
    last_record = write_record(marker, value_of(_ENDING))
    return set_trap(quietly(last_record), kind)


def turn_exit_trap_on(marker: str) -> str:
    return group(set_ending_trap(marker, "EXIT"), f"{EXIT_TRAP_STATE}=on")


def write_record(marker: str, command: str, *, forks: int = 0) -> str:
    """The bash command that writes a record. Pass `forks=1` if it will run inside a `$(…)` of the trap's own."""
    record = f"{process_name(forks=forks)}.{_FUNCTION_DEPTH} {_STATUSES}{BEFORE_COMMAND}{command}"
    # Bash sets `$_` to each command's last argument, so passing "$_" last preserves it. `%.0s` consumes it unprinted.
    template = rf"\036{marker} %.{_RECORD_CHARS}s\036%.0s"
    return f"""builtin printf '{template}' "{record}" "$_" >&{_RECORDS_FD}"""


def process_name(*, forks: int = 0) -> str:
    """A bash expansion that identifies the traced process, normally by its BASHPID.

    Bash 3.2 has no BASHPID, so there the result is like "1-17": a subshell at depth 1, which began at the 17th command.
    `forks` is the number of subshells that the trap itself has opened, which must not count towards the depth.
    """
    depth = f"BASH_SUBSHELL - {forks}"
    # A changed depth means a new subshell, whose _SUBSHELL_START is not set yet. It begins at the current count.
    began = f"{depth} == {_LAST_LEVEL} ? {_SUBSHELL_START} : {_COMMAND_COUNT}"
    depth_and_beginning = f"$(({depth}))-$(({began}))"
    return value_of(f"BASHPID-{depth_and_beginning}")  # ${BASHPID-default}


def has_no_trap(kinds: str, *, scratch_file: str) -> str:
    """A bash condition: no trap of these kinds is set. It uses a file, since in bash 3.2 `$(trap -p)` is empty."""
    return quietly(f'trap -p {kinds} >|"{scratch_file}" && [[ ! -s "{scratch_file}" ]]')


def set_trap(code: str, kind: str) -> str:
    return f"trap {shlex.quote(code)} {kind}"


def value_of(variable: str) -> str:
    return "${" + variable + "}"


def group(*commands: str) -> str:
    return "{ " + "; ".join(commands) + "; }"


def quietly(*commands: str) -> str:
    """The commands as a group that `set -x` does not show."""
    return f"{group(*commands)} 2>/dev/null"
