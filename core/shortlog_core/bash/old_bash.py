"""Generates the DEBUG trap that traces a command in bash 3 or 4. macOS ships bash 3.2.

To trace is to record each pipeline's exit statuses. The DEBUG trap does that before each command, and an EXIT trap does
it for the last command. The DEBUG trap works around two faults of an old bash:

- Any command in a trap overwrites PIPESTATUS, which the traced command may be about to read.
- When an error ends the shell, as an unset variable does under `set -eu`, an EXIT trap turns the exit status into 0.
  So our EXIT trap is turned off before each "risky" command: one that could end the shell in that way, or set an
  EXIT trap of its own.
"""

import re
import shlex
from collections.abc import Sequence

from shortlog_core.bash import traps
from shortlog_core.bash.script import Script
from shortlog_core.bash.traps import EXIT_TRAP_STATE, group, value_of

# Matches a use of `set` or `shopt`, which can make errors end the shell, as `set -e` does; of `.`, `source` or `eval`,
# which run code that may do so; or of `exec`, which ends the shell if it fails.
_MAY_END_THE_SHELL = r"(?:^|[\s;&|({])(?:\.|source|eval|exec|set|shopt)\s"
_REDIRECTS_A_COMPOUND = r"""(?x)
    (?: \b(?:done|fi|esac) | [\s;]\} | \) )  # the end of a compound command
    \s* [\d&]? [<>]
"""
_MOST_PATTERNS = 20  # bash parses the trap again before every command, so it must stay short

# The remaining constants are pieces of bash: code, and glob patterns for `case`.

# The builtins in _MAY_END_THE_SHELL; `trap`, which could replace our trap; and `builtin` and `command`, which can run
# any builtin.
_RISKY_BUILTINS = (".", "source", "eval", "exec", "set", "shopt", "trap", "builtin", "command")
_ASSIGNMENT_OR_VARIABLE = "*[=$]*"  # a first word such as `X=1` or `$cmd` does not show which program runs
_HAS_AN_ASSIGNMENT = "*=*"
_HAS_AN_EXPANSION = r"*[\$\`]*"
_FIRST_WORD = '"${BASH_COMMAND%% *}"'
_UNDER_SET_E = "[[ -o errexit ]]"
# If our EXIT trap is on, this removes it. EXIT_TRAP_STATE is the bash variable that holds the trap's state.
_TURN_EXIT_TRAP_OFF = f"[[ {value_of(EXIT_TRAP_STATE)} != on ]] || " + group("trap - EXIT", f"{EXIT_TRAP_STATE}=off")


def may_end_the_shell(script: Script) -> bool:
    """Whether the script has a builtin through which an error could end the shell, such as `set` or `source`."""
    return bool(re.search(_MAY_END_THE_SHELL, script.source))


def debug_trap(script: Script, marker: str) -> str:
    """The bash code of the DEBUG trap. Before each command it writes a trace record, which starts with `marker`."""
    commands_at_limit = []  # commands to run when tracing stops, after traps.MOST_TRACED_COMMANDS commands
    if may_end_the_shell(script):  # once tracing stops, nothing could turn the EXIT trap off before a risky command
        commands_at_limit.append(_TURN_EXIT_TRAP_OFF)
    steps = traps.debug_steps(
        script, marker, extra_steps=[_switch_exit_trap(script, marker)], extra_at_the_limit=commands_at_limit
    )
    all_steps = "; ".join(steps)

    # In bash 3, if the next command reads PIPESTATUS, the trap only writes its record, because its other steps would
    # overwrite PIPESTATUS.
    only_write = _write_record_keeping_pipestatus(marker)
    return traps.quietly(f"case $BASH_VERSINFO:$BASH_COMMAND in 3:*PIPESTATUS*) {only_write};; *) {all_steps};; esac")


def _write_record_keeping_pipestatus(marker: str) -> str:
    """Bash code that writes a record without changing PIPESTATUS.

    In bash 3.2, `case` is the only command that leaves PIPESTATUS intact. So this is a `case` with no branches, which
    is run only for the `$(…)` in its subject. The `$(…)` runs in a subshell, hence `forks=1`.
    """
    write_from_a_subshell = traps.write_record(marker, traps.NEXT_COMMAND, forks=1)
    return f'case "$({write_from_a_subshell})" in esac'


def _switch_exit_trap(script: Script, marker: str) -> str:
    """Bash code that turns the EXIT trap off before a risky command, and on again before a harmless one."""
    if may_end_the_shell(script) and re.search(_REDIRECTS_A_COMPOUND, script.source):
        # A redirection such as `done <file` can fail with no DEBUG trap before it, so the EXIT trap stays off.
        return group(_TURN_EXIT_TRAP_OFF)
    # To find out whether the script has an EXIT trap of its own, the output of `trap -p` is written to this file.
    scratch_file = f"{value_of(traps.PRELUDE_FILE)}.$$.{traps.process_name()}"  # a different name in each subshell
    is_off = f"[[ {value_of(EXIT_TRAP_STATE)} = off ]]"
    # An EXIT trap of the script's own must not be replaced.
    has_no_exit_trap = traps.has_no_trap("EXIT", scratch_file=scratch_file)
    return (
        f"if {_risky_condition(script)}; then {_TURN_EXIT_TRAP_OFF}; "
        f"elif {is_off} && {has_no_exit_trap}; then {traps.turn_exit_trap_on(marker)}; fi"
    )


def _risky_condition(script: Script) -> str:
    """A bash condition: the EXIT trap must be off while the next command runs."""
    is_risky = f"{_expansion_may_fail()} || {group(_command_is_of_a_risky_kind(script))}"
    # Before a command that reads PIPESTATUS, the DEBUG trap of bash 3 only writes its record, so it cannot turn our
    # EXIT trap off there. If the script mentions PIPESTATUS, we therefore keep our EXIT trap off whenever `set -e` is
    # on. For simplicity, bash 4 gets the same treatment.
    if "PIPESTATUS" in script.source:
        return f"{_UNDER_SET_E} || {group(is_risky)}"
    return is_risky


def _expansion_may_fail() -> str:
    """A bash condition: the next command has an expansion whose failure would end the shell under `set -e`.

    Examples are `$unset` under `set -u`, and a glob that matches nothing under `shopt -s failglob`.
    """
    expands = _matches("$BASH_COMMAND", [_HAS_AN_EXPANSION])
    return f"{_UNDER_SET_E} && " + group(f"{expands} || shopt -q failglob")


def _command_is_of_a_risky_kind(script: Script) -> str:
    """A bash condition: the next command could end the shell with an error, or set a trap of its own.

    That is so for four kinds of command, unless they run in a subshell:

    - an assignment under `set -e`, which fails if the variable is read-only;
    - a builtin such as `source`, `eval` or `trap`;
    - a command whose first word, such as `X=1` or `$cmd`, does not show which program runs;
    - a shell function, whose body may hold any of those.
    """
    assignment_may_fail = f"{_UNDER_SET_E} && " + _matches("$BASH_COMMAND", [_HAS_AN_ASSIGNMENT])
    may_be_a_risky_builtin = _matches(_FIRST_WORD, [*_RISKY_BUILTINS, _ASSIGNMENT_OR_VARIABLE])
    is_a_function = f"declare -F -- {_FIRST_WORD} >/dev/null"
    is_of_those_kinds = f"{assignment_may_fail} || {may_be_a_risky_builtin} || {is_a_function}"

    last_stage_patterns = _patterns_of_last_stages(script)
    if not last_stage_patterns:
        return is_of_those_kinds
    runs_in_a_subshell = _matches("$BASH_COMMAND", last_stage_patterns)
    return f"! {runs_in_a_subshell} && {group(is_of_those_kinds)}"


def _patterns_of_last_stages(script: Script) -> list[str]:
    """`case` patterns for the last command of each pipeline, such as `head` in `ls | head`.

    A command that matches counts as harmless, since it runs in a subshell. The DEBUG trap then turns our EXIT trap on
    before the pipeline ends, even if it turned that off for an earlier stage. So earlier stages need no pattern.
    """
    lone_commands = [pipeline.stages[0].text for pipeline in script.pipelines if pipeline.is_lone_command]
    last_stages = [pipeline.stages[-1].text for pipeline in script.pipelines if not pipeline.is_lone_command]
    patterns = []
    for text in dict.fromkeys(last_stages):
        # The pattern must not also match a lone command, which runs in the shell itself.
        if text and not any(command.startswith(text) for command in lone_commands):
            patterns.append(f"{shlex.quote(text)}*")  # the `*` allows for redirections, which `text` lacks
        if len(patterns) == _MOST_PATTERNS:
            break
    return patterns


def _matches(text: str, patterns: Sequence[str]) -> str:
    """A bash condition: `text` matches one of the glob patterns."""
    return f"case {text} in {'|'.join(patterns)}) ;; *) false;; esac"
