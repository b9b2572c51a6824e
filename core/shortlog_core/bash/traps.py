r"""The bash code of the traps that trace a command. Each function here returns a piece of it.

The DEBUG trap writes a record before each command, and the EXIT trap writes one after the last:

    \036MARKER 4242.0 0, 1,::echo done\036

After the marker come the shell (its process, a dot, and its depth of functions), the statuses of the pipeline that
has just ended, and the command that is about to run. `trace.py` reads the records.
"""

import shlex
from collections.abc import Sequence

from shortlog_core.bash.script import Script

MOST_STEPS = 250  # a loop is traced this far, which bounds the cost
BEFORE_COMMAND = "::"  # two characters, since any one may be in IFS, and so between the statuses

# In a record, in place of a command:
PARTLY = "#partly"  # from here on, functions and subshells are not traced
WAS_THE_END = "#end"  # the shell's last record came from inside the EXIT trap, and only it has the true statuses

# The traps' state is one array, since `set -a` exports no array. None of it may be unset, for `set -u`.
_SEPARATORS = "$__shortlog"  # element 0: the characters that would split a record
_STEPS = "__shortlog[1]"  # how often the DEBUG trap has run
_LEVEL = "__shortlog[2]"  # the process or, with no BASHPID, the depth of subshells at which the trap last ran
_LAST_ARGUMENT = "__shortlog[3]"  # the command's own `$_`
_BEGAN = "__shortlog[4]"  # the step at which this subshell began
_ENDING = "__shortlog[5]"  # what the last record has in place of a command
EXIT_TRAP = "__shortlog[6]"  # whether ours is `on`, `off` for now, or `never` to be set
PRELUDE_FILE = "__shortlog[7]"

_RECORDS = 217  # a copy of the first standard output, under a number that no command is likely to use
_RECORD_CHARS = 240  # so that a record is one small write
_THIS_LEVEL = "${BASHPID-$BASH_SUBSHELL}"
_FUNCTION_DEPTH = "0${FUNCNAME+${#FUNCNAME[@]}}"  # a bare 0 outside any function
_STATUSES = "${PIPESTATUS[*]/%/,}"  # each with a comma after it
NEXT_COMMAND = "${BASH_COMMAND%%[" + _SEPARATORS + "]*}"  # up to the first separator

_IF_TRAPS_ARE_HANDED_ON = "[[ ! -o functrace ]] ||"  # to functions and subshells, by `set -T`
_KEEP_TRAPS_HERE = f"{_IF_TRAPS_ARE_HANDED_ON} {{ set +T; trap - RETURN; }}"
_SETS_RETURN_OR_DEBUG = "*trap*[Rr][Ee][Tt][Uu][Rr][Nn]* | *trap*[Dd][Ee][Bb][Uu][Gg]*"


def setup() -> list[str]:
    """The lines that make what the traps need: their file descriptor and their state."""
    state = [
        r"$'\n\036'",  # _SEPARATORS
        "0",  # _STEPS
        _THIS_LEVEL,  # _LEVEL
        "''",  # _LAST_ARGUMENT
        "0",  # _BEGAN
        "''",  # _ENDING
        "on",  # EXIT_TRAP
        '"$BASH_SOURCE"',  # PRELUDE_FILE
    ]
    return [
        f"exec {_RECORDS}>&1",
        f"__shortlog=({' '.join(state)})",
        f"((BASH_VERSINFO >= 4)) || {_ENDING}='{WAS_THE_END}'",
    ]


def debug_steps(
    script: Script, marker: str, *, extra_steps: Sequence[str] = (), extra_at_the_limit: Sequence[str] = ()
) -> list[str]:
    """The commands of the DEBUG trap. The extras are those that only an old bash needs."""
    steps = [write_record(marker, NEXT_COMMAND), f"{_LAST_ARGUMENT}=$_"]
    at_the_limit = ["trap -- - DEBUG", f"{_ENDING}="]
    if script.subshells:
        steps.append(_on_entering_a_subshell(script, marker))
        steps.append(_before_the_commands_own_trap(marker))
        at_the_limit.append(_KEEP_TRAPS_HERE)
    steps.extend(extra_steps)
    at_the_limit.extend(extra_at_the_limit)
    steps.append(f"((++{_STEPS} < {MOST_STEPS})) || {group(*at_the_limit)}")
    steps.append(f': "{value_of(_LAST_ARGUMENT)}"')  # puts `$_` back
    return steps


def _on_entering_a_subshell(script: Script, marker: str) -> str:
    """A step that notices a new subshell, and gives it the EXIT trap, which it does not inherit."""
    steps = [f"{_LEVEL}={_THIS_LEVEL}", f"{_BEGAN}={value_of(_STEPS)}"]
    if any(pipeline.background for pipeline in script.pipelines):  # there, a trap would change `$!`
        steps.append(f"{EXIT_TRAP}=never")
    else:
        steps.append(turn_exit_trap_on(marker))
    return f"(({_THIS_LEVEL} == {_LEVEL})) || {group(*steps)}"


def _before_the_commands_own_trap(marker: str) -> str:
    """A step that stops handing traps on, once the command sets a RETURN or DEBUG trap of its own.

    Under `set -T`, that trap would fire in functions where it does not in plain bash.
    """
    say_so = f"{_IF_TRAPS_ARE_HANDED_ON} {write_record(marker, PARTLY)}"
    ours = "*__shortlog*"
    return f"case $BASH_COMMAND in {ours}) ;; {_SETS_RETURN_OR_DEBUG}) {say_so}; {_KEEP_TRAPS_HERE};; esac"


def set_ending_trap(marker: str, kind: str) -> str:
    """The command that sets the EXIT or the RETURN trap, which writes the last record of a shell or a function."""
    last_record = write_record(marker, value_of(_ENDING))
    return set_trap(quietly(last_record), kind)


def turn_exit_trap_on(marker: str) -> str:
    return group(set_ending_trap(marker, "EXIT"), f"{EXIT_TRAP}=on")


def write_record(marker: str, command: str, *, forks: int = 0) -> str:
    """The command that writes a record. `forks` is as for `process_name`."""
    record = f"{process_name(forks=forks)}.{_FUNCTION_DEPTH} {_STATUSES}{BEFORE_COMMAND}{command}"
    # `%.0s` prints nothing of "$_", which is the last argument only so that it keeps its value.
    template = rf"\036{marker} %.{_RECORD_CHARS}s\036%.0s"
    return f"""builtin printf '{template}' "{record}" "$_" >&{_RECORDS}"""


def process_name(*, forks: int = 0) -> str:
    """An expansion that names the traced process, from within `forks` subshells of the trap's own.

    The name is BASHPID. Bash 3.2 has none, so there it is the subshell's depth and the step at which it began.
    """
    depth = f"BASH_SUBSHELL - {forks}"
    began = f"{depth} == {_LEVEL} ? {_BEGAN} : {_STEPS}"  # a subshell that is not yet noticed begins now
    depth_and_beginning = f"$(({depth}))-$(({began}))"
    return value_of(f"BASHPID-{depth_and_beginning}")


def has_no_trap(kinds: str, *, scratch_file: str) -> str:
    """A test that no trap of these kinds is set. It goes through a file: in bash 3.2, `$(trap -p)` sees none."""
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
