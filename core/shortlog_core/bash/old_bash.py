"""Generates the DEBUG trap that traces a command in bash 3 or 4. macOS ships bash 3.2.

To trace is to record each pipeline's exit statuses. The DEBUG trap does that before each command, and an EXIT trap does
it for the last command. An old bash has two faults that get in the way:

1. In bash 3, any command in a trap overwrites PIPESTATUS. `a | b; echo $PIPESTATUS` would print the trap's status.
   So before a command that mentions PIPESTATUS, the trap does as little as it can.
2. With an EXIT trap set, `set -eu; echo $unset` exits with 0 instead of 1.
   So our EXIT trap is turned off before each "risky" command, as defined in `risky.py`.
"""

import re

from shortlog_core.bash import traps
from shortlog_core.bash.risky import next_command_is_risky
from shortlog_core.bash.script import Script
from shortlog_core.bash.traps import group, value_of

_MAY_END_THE_SHELL = r"""(?x)
    (?: ^ | [\s;&|({] )     # the start of a word
    (?: set | shopt         # they can make errors end the shell
      | \. | source | eval  # they run code that may do so
      | exec                # it ends the shell if it fails
    ) \s
"""
_REDIRECTS_A_COMPOUND = r"""(?x)
    (?: \b(?:done|fi|esac) | [\s;]\} | \) )  # the end of a compound command
    \s* [\d&]? [<>]
"""

# Pieces of bash code.
_EXIT_TRAP_STATE = value_of(traps.EXIT_TRAP_STATE)
_REMOVE_EXIT_TRAP = group("trap - EXIT", f"{traps.EXIT_TRAP_STATE}=off")
_TURN_EXIT_TRAP_OFF = f"if [[ {_EXIT_TRAP_STATE} = on ]]; then {_REMOVE_EXIT_TRAP}; fi"


def may_end_the_shell(script: Script) -> bool:
    """Whether the script has a builtin through which an error could end the shell, such as `set` or `source`."""
    return bool(re.search(_MAY_END_THE_SHELL, script.source))


def debug_trap(script: Script, marker: str) -> str:
    """The bash code of the DEBUG trap. Before each command it writes a trace record, which starts with `marker`."""
    version_and_command = "$BASH_VERSINFO:$BASH_COMMAND"
    pipestatus_in_bash_3_pattern = "3:*PIPESTATUS*"
    return traps.quietly(
        f"case {version_and_command} in "
        f"{pipestatus_in_bash_3_pattern}) {_only_write_a_record(marker)};; "
        f"*) {_all_steps(script, marker)};; "
        "esac"
    )


def _only_write_a_record(marker: str) -> str:
    """Bash code that writes a record and leaves PIPESTATUS as it is.

    In bash 3.2, only `case` leaves PIPESTATUS alone. So the writing hides in the `$(…)` of a `case` with no branches.
    """
    write = traps.write_record(marker, traps.NEXT_COMMAND, forks=1)
    return f'case "$({write})" in esac'


def _all_steps(script: Script, marker: str) -> str:
    """Bash code with the steps that are used for bash 5, plus the switching of the EXIT trap."""
    # The DEBUG trap removes itself at a limit on the number of commands. That is its last chance to
    # turn the EXIT trap off.
    at_the_limit = []
    if may_end_the_shell(script):
        at_the_limit.append(_TURN_EXIT_TRAP_OFF)
    switch = _switch_exit_trap(script, marker)
    steps = traps.debug_steps(script, marker, extra_steps=[switch], extra_at_the_limit=at_the_limit)
    return "; ".join(steps)


def _switch_exit_trap(script: Script, marker: str) -> str:
    """Bash code that turns the EXIT trap off before a risky command, and on again before a harmless one."""
    if may_end_the_shell(script) and re.search(_REDIRECTS_A_COMPOUND, script.source):
        # A redirection such as `done <file` can fail with no DEBUG trap before it, so the EXIT trap stays off.
        return _TURN_EXIT_TRAP_OFF
    return (
        f"if {next_command_is_risky(script)}; then {_TURN_EXIT_TRAP_OFF}; "
        f"elif {_may_turn_exit_trap_on()}; then {traps.turn_exit_trap_on(marker)}; fi"
    )


def _may_turn_exit_trap_on() -> str:
    """A bash condition: our EXIT trap is off, and the script has set none of its own, which ours would replace."""
    scratch_file = f"{value_of(traps.PRELUDE_FILE)}.$$.{traps.process_name()}"  # a different name in each subshell
    has_no_exit_trap = traps.has_no_trap("EXIT", scratch_file=scratch_file)
    return f"[[ {_EXIT_TRAP_STATE} = off ]] && {has_no_exit_trap}"
